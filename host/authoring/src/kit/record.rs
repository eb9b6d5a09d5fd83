//! Completing a case from a real exchange.

use std::{fs, path::Path, sync::Arc};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Serialize;
use serde_json::{Map, Value, json};
use tolmach_core::{CallOptions, Capture, Exchange};
use tolmach_policy::Secret;
use tolmach_sandbox::{Adapter, egress::Network};

use crate::kit::{
    Case, CaseError,
    answer::Outcome,
    harness::{perform, settings},
};

/// Other headers may name the account, and change from call to call.
const KEPT_HEADERS: [&str; 5] = ["content-type", "location", "retry-after", "retry-after-ms", "x-amzn-errortype"];

#[derive(Serialize)]
struct Recorded {
    exchanges: Vec<RecordedExchange>,
    expect: Value,
}

#[derive(Serialize)]
struct RecordedExchange {
    request: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<Value>,
    reply: Value,
}

/// Makes the call of a case that has only a request, and gives the text of its file with the exchanges and the answer.
///
/// The adapter is granted all that it asks for. The host keeps the key from it, and so from the text.
pub async fn record(
    adapter: &Adapter,
    path: &Path,
    key: Option<Secret>,
    network: &Network,
) -> Result<String, CaseError> {
    let failed = |why: &dyn ToString| CaseError::new(path, why.to_string());
    let text = fs::read_to_string(path).map_err(|error| failed(&error))?;
    let case = match <[Case; 1]>::try_from(Case::parse(&text, path)?) {
        Ok([case]) if case.exchanges.is_empty() && case.expect.is_empty() => case,
        _ => return Err(failed(&"to be recorded, a file must hold one case, with no `exchanges` and no `expect`")),
    };

    let mut settings = settings(adapter, &case).await.map_err(|why| failed(&why))?;
    settings.key = key.map(|key| Arc::new(key) as _);
    let base_url = settings.grant.base_url.as_ref().map(ToString::to_string).unwrap_or_default();
    let provider = adapter.provider(settings, network).await.map_err(|error| failed(&error))?;
    let capture = Capture::default();
    let options = CallOptions { capture: Some(capture.clone()), ..CallOptions::default() };
    let outcome = perform(&provider, case.work, options, |_| {}).await;

    let exchanges: Option<_> = capture.exchanges().iter().map(|exchange| written(exchange, &base_url)).collect();
    let unanswered = || outcome.with_output(outcome.failure().unwrap_or("the vendor did not answer".into()));
    let exchanges = exchanges.ok_or_else(|| failed(&unanswered()))?;
    let expect = expectation(&outcome, &capture.exchanges());
    let recorded = serde_saphyr::to_string(&Recorded { exchanges, expect }).map_err(|error| failed(&error))?;
    let whole = format!("{}\n{recorded}", text.trim_end());
    Case::parse(&whole, path)
        .map_err(|_| failed(&"write the case as a plain block of keys, so that more can follow"))?;
    Ok(whole)
}

fn written(exchange: &Exchange, base_url: &str) -> Option<RecordedExchange> {
    let kept = exchange.response_headers.iter().filter(|(name, _)| KEPT_HEADERS.contains(&name.as_str()));
    let headers = Map::from_iter(kept.map(|(name, value)| (name.clone(), value.as_str().into())));
    let mut reply = json!({"status": exchange.status?, "headers": headers});
    match str::from_utf8(&exchange.response_body) {
        Ok(text) if !text.contains('\0') => reply["text"] = text.into(),
        _ => reply["base64"] = BASE64_STANDARD.encode(&exchange.response_body).into(),
    }
    let place = exchange.url.strip_prefix(base_url).filter(|path| path.starts_with('/')).unwrap_or(&exchange.url);
    let body = serde_json::from_slice(&exchange.request_body).ok();
    Some(RecordedExchange { request: format!("{} {place}", exchange.method), body, reply })
}

fn expectation(outcome: &Outcome, exchanges: &[Exchange]) -> Value {
    let mut view = outcome.view();
    let is_vendors = |id: &str| exchanges.iter().any(|it| String::from_utf8_lossy(&it.response_body).contains(id));
    for call in view.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten() {
        // An id that the host made up would be another next time.
        call["id"] = call["id"].as_str().filter(|id| is_vendors(id)).into();
    }
    view["parts"] = Value::Null;
    view["error"] = json!(outcome.code());
    drop_nulls(&mut view);
    view
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => fields.retain(|_, value| {
            drop_nulls(value);
            !value.is_null() && *value != json!({})
        }),
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
