//! The WIT contract, and the conversions between its types and the data model.

mod description;
#[cfg(feature = "bindings")]
mod lift;
#[cfg(feature = "bindings")]
mod lift_base;
#[cfg(feature = "bindings")]
pub mod lower;
#[cfg(feature = "bindings")]
pub mod wit;

pub use description::{Asks, AuthAsk, Description, SettingProblem};
#[cfg(feature = "bindings")]
pub use {
    lift::Lifter,
    lift_base::{lift_description, lift_problems},
};
