//! What a tolmach adapter may send and see, decided without I/O.
//!
//! A [`Grant`] turns an adapter's request into a [`Permit`] or a [`Denial`]. The permit's [`Reach`] says which addresses
//! may be dialled for it, [`Auth`] adds the key, and a [`Scrubber`] takes the key out of the answer.

#![deny(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

mod address;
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
mod route;
mod scrub;
mod secret;

pub use address::Reach;
pub use auth::{Auth, SigV4};
pub use call::{
    Asks, AuthAsk, Budget, Deadline, Defaults, Description, Issuer, Limits, MOST_EMPTY_IN_A_ROW, Phase, PortableGrant,
    PortableSettings, Problem, Terms, Timeouts, Waits, fit_history, printable, violation,
};
pub use denial::{Denial, InvalidGrant};
pub use grant::{Allow, Grant, GrantSettings, Permit};
pub use headers::{is_encoded, scrub_headers};
pub use masked::scrub_masked;
pub use origin::{BaseUrl, Origin};
pub use proxies::Proxies;
pub use route::Route;
pub use scrub::Scrubber;
pub use secret::{InvalidSecret, Secret};
