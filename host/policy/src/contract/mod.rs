//! The WIT contract, and the conversions between its types and the data model.

mod lift;
mod lift_base;
mod lift_declared;
pub mod lower;
pub mod wit;

pub use lift::Lifter;
pub use lift_base::{lift_description, lift_problems};
