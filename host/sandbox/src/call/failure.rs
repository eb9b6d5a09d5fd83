//! What only the sandbox can tell the router about a failure: whose fault it is, and whether the job may be repeated.

use tolmach_core::{Delivery, Error, ErrorCode, ErrorScope, JobKind, Profile, capability};
use tolmach_policy::Gate;

use crate::egress::GatedClient;

/// From this size on, an input may be why an adapter passed a limit or crashed.
const LARGE_FOR_ADAPTER_BYTES: u64 = 64 << 10;
/// From this size on, it may be why a vendor was late, failed or hung up. Agents' prompts stay below it.
const LARGE_FOR_VENDOR_BYTES: u64 = 1 << 20;

/// What it costs to send a job again that the vendor may have taken.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Repeat {
    /// Little: a streamed text stops when its connection closes.
    Cheap,
    /// The whole answer, unless the connection was dead from the start.
    Whole,
    /// The whole job, which is too dear to repeat on a guess about the connection.
    Dear,
}

impl Repeat {
    /// `stream` says whether the vendor is asked for one.
    pub fn of(job: JobKind, stream: bool, profile: &Profile) -> Self {
        match job {
            // A vendor that never streams may be a queue, whose jobs outlive their connections.
            JobKind::Text if !profile.may(capability::STREAMING, None) => Self::Dear,
            JobKind::Text if stream => Self::Cheap,
            JobKind::Text | JobKind::Embedding | JobKind::Rerank => Self::Whole,
            JobKind::Models | JobKind::Tokens => Self::Cheap,
            _ => Self::Dear,
        }
    }

    pub fn delivery(self, gate: &Gate, code: ErrorCode) -> Delivery {
        match self {
            _ if !gate.may_be_taken(code) => Delivery::NotTaken,
            Self::Cheap | Self::Whole if gate.was_stale() => Delivery::NotTaken,
            Self::Cheap => Delivery::Interrupted,
            Self::Whole | Self::Dear => Delivery::MaybeDone,
        }
    }
}

/// The failure's scope. `was_held_up` says that the call was waiting for a slot or for its reader.
pub fn scope(error: &Error, input_bytes: u64, was_held_up: bool, client: &GatedClient) -> Option<ErrorScope> {
    use ErrorCode::*;
    let is_the_calls = match error.code {
        Timeout if was_held_up => true,
        Timeout | Unavailable if client.blames_connection() => true,
        Unavailable | Timeout | BadResponse => input_bytes >= LARGE_FOR_VENDOR_BYTES,
        Denied | FuelExhausted | MemoryExceeded | AdapterCrashed | ContractViolation => {
            input_bytes >= LARGE_FOR_ADAPTER_BYTES
        }
        _ => false,
    };
    error.scope.or(is_the_calls.then_some(ErrorScope::Call))
}
