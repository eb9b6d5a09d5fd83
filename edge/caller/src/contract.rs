//! The sandbox's crossings between the contract's types and the data model, compiled over this crate's bindings.

#[path = "../../../host/sandbox/src/contract/lift.rs"]
#[expect(dead_code, reason = "no job here leaves a request to cancel it")]
mod lift;
#[path = "../../../host/sandbox/src/contract/lift_base.rs"]
mod lift_base;
#[path = "../../../host/sandbox/src/contract/lower.rs"]
mod lower;

pub use lift::{Lifted, Lifter};
pub use lift_base::{lift_description, lift_problems};
pub use tolmach_policy::{printable, violation};

/// The generated types, under the names that the sandbox gives its own.
pub mod wit {
    pub use crate::bindings::tolmach::adapter::{
        base::{Description, Problem},
        common::*,
        content, events,
        models::Model,
        requests,
    };
}
