//! What a tolmach adapter may send and see, decided without I/O.
//!
//! A [`Grant`] turns an adapter's request into a [`Permit`] or a [`Denial`]. The permit's [`Reach`] says which addresses
//! may be dialled for it, [`Auth`] adds the key, and a [`Scrubber`] takes the key out of the answer.

#![deny(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

mod address;
mod allow_rule;
mod auth;
mod call;
mod denial;
mod grant;
mod headers;
mod masked;
mod origin;
mod path;
mod proxies;
mod query;
mod scrub;
mod secret;

pub use address::Reach;
pub use allow_rule::AllowRule;
pub use auth::{Auth, SigV4};
pub use call::{
    Asks, AuthAsk, Budget, CallPhase, Deadline, Defaults, Description, Issuer, Limits, MAX_EMPTY_IN_A_ROW,
    PortableGrant, PortableSettings, SettingProblem, Terms, Timeouts, Waits, fit_history, printable, violation,
};
pub use denial::{Denial, InvalidGrant};
pub use grant::{Allow, Grant, GrantSettings, Permit};
pub use headers::{is_encoded, scrub_headers};
pub use masked::scrub_masked;
pub use origin::{BaseUrl, Origin};
pub use proxies::Proxies;
pub use scrub::Scrubber;
pub use secret::{InvalidSecret, Secret};
