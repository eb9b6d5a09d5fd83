//! A host's side of the adapter contract, as far as that needs no runtime.
//!
//! The sandbox and the components that run an adapter at the edge both use it, so they admit the same requests, keep
//! the same deadlines and trust an adapter equally little.

mod deadline;
mod description;
mod issuer;
mod portable;
mod prepare;
mod settings;
mod text;

pub use deadline::{CallPhase, Deadline, MAX_EMPTY_IN_A_ROW};
pub use description::{Asks, AuthAsk, Description, SettingProblem};
pub use issuer::Issuer;
pub use portable::{PortableGrant, PortableSettings};
pub use prepare::fit_history;
pub use settings::{Budget, Defaults, Limits, Terms, Timeouts, Waits};
pub use text::{printable, violation};
