use std::collections::BTreeSet;

use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

use super::*;
use crate::{CallIds, ErrorCode, Event, Message, ToolResult, json::to_string};

const NINE: CallIds = CallIds { min_length: 9, max_length: 9, punctuation: Some(""), unique: false };

fn call(id: &str, arguments: &str) -> ToolCall {
    ToolCall { id: id.into(), name: "f".into(), arguments: arguments.into() }
}

fn result(id: &str) -> Body {
    Body::ToolResult(ToolResult { call_id: id.into(), name: "f".into(), output: Vec::new(), is_error: false })
}

fn request(messages: impl IntoIterator<Item = Message>) -> TextRequest {
    TextRequest { messages: messages.into_iter().collect(), ..TextRequest::default() }
}

/// The new id of each call, after checking that its result has the same.
fn rewritten(ids: &[String], rule: CallIds) -> Vec<String> {
    let round = |id: &String| {
        [Message::new(Role::Assistant, [Body::ToolCall(call(id, ""))]), Message::new(Role::User, [result(id)])]
    };
    let mut request = request(ids.iter().flat_map(round));
    request.rewrite_call_ids(rule);
    let id = |round: &[Message]| {
        let Body::ToolCall(call) = &round[0].parts[0].body else { unreachable!() };
        assert_eq!(round[1].parts[0].body, result(&call.id));
        call.id.clone()
    };
    request.messages.chunks(2).map(id).collect()
}

#[test]
fn a_new_id_avoids_one_that_is_in_use() {
    let first = rewritten(&["a.b".into()], NINE).remove(0);
    let both = rewritten(&["a.b".into(), first.clone()], NINE);
    assert!(both[0] != first && both[1] == first, "{both:?}");
}

#[test]
fn the_vendors_own_id_stays() {
    let mut own = Message::new(Role::Assistant, [Body::ToolCall(call("a.b", ""))]);
    own.parts[0].replay = Some("{}".into());
    let mut request = request([own, Message::new(Role::User, [result("a.b")])]);
    let before = request.clone();
    request.rewrite_call_ids(NINE);
    assert_eq!(request, before);
}

#[test]
fn turns_merge_with_results_first() {
    let text = |text: &str| Body::Text(text.into());
    let turns =
        [(Role::User, text("a")), (Role::System, text("s")), (Role::User, result("1")), (Role::Assistant, text("b"))];
    let mut request = request(turns.map(|(role, body)| Message::new(role, [body])));
    assert_eq!(request.take_system(), [text("s").into()]);
    request.merge_turns();
    let expected = [Message::new(Role::User, [result("1"), text("a")]), Message::new(Role::Assistant, [text("b")])];
    assert_eq!(request.messages, expected);
}

#[test]
fn foreign_history_is_dropped_with_one_warning_and_a_foreign_need_is_refused() {
    let custom = |kind: &str| Custom { kind: kind.into(), data: "{}".into() };
    let turn = |kind| Message::new(Role::Assistant, [Body::Custom(custom(kind))]);
    let mut request = request(["acme-two/x", "acme/x", "acme-two/x"].map(turn));
    let mut out = Events::default();
    request.drop_foreign("acme", &mut out).unwrap();
    assert_eq!(request.messages, [turn("acme/x")]);
    assert!(matches!(&out.take()[..], [Event::Warning(warning)] if warning.code == "dropped-history"));
    request.response_format = Some(ResponseFormat::Custom(custom("other/grammar")));
    assert_eq!(request.drop_foreign("acme", &mut out).unwrap_err().code, ErrorCode::Unsupported);
}

#[test]
fn broken_arguments_cannot_break_the_body() {
    let written = |arguments| to_string(call("1", arguments).arguments_object());
    assert_eq!([written(" "), written(r#"{"a":1}"#)], ["{}", r#"{"a":1}"#]);
    assert_eq!(written(r#"{},"model":"x""#), r#"{"invalid_arguments":"{},\"model\":\"x\""}"#);
    assert_eq!(written("[1]"), r#"{"invalid_arguments":"[1]"}"#);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn ids_end_up_valid_distinct_and_stable(ids in vec("[ab.]{0,2}|a{8}[ab]", 1..12), unique: bool) {
        let rule = CallIds { unique, ..NINE };
        let new = rewritten(&ids, rule);
        prop_assert!(new.iter().all(|id| rule.accepts(id)));
        let distinct = |ids: &[String]| ids.iter().collect::<BTreeSet<_>>().len();
        prop_assert_eq!(distinct(&new), if unique { ids.len() } else { distinct(&ids) });
        prop_assert!(ids.iter().filter(|id| rule.accepts(id)).all(|id| new.contains(id)));
        prop_assert_eq!(&rewritten(&ids[..ids.len() - 1], rule)[..], &new[..ids.len() - 1]);
    }
}
