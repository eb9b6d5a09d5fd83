use tolmach_sdk::{
    Function, TextRequest, Tool, ToolKind,
    testing::{Harness, Reply, prompt},
};

use crate::Gemini;

#[test]
fn each_request_starts_with_the_one_before() {
    Harness::<Gemini>::new([]).assert_stable_prefix("m", "contents");
}

#[test]
fn a_name_that_starts_with_a_digit_is_replaced_and_restored() {
    let tool = |name: &str| {
        let function = Function { name: name.into(), description: None, parameters: "{}".into(), strict: None };
        Tool { kind: ToolKind::Function(function), cache: None, extra: Vec::new() }
    };
    let request = TextRequest { tools: vec![tool("3d.draw"), tool("files.read")], ..prompt("Hi") };
    let counter = Harness::<Gemini>::new([Reply::new(200, r#"{"totalTokens":1}"#)]);
    counter.count_tokens(request.clone()).unwrap();
    let declared = &counter.sent()["generateContentRequest"]["tools"][0]["functionDeclarations"];
    let name = &declared[0]["name"];
    assert!(name.as_str().unwrap().starts_with("_3d.draw_") && declared[1]["name"] == "files.read", "{declared}");

    let content = format!(r#"{{"parts":[{{"functionCall":{{"name":{name}}}}}]}}"#);
    let reply = Reply::sse([format!(r#"{{"candidates":[{{"content":{content},"finishReason":"STOP"}}]}}"#)]);
    assert_eq!(Harness::<Gemini>::new([reply]).generate(request).tool_calls()[0].name, "3d.draw");
}
