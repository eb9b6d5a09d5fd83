use super::{Thinking::*, *};
use crate::{Body, Message, Part, Role, ToolCall, ToolChoice, ToolResult, testing::prompt};

fn fitted(model: &str, mut request: TextRequest) -> (Reasoning, TextRequest, usize) {
    let mut out = Events::default();
    let reasoning = fit(&mut request, Claude::named(model), &mut out).unwrap();
    (reasoning, request, out.take().len())
}

fn asking(effort: Option<&str>, budget: Option<u32>, limit: Option<u32>) -> TextRequest {
    let reasoning_effort = effort.map(Into::into);
    TextRequest { reasoning_effort, reasoning_budget: budget, max_output_tokens: limit, ..prompt("Hi") }
}

#[test]
fn an_id_gives_its_version_on_every_platform() {
    for (id, version) in [
        ("claude-3-opus-20240229", Some((3, 0))),
        ("claude-3-7-sonnet@20250219", Some((3, 7))),
        ("claude-sonnet-4-20250514", Some((4, 0))),
        ("us.anthropic.claude-opus-4-5-20251101-v1:0", Some((4, 5))),
        ("anthropic/claude-sonnet-4.6", Some((4, 6))),
        ("claude-opus-5[1m]", Some((5, 0))),
        ("claude-next", None),
        ("kimi-k2-5", None),
    ] {
        assert_eq!(Claude::named(id).map(|model| model.version), version, "{id}");
    }
}

#[test]
fn each_generation_gets_the_thinking_that_it_accepts() {
    let shown = Some(Adaptive { summarized: true });
    let plain = Some(Adaptive { summarized: false });
    for (model, request, thinking, effort, warnings) in [
        ("claude-opus-5", asking(None, None, None), None, None, 0),
        ("claude-3-5-haiku", asking(Some("high"), None, None), None, None, 1),
        ("claude-haiku-4-5", asking(Some("high"), None, None), Some(Budget(16_384)), None, 0),
        ("claude-haiku-4-5", asking(Some("high"), None, Some(4000)), Some(Budget(2000)), None, 0),
        ("claude-haiku-4-5", asking(None, Some(10), None), Some(Budget(1024)), None, 1),
        ("claude-haiku-4-5", asking(None, Some(5000), Some(5000)), Some(Budget(4999)), None, 1),
        ("claude-haiku-4-5", asking(Some("low"), None, Some(1024)), None, None, 1),
        ("claude-opus-4-6", asking(Some("xhigh"), None, None), plain, Some("max"), 0),
        ("claude-opus-4-6", asking(Some("low"), Some(2000), None), Some(Budget(2000)), Some("low"), 0),
        ("claude-opus-4-7", asking(None, Some(5000), None), shown, Some("medium"), 1),
        ("claude-sonnet-5-5", asking(Some("none"), None, None), Some(Disabled), None, 0),
        ("claude-opus-5-5", asking(Some("none"), None, None), None, Some("low"), 1),
        ("unknown", asking(Some("minimal"), None, None), plain, Some("low"), 0),
        ("unknown", asking(None, Some(2000), None), Some(Budget(2000)), None, 0),
    ] {
        let (reasoning, _, warned) = fitted(model, request);
        assert_eq!((reasoning.thinking, reasoning.effort.as_deref(), warned), (thinking, effort, warnings), "{model}");
    }
}

#[test]
fn a_budget_is_withheld_where_the_vendor_would_reject_it() {
    let call = || Body::ToolCall(ToolCall { id: "a".into(), name: "now".into(), arguments: String::new() });
    let result = || {
        let result = ToolResult { call_id: "a".into(), name: "now".into(), output: Vec::new(), is_error: false };
        Message::new(Role::User, [Body::ToolResult(result)])
    };
    let unsigned = || Message::new(Role::Assistant, [call()]);
    let mut signed = unsigned();
    signed.parts.insert(0, Part { replay: Some("c2ln".into()), ..Body::Reasoning("Hm.".into()).into() });
    let base = || asking(None, Some(2000), None);
    let after = |turns: Vec<Message>| TextRequest { messages: [base().messages, turns].concat(), ..base() };
    let answered = [Message::new(Role::Assistant, [Body::Text("Noon.".into())]), base().messages.remove(0)];
    for (request, withheld) in [
        (TextRequest { prefill: Some("Well".into()), ..base() }, true),
        (TextRequest { tool_choice: Some(ToolChoice::Required), ..base() }, true),
        (after(vec![unsigned(), result()]), true),
        (after(vec![signed, result(), unsigned(), result()]), false),
        (after([[unsigned(), result()], answered].concat()), false),
    ] {
        let (reasoning, request, _) = fitted("claude-haiku-4-5", request);
        assert_eq!((reasoning.withheld, reasoning.thinking.is_none()), (withheld, withheld), "{request:?}");
    }
}

#[test]
fn sampling_goes_only_where_it_is_allowed() {
    for (model, effort, expected) in [
        ("claude-sonnet-4", None, (Some(1.0), Some(0.5))),
        ("claude-sonnet-4-5", None, (Some(1.0), None)),
        ("claude-sonnet-4-5", Some("low"), (None, None)),
        ("claude-opus-4-7", None, (None, None)),
    ] {
        let request = TextRequest { temperature: Some(1.5), top_p: Some(0.5), ..asking(effort, None, None) };
        let (_, request, warnings) = fitted(model, request);
        assert_eq!((request.temperature, request.top_p), expected, "{model}");
        assert!(warnings > 0);
    }
}
