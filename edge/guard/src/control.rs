//! What the caller tells the guard.

use std::{collections::BTreeMap, time::Duration};

use tolmach_core::{Error, ErrorCode, ErrorScope, JobKind};
use tolmach_policy::{Budget, CallPhase, FixedHeaders, Gate, Grant, GrantSettings, Secret, Timeouts};

use crate::{
    Guard,
    bindings::exports::tolmach::edge::control::{Endpoint, Failure, Guest},
    call::{self, Call},
    heap,
};

const SCOPES: [ErrorScope; 3] = [ErrorScope::Call, ErrorScope::Model, ErrorScope::Provider];

impl Guest for Guard {
    fn configure(
        grant: String,
        timeouts: String,
        budget: String,
        base_url: Option<String>,
        key: Option<String>,
        fixed_headers: Option<String>,
    ) -> Result<Option<Endpoint>, String> {
        let mut grant: GrantSettings = serde_json::from_str(&grant).map_err(|error| error.to_string())?;
        let timeouts: Timeouts = serde_json::from_str(&timeouts).map_err(|error| error.to_string())?;
        let budget: Budget = serde_json::from_str(&budget).map_err(|error| error.to_string())?;
        let fixed_headers = fixed_headers.as_deref().map(read_fixed_headers).transpose()?.unwrap_or_default();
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
        let mut gate = Gate::new(grant.with_fixed_headers(fixed_headers).into());
        gate.set_key(key);
        heap::allow_uploads(budget.allowance.request_bytes);
        call::replace(Call::new(gate, timeouts, budget));
        Ok(endpoint)
    }

    fn begin(job: u8) {
        let Some(&job) = JobKind::ALL.get(usize::from(job)) else { return };
        call::with(|call| {
            call.gate.open(job, call.budget.allowance);
            call.resume(Some(CallPhase::first(job)));
        });
    }

    fn relay() {
        call::with(|call| call.gate.relay());
    }

    fn take_relayed_head() -> Option<String> {
        serde_json::to_string(&call::with(|call| call.gate.take_relayed_head())?).ok()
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
        error.is_final = known.is_final;
        error.scope = known.scope.and_then(|place| SCOPES.get(usize::from(place)).copied());
        call::with(|call| call.gate.explain(&mut error));
        Failure {
            code: error.code.as_str().into(),
            message: error.message.clone(),
            http_status: error.http_status,
            request_id: error.request_id.clone(),
            retry_after_ms: error.retry_after.map(call::milliseconds),
            is_final: error.is_final,
            scope: (0..).zip(SCOPES).find(|(_, scope)| error.scope == Some(*scope)).map(|(place, _)| place),
        }
    }

    fn outcome(code: String) -> (bool, bool, u32) {
        let code = ErrorCode::from_name(&code).unwrap_or(ErrorCode::BadResponse);
        call::with(|call| (call.gate.may_be_taken(code), call.gate.was_stale(), call.gate.requests()))
    }

    fn end() {
        call::replace(Call::default());
    }
}

/// serde's own errors would quote a value, which is a secret.
fn read_fixed_headers(json: &str) -> Result<FixedHeaders, String> {
    let written: BTreeMap<String, String> =
        serde_json::from_str(json).map_err(|_| "`fixed_headers` must be a JSON object of names and texts")?;
    FixedHeaders::try_from(written).map_err(|error| format!("`fixed_headers`: {error}"))
}
