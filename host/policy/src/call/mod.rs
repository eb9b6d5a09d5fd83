//! What holds for a whole call: what the adapter sees of the request, whose replays it gets, and how long it has.

mod deadline;
mod input;
mod issuer;
mod prepare;

pub use deadline::{CallPhase, Deadline};
pub use input::unsupported;
pub use issuer::Issuer;
pub use prepare::fit_history;
