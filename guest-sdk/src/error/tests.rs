use serde_json::{Value, json};

use super::*;
use crate::ErrorCode::*;

fn http(status: u16, body: impl ToString) -> Error {
    VendorError::parse(&body.to_string()).status(status).into()
}

fn nested(code: &str, message: &str) -> Value {
    json!({"error": {"code": code, "message": message}})
}

fn google(status: u16, message: &str, detail: Value) -> Value {
    json!([{"error": {"code": status, "message": message, "status": "SOME_STATUS", "details": [detail]}}])
}

#[test]
fn an_error_has_the_same_class_inside_a_200() {
    let quota = |id: &str| google(429, "You exceeded your current quota", json!({"violations": [{"quotaId": id}]}));
    let spent =
        json!({"error": {"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}}});
    let cases = [
        (429, nested("rate_limit_exceeded", "Slow down."), RateLimit),
        (429, nested("rate_limit_exceeded", "Limit reached on tokens per day."), Quota),
        (429, nested("insufficient_quota", "Check your plan."), Quota),
        (429, nested("insufficient_quota", "Allocated quota exceeded, please increase your quota limit."), RateLimit),
        (429, spent, Quota),
        (429, quota("RequestsPerMinute"), RateLimit),
        (429, quota("RequestsPerDayPerProject"), Quota),
        (429, json!({"code": "Exhausted", "error": "Your team has used all available credits."}), Quota),
        (402, json!({"error": {"code": 402, "metadata": {"error_type": "in_flight_budget_exhausted"}}}), RateLimit),
        (400, google(400, "Bad.", json!({"reason": "API_KEY_INVALID"})), Auth),
        (400, json!({"code": "invalid-argument", "error": "Incorrect API key provided."}), Auth),
        (400, nested("invalid_request_error", "prompt is too long: 9 > 8"), ContextLength),
        (400, nested("string_above_max_length", "The id exceeds the maximum input length."), InvalidRequest),
        (400, nested("invalid_request_error", "Tool 429 has no rate limit field."), InvalidRequest),
        (400, nested("content_filter", "Filtered."), ContentFilter),
        (400, json!({"object": "error", "type": "invalid_model", "code": "1500", "message": "No."}), ModelNotFound),
        (401, json!({"detail": {"status": "quota_exceeded", "message": "None left."}}), Quota),
        (404, nested("DeploymentNotFound", "No."), ModelNotFound),
        (529, json!({"type": "error", "error": {"type": "overloaded_error"}}), Unavailable),
        (504, nested("timeout_error", "Late."), Timeout),
        (500, json!({"error": "it broke"}), Unavailable),
    ];
    for (status, body, expected) in cases {
        assert_eq!(http(status, &body).code, expected, "{status} {body}");
        let within: Error = VendorError::find(&body.to_string()).unwrap().into();
        assert_eq!(within.code, expected, "200 {body}");
    }
}

#[test]
fn a_message_that_quotes_the_request_does_not_overrule_a_plain_status() {
    assert_eq!(http(503, nested("x", "Failed on: what is a context window?")).code, Unavailable);
    assert_eq!(http(401, nested("x", "unknown model")).code, Auth);
}

#[test]
fn a_raw_body_is_never_the_message() {
    for body in ["<html>secret</html>", "secret", r#"{"trace":"secret"}"#, r#""secret""#, ""] {
        assert_eq!(http(502, body).message, "the vendor answered with HTTP 502");
    }
    assert_eq!(http(400, nested("x", &"é".repeat(9000))).message.chars().count(), 501);
}

#[test]
fn the_details_are_kept() {
    let error = http(429, google(429, "Wait.", json!({"retryDelay": "1.5s"})));
    assert_eq!((&*error.message, error.retry_after_ms), ("Wait.", Some(1500)));
    let error = http(400, json!({"err_code": "Bad", "err_msg": "No audio.", "request_id": "r1"}));
    assert_eq!((error.0.vendor_code.unwrap(), error.0.request_id.unwrap()), ("Bad".into(), "r1".into()));
    let invalid = json!({"detail": [{"loc": ["body", "tools", 0], "msg": "Field required", "input": "secret"}]});
    assert_eq!(http(422, invalid).message, "body.tools.0: Field required");
}

#[test]
fn an_answer_is_not_taken_for_an_error() {
    for body in [r#"{"error":null,"type":"ping"}"#, r#"{"message":"hello"}"#, "[]", "ping"] {
        assert_eq!(VendorError::find(body), None, "{body}");
    }
}
