use std::collections::BTreeSet;

use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

use super::*;
use crate::{
    BlockKind, CacheHint, ErrorCode, Event, Function, Message, Tool, ToolResult, json::to_string, testing::Outcome,
};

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
fn a_later_id_gives_way_to_one_that_was_made_up() {
    let first = rewritten(&["a.b".into()], NINE).remove(0);
    let both = rewritten(&["a.b".into(), first.clone()], NINE);
    assert!(both[0] == first && both[1] != first, "{both:?}");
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
        [(Role::System, text("s")), (Role::User, text("a")), (Role::User, result("1")), (Role::Assistant, text("b"))];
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

/// Places a conversation that is written as words: a role's letter, and then `+ID` for a call, `-ID` for a result, or text.
fn placed(script: &str, rule: LaterSystem) -> String {
    let body = |word: &str| match word.split_at(1) {
        ("+", id) => Body::ToolCall(call(id, "")),
        ("-", id) => result(id),
        _ => Body::Text(word.into()),
    };
    let message = |word: &str| {
        let role = [Role::System, Role::User, Role::Assistant].into_iter().find(|it| it.name()[..1] == word[..1]);
        Message::new(role.unwrap(), word[2..].split(',').map(body))
    };
    let mut request = request(script.split(' ').map(message));
    request.place_system(rule);
    let word = |part: &Part| match &part.body {
        Body::ToolCall(call) => format!("+{}", call.id),
        Body::ToolResult(result) => format!("-{}", result.call_id),
        _ => part.text().unwrap().replace("<system>\n", "<").replace("\n</system>", ">"),
    };
    let words =
        |it: &Message| format!("{}:{}", &it.role.name()[..1], it.parts.iter().map(word).collect::<Vec<_>>().join(","));
    request.messages.iter().map(words).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_later_system_message_keeps_its_place_in_a_form_that_the_model_takes() {
    let script = "s:A s:B u:q s:C a:x s:D u:r s:E s:F";
    assert_eq!(placed(script, LaterSystem::Anywhere), script);
    assert_eq!(placed(script, LaterSystem::BeforeAnswer), "s:A,B u:q s:C a:x u:<D>,r s:E s:F");
    assert_eq!(placed(script, LaterSystem::Nowhere), "s:A,B u:q,<C> a:x u:<D>,r,<E>,<F>");
    assert_eq!(placed("u:q s:A u:r a:x s:B", LaterSystem::BeforeAnswer), "u:q,<A>,r a:x u:<B>");
}

#[test]
fn a_system_message_never_parts_a_call_from_its_result() {
    let moved = |script| placed(script, LaterSystem::Anywhere);
    assert_eq!(moved("u:q a:+1,+2 s:A u:-1 s:B u:-2,r"), "u:q a:+1,+2 u:-1 u:-2 s:A s:B u:r");
    assert_eq!(moved("u:q a:+1 s:A a:+2 u:-1,-2"), "u:q a:+1 a:+2 u:-1,-2 s:A");
    assert_eq!(moved("u:q a:+1 s:A u:r a:x s:B u:t"), "u:q a:+1 u:r s:A a:x s:B u:t");
}

#[test]
fn a_hint_moves_back_from_a_part_that_goes_or_cannot_carry_it() {
    let part = |text: &str, seconds: Option<u32>| Part {
        cache: seconds.map(|it| CacheHint { ttl_seconds: Some(it) }),
        ..Body::Text(text.into()).into()
    };
    let turn = |parts| Message { parts, ..Message::new(Role::User, []) };
    let mut request = request([
        turn(vec![part("a", None)]),
        turn(vec![part(" ", Some(300)), part("b", None), part("c", Some(3600))]),
    ]);
    let mut out = Events::default();
    request.drop_unsendable(&mut out);
    request.move_cache_hints(|_, part| part.text() != Some("c"));
    request.limit_cache_hints(2, &mut out);
    let expected = [turn(vec![part("a", Some(3600))]), turn(vec![part("b", Some(3600)), part("c", None)])];
    assert_eq!((&request.messages[..], out.take()), (&expected[..], Vec::new()));
}

/// The name that the vendor gets for each tool, after checking every other mention of it, and the way back.
fn renamed(names: &[String], rule: ToolNames) -> Vec<String> {
    let with = |names: &[String]| {
        let function =
            |name: &String| Function { name: name.clone(), description: None, parameters: "{}".into(), strict: None };
        let tools =
            names.iter().map(|name| Tool { kind: ToolKind::Function(function(name)), cache: None, extra: Vec::new() });
        let round = |name: &String| {
            let result = ToolResult { call_id: "1".into(), name: name.clone(), output: Vec::new(), is_error: false };
            [Body::ToolCall(ToolCall { name: name.clone(), ..call("1", "") }), Body::ToolResult(result)]
        };
        let history = request([Message::new(Role::User, names.iter().flat_map(round))]);
        TextRequest { tools: tools.collect(), tool_choice: Some(ToolChoice::Named(names[0].clone())), ..history }
    };
    let mut request = with(names);
    let mut out = Events::default();
    request.rewrite_tool_names(rule, &mut out);
    let sent: Vec<_> = request.messages[0].parts.iter().filter_map(Part::tool_call).map(|it| it.name.clone()).collect();
    assert_eq!(request, with(&sent));
    sent.iter().for_each(|name| out.block(BlockKind::tool_call(None, name), "{}", None));
    let answered = Outcome { batches: vec![out.take()] }.tool_calls();
    assert_eq!(answered.into_iter().map(|call| call.name).collect::<Vec<_>>(), names);
    sent
}

#[test]
fn a_new_name_is_readable_and_avoids_a_tool_that_has_it() {
    let first = renamed(&["files.read".into()], ToolNames::USUAL).remove(0);
    assert!(first.starts_with("files_read_"), "{first}");
    let both = renamed(&["files.read".into(), first.clone()], ToolNames::USUAL);
    assert!(both[0] != first && both[1] == first, "{both:?}");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn names_end_up_valid_distinct_and_stable(names in vec("[a1._я-]{1,3}|a{14,20}[ab.]a{0,20}", 1..8), starts_with_letter: bool) {
        let rule = ToolNames { max_length: 16, punctuation: "-", starts_with_letter };
        let new = renamed(&names, rule);
        for (old, new) in names.iter().zip(&new) {
            prop_assert!(rule.accepts(new) && (old == new) == rule.accepts(old));
            prop_assert_eq!(&renamed(std::slice::from_ref(old), rule)[0], new);
        }
    }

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
