//! What the caller tells the guard.

use std::time::Duration;

use tolmach_core::{Error, ErrorCode, JobKind};
use tolmach_policy::{CallPhase, Grant, PortableGrant, Secret, Timeouts};

use crate::{
    Guard,
    bindings::exports::tolmach::edge::control::{Allowance, Failure, Guest, Place},
    gate::{self, Gate},
};

impl Guest for Guard {
    fn configure(
        grant: String,
        timeouts: String,
        base_url: Option<String>,
        key: Option<String>,
    ) -> Result<Option<Place>, String> {
        let mut grant: PortableGrant = serde_json::from_str(&grant).map_err(|error| error.to_string())?;
        let timeouts: Timeouts = serde_json::from_str(&timeouts).map_err(|error| error.to_string())?;
        grant.base_url = base_url.or(grant.base_url);
        let grant = grant.into_settings().map_err(|error| format!("the base URL: {error}"))?;
        if grant.base_url.is_none() && grant.allow.values().flatten().any(|route| route.is_relative()) {
            return Err("it needs a base URL".into());
        }
        let grant = Grant::new(grant).map_err(|error| error.to_string())?;
        let key = key.as_deref().map(Secret::new).transpose().map_err(|error| error.to_string())?;
        let place = grant.base_url().map(|url| Place { base_url: url.to_string(), origin: url.origin().to_string() });
        gate::replace(Gate::new(grant, key, timeouts.waits()));
        Ok(place)
    }

    fn begin(job: u8, allowance: Allowance) {
        gate::with(|gate| gate.begin(JobKind::ALL.get(usize::from(job)).copied(), allowance));
    }

    fn pause() -> Option<Failure> {
        gate::with(|gate| gate.pause().map(failure))
    }

    fn resume(phase: Option<u8>) {
        gate::with(|gate| gate.resume(phase.and_then(|phase| CallPhase::ALL.get(usize::from(phase)).copied())));
    }

    fn explain(known: Failure) -> Failure {
        let mut error = Error::new(ErrorCode::from_name(&known.code).unwrap_or(ErrorCode::BadResponse), known.message);
        (error.http_status, error.request_id) = (known.http_status, known.request_id);
        error.retry_after = known.retry_after_ms.map(Duration::from_millis);
        gate::with(|gate| gate.explain(&mut error));
        failure(&error)
    }

    fn end() {
        gate::replace(None);
    }
}

fn failure(error: &Error) -> Failure {
    Failure {
        code: error.code.as_str().into(),
        message: error.message.clone(),
        http_status: error.http_status,
        request_id: error.request_id.clone(),
        retry_after_ms: error.retry_after.map(gate::milliseconds),
    }
}
