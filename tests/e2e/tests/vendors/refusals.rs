//! Which of a vendor's refusals lead to another request.

use serde_json::json;
use tolmach::{ErrorCode, Message, Provider, Request, Role, Tool};
use tolmach_mock::{MockVendor, Reply, Turn};
use tolmach_tests::{host_of, host_with};

use crate::conversation::signed_turn;

fn refusal(status: u16, message: &str) -> Reply {
    Reply::json(status, json!({"error": {"message": message}}))
}

fn with_tool() -> Request {
    let tools = vec![Tool::function("weather", "Looks it up.", json!({"type": "object"}))];
    Request { tools, ..Request::prompt("Weather?") }
}

#[tokio::test]
async fn a_refused_signature_is_left_out_of_one_more_request() {
    for wire in ["anthropic", "bedrock"] {
        let stale = refusal(400, "The block is bound to a different conversation.");
        let vendor = MockVendor::replying([signed_turn().on(wire), stale, Turn::text("Rain.").on(wire)]);
        let host = host_of(wire, &vendor.url()).await;
        let mut request = with_tool();
        let turn = host.generate(request.clone()).answer().await.unwrap().message;
        let results = Message::new(Role::User, turn.tool_calls().map(|call| call.result("Rain")).collect::<Vec<_>>());
        request.messages.extend([turn, results]);

        let answer = host.generate(request).answer().await.unwrap();
        assert_eq!(answer.text(), "Rain.");
        assert!(answer.warnings[0].message.starts_with("the vendor refused the signed reasoning"));
        let signed: Vec<_> = vendor.received().iter().map(|it| it.json().to_string().contains("c2+/bg==")).collect();
        assert_eq!(signed, [false, true, false], "{wire}");
    }
}

#[tokio::test]
async fn a_vendor_that_forbids_a_retry_gets_none() {
    let vendor = MockVendor::start(|_| refusal(500, "It will not work.").header("x-should-retry", "false"));
    let host = host_with("openai", &vendor.url(), json!({"max_retries": 2})).await;
    let error = host.generate(Request::prompt("Hi")).answer().await.unwrap_err();
    assert_eq!((error.code, error.is_final, vendor.received().len()), (ErrorCode::Unavailable, true, 1));
}

#[tokio::test]
async fn bedrock_is_asked_again_without_a_beta_that_it_refuses() {
    let refused = Reply::json(400, json!({"message": "The model returned the following errors: invalid beta flag"}));
    let vendor = MockVendor::replying([refused, Turn::text("Rain.").on("bedrock")]);
    let host = host_with("bedrock", &vendor.url(), json!({"default_model": "anthropic.claude-sonnet-4-6"})).await;
    assert_eq!(host.generate(with_tool()).answer().await.unwrap().text(), "Rain.");
    let betas: Vec<_> = vendor
        .received()
        .iter()
        .map(|it| it.json()["additionalModelRequestFields"]["anthropic_beta"].clone())
        .collect();
    assert_eq!(betas, [json!(["fine-grained-tool-streaming-2025-05-14"]), json!(null)]);
}
