//! All that is decided about a call to a tolmach adapter, with no I/O. The sandbox and the edge both run this code.
//!
//! | Folder | Decides |
//! |---|---|
//! | `settings` | What the operator allows one provider: [`Limits`], [`Timeouts`] and [`Defaults`] |
//! | `call` | What the adapter sees of the caller's request, and the call's [`Deadline`] |
//! | `fit` | The form in which the vendor takes that request, and what the answer is then checked for |
//! | `grant` | Whether a [`Grant`] allows a request of the adapter's, and to which addresses |
//! | `gate` | The steps of each such request, which a [`Gate`] takes: check, count, add the key, scrub the answer |
//! | `identity` | How a [`TokenExchange`] gets a [`Token`], and which origins are a [`Cloud`]'s own |
//! | `secrets` | How a [`Secret`] is found and overwritten |
//! | `events` | Which of the adapter's events an [`EventChecker`] passes to the caller |
//! | `contract` | How the data model maps to the types of the WIT contract, with the feature `bindings` |
//! | `driver` | Whether to relay, on which wire, and when to run the adapter again, with the feature `driver` |

#![deny(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

mod call;
#[cfg(feature = "bindings")]
mod contract;
#[cfg(feature = "driver")]
pub mod driver;
mod events;
mod fit;
mod gate;
mod grant;
mod identity;
mod secrets;
mod settings;

pub use call::{CallPhase, Deadline, Issuer, fit_history, unsupported};
#[cfg(feature = "bindings")]
pub use contract::{Lifter, lift_description, lift_problems, lower, wit};
pub use events::{BatchOutcome, EventChecker, Lifted, is_unprintable, printable, violation};
pub use fit::{Fitted, Lesson, Lessons};
#[cfg(feature = "sigv4")]
pub use gate::sign_v4;
pub use gate::{BodyFilter, Cleared, Fault, Gate, Outgoing};
pub use grant::{
    Allow, AllowRule, Auth, BaseUrl, Denial, FixedHeaders, Grant, GrantSettings, InvalidGrant, Origin, Permit, Reach,
    SigV4,
};
pub use identity::{Cloud, Token, TokenExchange};
pub use secrets::{InvalidSecret, Scrubber, Secret, scrub_masked};
pub use settings::{
    Allowance, Asks, AuthAsk, Budget, DeclaredOption, Defaults, Description, Limits, PortableSettings, Proxies,
    SettingProblem, Terms, Timeouts, Waits, seconds, variables,
};
