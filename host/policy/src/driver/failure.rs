//! What only a driver can tell the router about a failure: whose fault it is, and whether the job may be repeated.

use tolmach_core::{Delivery, Error, ErrorCode, ErrorScope, JobKind, Profile, capability};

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

    /// It takes what the gate says: whether the job [may be taken](crate::Gate::may_be_taken), and whether its
    /// connection [was stale](crate::Gate::was_stale).
    pub fn delivery(self, may_be_taken: bool, was_stale: bool) -> Delivery {
        match self {
            _ if !may_be_taken => Delivery::NotTaken,
            Self::Cheap | Self::Whole if was_stale => Delivery::NotTaken,
            Self::Cheap => Delivery::Interrupted,
            Self::Whole | Self::Dear => Delivery::MaybeDone,
        }
    }
}

/// The failure's scope. `was_held_up` says that the call was waiting for a slot or for its reader, and
/// `blames_connection` that a pooled connection that died is why no response came.
pub fn scope(
    error: &Error,
    input_bytes: u64,
    was_held_up: bool,
    blames_connection: impl Fn() -> bool,
) -> Option<ErrorScope> {
    use ErrorCode::*;
    let is_the_calls = match error.code {
        Timeout if was_held_up => true,
        Timeout | Unavailable if blames_connection() => true,
        Unavailable | Timeout | BadResponse => input_bytes >= LARGE_FOR_VENDOR_BYTES,
        Denied | FuelExhausted | MemoryExceeded | AdapterCrashed | ContractViolation => {
            input_bytes >= LARGE_FOR_ADAPTER_BYTES
        }
        _ => false,
    };
    error.scope.or(is_the_calls.then_some(ErrorScope::Call))
}
