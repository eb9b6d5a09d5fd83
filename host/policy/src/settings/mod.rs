//! What the operator decides for one provider, besides its grant, and what its adapter asks for.

mod defaults;
mod description;
mod limits;
mod options;
mod portable;
mod proxies;
mod terms;
mod timeouts;
pub mod variables;

pub use defaults::Defaults;
pub use description::{Asks, AuthAsk, Description, SettingProblem};
pub use limits::{Allowance, Budget, Limits};
pub use options::DeclaredOption;
pub use portable::PortableSettings;
pub use proxies::Proxies;
pub use terms::Terms;
pub use timeouts::{Timeouts, Waits, seconds};
