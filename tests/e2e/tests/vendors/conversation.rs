//! Two turns with a tool between them.

use serde_json::json;
use tolmach::{Message, Provider, Request, Role, Tool};
use tolmach_mock::{MockVendor, Received, Reply, Turn};
use tolmach_tests::host_of;

/// Answers each call in the `first` reply with "Rain". Gives the model's first turn, and the request for its second.
pub async fn second_request(wire: &str, first: Reply) -> (Message, Received) {
    let vendor = MockVendor::replying([first, Turn::text("Rain.").on(wire)]);
    let host = host_of(wire, &vendor.url()).await;
    let tools = vec![Tool::function("weather", "Looks it up.", json!({"type": "object"}))];
    let mut request = Request { tools, reasoning_effort: Some("low".into()), ..Request::prompt("Weather?") };
    let turn = host.generate(request.clone()).answer().await.unwrap().message;
    let results = Message::new(Role::User, turn.tool_calls().map(|call| call.result("Rain")).collect::<Vec<_>>());
    request.messages.extend([turn.clone(), results]);
    let answer = host.generate(request).answer().await.unwrap();
    assert_eq!((&*answer.text(), &*answer.warnings), ("Rain.", &[][..]));
    (turn, vendor.received().remove(1))
}

/// Reasoning with the signature `c2+/bg==`, text, and the calls `id_1` and `id-2`.
pub fn signed_turn() -> Turn {
    Turn { reasoning: Some(("Two cities.\n".into(), "c2+/bg==".into())), ..Turn::text("Looking.") }
        .call("id_1", "weather", json!({"city": "Oslo"}))
        .call("id-2", "weather", json!({"city": "Turku"}))
}
