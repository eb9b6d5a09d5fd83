use serde_json::{Value, json};

use super::{Thinking::*, *};
use crate::{Body, Message, Part, Role, ToolCall, ToolChoice, ToolResult, testing::prompt};

fn fitted(facts: Value, mut request: TextRequest) -> (Reasoning, TextRequest, usize) {
    let mut out = Events::default();
    let reasoning = fit(&mut request, &serde_json::from_str(&facts.to_string()).unwrap(), &mut out).unwrap();
    (reasoning, request, out.take().len())
}

fn asking(effort: Option<&str>, budget: Option<u32>, limit: Option<u32>) -> TextRequest {
    let reasoning_effort = effort.map(Into::into);
    TextRequest { reasoning_effort, reasoning_budget: budget, max_output_tokens: limit, ..prompt("Hi") }
}

#[test]
fn reasoning_is_spelled_as_the_facts_say() {
    let shown = json!({"switches": {"summarized_thinking": true}});
    let between = json!({"switches": {"thinking_off": "between_tools"}});
    let plain = Some(Adaptive { summarized: false });
    for (facts, request, thinking, effort, warnings) in [
        (&shown, asking(None, None, None), None, None, 0),
        (&shown, asking(Some("xhigh"), None, None), Some(Adaptive { summarized: true }), Some("xhigh"), 0),
        (&between, asking(Some("none"), None, None), Some(BetweenTools), None, 0),
        (&json!({}), asking(None, Some(0), None), Some(Disabled), None, 0),
        (&json!({}), asking(Some("minimal"), None, None), plain, Some("low"), 0),
        (&json!({}), asking(Some("low"), Some(2000), None), Some(Budget(2000)), Some("low"), 0),
        (&json!({}), asking(None, Some(10), None), Some(Budget(1024)), None, 1),
        (&json!({}), asking(None, Some(5000), Some(5000)), Some(Budget(4999)), None, 1),
        (&json!({}), asking(None, Some(2000), Some(1024)), None, None, 1),
    ] {
        let (reasoning, request, warned) = fitted(facts.clone(), request);
        let found = (reasoning.thinking, reasoning.effort.as_deref(), warned);
        assert_eq!(found, (thinking, effort, warnings), "{request:?}");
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
        let (reasoning, request, _) = fitted(json!({}), request);
        assert_eq!((reasoning.withheld, reasoning.thinking.is_none()), (withheld, withheld), "{request:?}");
    }
}

#[test]
fn only_a_model_with_no_facts_has_its_sampling_fitted_here() {
    for (facts, effort, expected, warnings) in [
        (json!({}), None, (Some(1.0), Some(0.5)), 1),
        (json!({}), Some("low"), (None, None), 2),
        (json!({"family": "claude"}), Some("low"), (Some(1.5), Some(0.5)), 0),
    ] {
        let request = TextRequest { temperature: Some(1.5), top_p: Some(0.5), ..asking(effort, None, None) };
        let (_, request, warned) = fitted(facts, request);
        assert_eq!(((request.temperature, request.top_p), warned), (expected, warnings));
    }
}
