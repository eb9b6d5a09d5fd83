//! OpenAI's Responses wire.

use serde_json::{Value, json};
use tolmach::{CallOptions, Message, Provider, Request, Role};
use tolmach_mock::{CANARY_KEY, MockVendor, Received, Reply, Turn};
use tolmach_tests::host_of;

use crate::conversation::second_request;

const WIRE: &str = "openai-responses";

fn items() -> Vec<Value> {
    let source =
        json!({"type": "url_citation", "url": "https://a.example/", "title": "A", "start_index": 0, "end_index": 8});
    let call = |id, call_id| json!({"type": "function_call", "id": id, "call_id": call_id, "name": "weather", "arguments": "{ }"});
    vec![
        json!({"type": "reasoning", "id": "rs_1", "summary": [{"type": "summary_text", "text": "Hm."}], "encrypted_content": "gA+/=="}),
        json!({"type": "web_search_call", "id": "ws_1", "status": "completed", "action": {"type": "search"}}),
        json!({
            "type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "phase": "commentary",
            "content": [{"type": "output_text", "text": "Looking.", "annotations": [source]}],
        }),
        call("fc_1", "call_1"),
        call("fc_2", "call_2"),
    ]
}

fn input_of(request: &Received) -> Vec<Value> {
    request.json()["input"].as_array().unwrap().clone()
}

fn whole() -> Reply {
    Reply::json(200, json!({"status": "completed", "output": items()}))
}

#[tokio::test]
async fn a_tool_conversation_sends_back_every_item_as_it_came() {
    let done = |(index, item)| json!({"type": "response.output_item.done", "output_index": index, "item": item});
    let streamed = items().into_iter().enumerate().map(done).fold(Reply::sse(), Reply::data);
    for first in [streamed.data(json!({"type": "response.completed", "response": {"output": items()}})), whole()] {
        let (turn, sent) = second_request(WIRE, first).await;
        assert_eq!((&*turn.reasoning(), &sent.json()["store"]), ("Hm.", &json!(false)));
        let input = input_of(&sent);
        let result = |id| json!({"type": "function_call_output", "call_id": id, "output": "Rain"});
        assert_eq!(input[1..], [items(), vec![result("call_1"), result("call_2")]].concat());
    }
}

#[tokio::test]
async fn another_model_gets_neither_the_reasoning_nor_the_ids_that_depend_on_it() {
    let vendor = MockVendor::start(|_| whole());
    let host = host_of(WIRE, &vendor.url()).await;
    let turn = host.generate(Request::prompt("Weather?")).answer().await.unwrap().message;
    let results = Message::new(Role::User, turn.tool_calls().map(|call| call.result("Rain")).collect::<Vec<_>>());
    host.generate(Request::new([Message::user("Weather?"), turn, results]).model("p/other")).answer().await.unwrap();
    let input = input_of(&vendor.received()[1]);
    assert!(input.iter().all(|item| item["type"] != "reasoning"));
    assert_eq!(input[2], json!({"type": "message", "role": "assistant", "content": "Looking.", "phase": "commentary"}));
    assert_eq!(input[3], json!({"type": "function_call", "call_id": "call_1", "name": "weather", "arguments": "{ }"}));
}

#[tokio::test]
async fn azure_gets_its_key_in_its_own_header_and_tokens_are_counted_locally() {
    let vendor = MockVendor::replying([Turn::text("Hello.").on(WIRE)]);
    let host = host_of("azure-responses", &vendor.url()).await;
    assert_eq!(host.generate(Request::prompt("Hi")).answer().await.unwrap().text(), "Hello.");
    host.count_tokens(Request::prompt("Hi"), CallOptions::default()).await.unwrap();
    let [sent] = &vendor.received()[..] else { panic!("the vendor was asked to count") };
    assert_eq!((sent.header("api-key"), sent.header("authorization")), (Some(CANARY_KEY), None));
}
