//! What the caller tells the guard.

use std::time::Duration;

use tolmach_core::{Error, ErrorCode, JobKind};
use tolmach_policy::{Allowance, CallPhase, Gate, Grant, GrantSettings, Secret, Timeouts};

use crate::{
    Guard,
    bindings::exports::tolmach::edge::control::{Endpoint, Failure, Guest},
    call,
};

impl Guest for Guard {
    fn configure(
        grant: String,
        timeouts: String,
        base_url: Option<String>,
        key: Option<String>,
    ) -> Result<Option<Endpoint>, String> {
        let mut grant: GrantSettings = serde_json::from_str(&grant).map_err(|error| error.to_string())?;
        let timeouts: Timeouts = serde_json::from_str(&timeouts).map_err(|error| error.to_string())?;
        if let Some(text) = base_url {
            grant.base_url = Some(text.parse().map_err(|error| format!("the base URL: {error}"))?);
        }
        if grant.base_url.is_none() && grant.allow.values().flatten().any(|route| route.is_relative()) {
            return Err("it needs a base URL".into());
        }
        let grant = Grant::new(grant).map_err(|error| error.to_string())?;
        let key = key.as_deref().map(Secret::new).transpose().map_err(|error| error.to_string())?;
        let endpoint =
            grant.base_url().map(|url| Endpoint { base_url: url.to_string(), origin: url.origin().to_string() });
        let mut gate = Gate::new(grant.into());
        gate.set_key(key);
        call::replace(gate, timeouts);
        Ok(endpoint)
    }

    fn begin(job: u8, requests: u32, request_bytes: u64, response_bytes: u64) {
        let Some(&job) = JobKind::ALL.get(usize::from(job)) else { return };
        call::with(|call| {
            call.gate.open(job, Allowance { requests, request_bytes, response_bytes });
            call.resume(Some(CallPhase::first(job)));
        });
    }

    fn pause() -> Option<(String, String)> {
        call::with(|call| call.pause().map(|verdict| (verdict.code.as_str().into(), verdict.message.clone())))
    }

    fn resume(phase: Option<u8>) {
        call::with(|call| call.resume(phase.and_then(|phase| CallPhase::ALL.get(usize::from(phase)).copied())));
    }

    fn explain(known: Failure) -> Failure {
        let mut error = Error::new(ErrorCode::from_name(&known.code).unwrap_or(ErrorCode::BadResponse), known.message);
        error.http_status = known.http_status;
        error.request_id = known.request_id;
        error.retry_after = known.retry_after_ms.map(Duration::from_millis);
        call::with(|call| call.gate.explain(&mut error));
        Failure {
            code: error.code.as_str().into(),
            message: error.message.clone(),
            http_status: error.http_status,
            request_id: error.request_id.clone(),
            retry_after_ms: error.retry_after.map(call::milliseconds),
        }
    }

    fn end() {
        call::replace(Gate::default(), Timeouts::default());
    }
}
