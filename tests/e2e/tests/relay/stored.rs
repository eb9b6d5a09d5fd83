//! A call that refers to what one account holds goes nowhere else.

use serde_json::{Value, json};
use tolmach_mock::{MockVendor, Reply, Turn};

use crate::{Gateway, RESPONSES, last_body, merged, outage, parsed, question};

const WIRE: &str = "openai-responses";

/// Requests that refer to the mock's first answer, and to a file.
fn referring() -> [Value; 3] {
    let file = json!({"role": "user", "content": [{"type": "input_file", "file_id": "file-1"}]});
    let more = [
        json!({"previous_response_id": "resp_1"}),
        json!({"input": [{"type": "item_reference", "id": "msg_1"}]}),
        json!({"input": [file]}),
    ];
    more.map(|more| merged(question(RESPONSES), more))
}

fn not_found() -> Reply {
    Reply::json(404, json!({"error": {"type": "invalid_request_error", "message": "Item with id 'x' not found."}}))
}

#[tokio::test]
async fn it_never_falls_back_from_a_provider_that_may_hold_it() {
    for request in referring() {
        let first = MockVendor::start(|_| outage());
        let others = MockVendor::replying([]);
        let gateway = Gateway::over(&[("openai", &others), (WIRE, &first), (WIRE, &others)], json!({})).await;
        assert_eq!(gateway.post(RESPONSES, &request).await.status(), 503);
        assert_eq!((last_body(&first), others.received().len()), (merged(request, json!({"model": "m"})), 0));
    }
}

#[tokio::test]
async fn it_goes_to_the_provider_that_gave_the_answer() {
    let first = MockVendor::start(|_| outage());
    let second = MockVendor::start(|_| Turn::text("Hello").on(WIRE));
    let gateway = Gateway::over(&[(WIRE, &first), (WIRE, &second)], json!({})).await;
    gateway.post(RESPONSES, question(RESPONSES)).await;
    for request in &referring()[..2] {
        assert_eq!(gateway.post(RESPONSES, request).await.headers()["x-tolmach-provider"], "p1");
    }
    assert_eq!(first.received().len(), 1);
}

#[tokio::test]
async fn a_provider_that_says_it_lacks_it_is_passed_over_and_stays_in_good_health() {
    let first = MockVendor::replying([not_found(), Turn::text("Hello").on(WIRE), not_found()]);
    let second = MockVendor::replying([Turn::text("Hello").on(WIRE), not_found()]);
    let gateway = Gateway::over(&[(WIRE, &first), (WIRE, &second)], json!({})).await;
    let [.., with_file] = referring();
    assert_eq!(gateway.post(RESPONSES, &with_file).await.headers()["x-tolmach-provider"], "p1");
    assert_eq!(gateway.post(RESPONSES, question(RESPONSES)).await.headers()["x-tolmach-provider"], "p0");
    let response = gateway.post(RESPONSES, &with_file).await;
    assert_eq!(
        (response.status().as_u16(), &parsed(&response)["error"]["type"]),
        (404, &json!("invalid_request_error"))
    );
}

#[tokio::test]
async fn an_item_of_a_translated_turn_reaches_the_own_vendor_whole() {
    let own = MockVendor::replying([outage(), Turn::text("Hello").on(WIRE)]);
    let other = MockVendor::replying([Turn::text("From elsewhere").on("anthropic")]);
    let gateway = Gateway::over(&[(WIRE, &own), ("anthropic", &other)], json!({})).await;
    let answer = parsed(&gateway.post(RESPONSES, merged(question(RESPONSES), json!({"stream": false}))).await);
    let reference = json!({"input": [{"type": "item_reference", "id": answer["output"][0]["id"]}]});
    gateway.post(RESPONSES, merged(question(RESPONSES), reference)).await;
    let item = &last_body(&own)["input"][0];
    assert_eq!((item.get("id"), &item["content"][0]["text"]), (None, &json!("From elsewhere")));
    let twice = json!({"input": [{"id": answer["output"][0]["id"]}, {"id": answer["output"][0]["id"]}]});
    assert_eq!(gateway.post(RESPONSES, merged(question(RESPONSES), twice)).await.status(), 400);
}

#[tokio::test]
async fn a_server_that_cannot_compact_is_asked_for_a_summary() {
    let vendor = MockVendor::replying([Reply::status(404), Turn::text("A greeting.").on(WIRE)]);
    let gateway = Gateway::of(WIRE, &vendor).await;
    let response = gateway.post("/v1/responses/compact", json!({"model": "r", "input": "Hi"})).await;
    let compaction = parsed(&response)["output"].as_array().unwrap().last().unwrap().clone();
    gateway.post(RESPONSES, merged(question(RESPONSES), json!({"input": [compaction]}))).await;
    assert!(last_body(&vendor)["input"].to_string().contains("A greeting."), "{}", last_body(&vendor));
}
