//! What an adapter may send, and where.

mod address;
mod allow_rule;
mod auth;
mod check;
mod denial;
mod fixed_headers;
mod headers;
mod origin;
mod path;
mod permit;
mod query;
mod url;

pub(crate) use self::url::Url;
pub use address::Reach;
pub use allow_rule::AllowRule;
pub use auth::{Auth, SigV4};
pub use check::{Allow, Grant, GrantSettings};
pub use denial::{Denial, InvalidGrant};
pub use fixed_headers::FixedHeaders;
pub(crate) use headers::is_operators_header;
pub use origin::{BaseUrl, Origin};
pub use permit::Permit;
