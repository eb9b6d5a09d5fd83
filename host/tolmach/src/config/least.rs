//! Limits and timeouts by their names in the configuration.

use tolmach_core::JobKind;
use tolmach_policy::{Limits, Timeouts};

/// What a small request for text gets of one of `limits`, or of `timeouts` in whole seconds. A limit that is not set
/// grows with the input, so no call gets less.
pub(crate) fn least_value(limits: Limits, timeouts: Timeouts, group: &str, name: &str) -> Option<u64> {
    let budget = limits.budget(JobKind::Text, 0, 0);
    let waits = timeouts.waits();
    Some(match (group, name) {
        ("limits", "input_mib") => limits.max_input_mib(JobKind::Text),
        ("limits", "fuel") => budget.fuel,
        ("limits", "memory_mib") => budget.memory >> 20,
        ("limits", "requests") => budget.allowance.requests.into(),
        ("limits", "request_mib") => budget.allowance.request_bytes >> 20,
        ("limits", "response_mib") => budget.allowance.response_bytes >> 20,
        ("limits", "output_mib") => budget.output_bytes >> 20,
        ("limits", "concurrency") => limits.slots() as u64,
        ("timeouts", "connect") => waits.connect.as_secs(),
        ("timeouts", "first_token") => waits.first_token.as_secs(),
        ("timeouts", "idle") => waits.idle.as_secs(),
        ("timeouts", "read") => waits.read.as_secs(),
        ("timeouts", "total") => waits.total.as_secs(),
        _ => return None,
    })
}
