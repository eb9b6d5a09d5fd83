//! What the operator decides for one provider, besides its grant.

mod defaults;
mod limits;
mod portable;
mod proxies;
mod terms;
mod timeouts;

pub use defaults::Defaults;
pub use limits::{Allowance, Budget, Limits};
pub use portable::PortableSettings;
pub use proxies::Proxies;
pub use terms::Terms;
pub use timeouts::{Timeouts, Waits};
