//! The file that `--capture` writes.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use tolmach::Capture;

/// The exchanges as a JSON array.
pub fn to_json(capture: &Capture) -> serde_json::Result<Vec<u8>> {
    let exchanges = capture.exchanges().into_iter().map(|exchange| {
        let mut request = message(exchange.request_headers, exchange.request_body);
        request["method"] = exchange.method.into();
        request["url"] = exchange.url.into();
        let response = exchange.status.map(|status| {
            let mut response = message(exchange.response_headers, exchange.response_body);
            response["status"] = status.into();
            response
        });
        json!({"request": request, "response": response})
    });
    serde_json::to_vec_pretty(&exchanges.collect::<Vec<_>>())
}

fn message(headers: Vec<(String, String)>, body: Vec<u8>) -> Value {
    match String::from_utf8(body) {
        Ok(text) => json!({"headers": headers, "body": text}),
        Err(binary) => json!({"headers": headers, "body_base64": BASE64_STANDARD.encode(binary.as_bytes())}),
    }
}
