//! Whether the vendor may have taken a call's job.

use http::{Method, StatusCode};
use tolmach_core::ErrorCode;

use super::fault::Fault;

/// A gateway's ways of saying that it stopped waiting for the server behind it, which works on.
const GATEWAY_TIMEOUTS: [u16; 2] = [504, 524];

/// What became of the latest request that could start work, which is any but a `GET`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Submission {
    /// There was none, or the vendor refused it or could not be reached.
    #[default]
    NotTaken,
    /// It has gone, and no status says what the vendor did with it.
    Unanswered,
    /// The vendor answered it with success.
    Answered,
    /// The adapter has since asked for the result.
    Polled,
}

impl Submission {
    pub fn send(&mut self, method: &Method) {
        if method != Method::GET {
            *self = Self::Unanswered;
        } else if *self != Self::NotTaken {
            *self = Self::Polled;
        }
    }

    pub fn receive(&mut self, status: StatusCode) {
        if *self == Self::Unanswered && !GATEWAY_TIMEOUTS.contains(&status.as_u16()) {
            *self = if status.is_success() { Self::Answered } else { Self::NotTaken };
        }
    }

    pub fn fail(&mut self, fault: &Fault) {
        let is_unsent = matches!(
            fault,
            Fault::Connect { .. }
                | Fault::ConnectTimeout { .. }
                | Fault::Shortage(_)
                | Fault::Signing(_)
                | Fault::Denied(_)
        );
        if *self == Self::Unanswered && is_unsent {
            *self = Self::NotTaken;
        }
    }

    /// Whether the vendor may have worked on a job that ended with this code.
    pub fn may_be_taken(self, code: ErrorCode, connection_broke: bool) -> bool {
        use ErrorCode::*;
        match self {
            Self::NotTaken => false,
            Self::Unanswered | Self::Polled => true,
            // Some vendors refuse a job inside a 200.
            Self::Answered => match code {
                Unavailable => connection_broke,
                RateLimit | Auth | Quota | ModelNotFound | ContextLength | InvalidRequest | ContentFilter => false,
                _ => true,
            },
        }
    }
}
