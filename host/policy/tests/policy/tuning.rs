//! Tuning values, forced tools and stop sequences, by made-up facts.

use proptest::{collection, prelude::*};
use serde_json::{Value, from_value, json};
use tolmach_core::{
    BlockKind, Endpoint, ErrorCode, Event, FinishReason, Job, JobKind, Profile, Request, Result, Warning, WireRequest,
};
use tolmach_policy::{BatchOutcome, EventChecker, Fitted, Issuer, Terms};

pub fn terms(kind: &str, facts: &Value) -> Terms {
    let models = [("m".into(), from_value(facts.clone()).unwrap())].into();
    let profile = Profile { models, default_model: Some("m".into()), ..Profile::named(kind) };
    Terms { profile: profile.into(), ..crate::schemas::terms("full") }
}

pub fn request(settings: &Value) -> Request {
    let request: Request = serde_json::from_str(&settings.to_string()).unwrap();
    Request { messages: Request::prompt("Hi").messages, ..request }
}

fn budgeted() -> Value {
    json!({
        "reasoning": "budget", "efforts": ["none", "low", "medium", "high"], "default_effort": "none",
        "min_reasoning_budget": 1024, "max_output_tokens": 64000, "max_temperature": 1,
        "refuses": {"temperature": "while_reasoning", "top_p": "with_temperature_or_reasoning", "forced_tool": "with_budget"},
    })
}

fn always_reasoning() -> Value {
    json!({
        "reasoning": "adaptive", "efforts": ["low", "high", "max"], "max_output_tokens": 9000,
        "refuses": {"temperature": "while_reasoning", "top_k": "always", "top_p": "ignored", "reasoning_budget": "always"},
    })
}

#[test]
fn a_value_becomes_the_nearest_that_the_model_takes() {
    let plain = json!({"reasoning": "none", "efforts": []});
    let two_steps = json!({"reasoning": "effort", "efforts": ["none", "high"]});
    let effort = |effort| json!({"reasoning_effort": effort});
    let budget = |tokens| json!({"reasoning_budget": tokens});
    for (facts, asked, expected, warned) in [
        (&always_reasoning(), effort("medium"), effort("high"), "`medium`"),
        (&always_reasoning(), effort("xhigh"), effort("max"), "`xhigh`"),
        (&always_reasoning(), effort("none"), effort("low"), "can't stop"),
        (&always_reasoning(), budget(0), effort("low"), "can't stop"),
        (&always_reasoning(), budget(1500), effort("low"), "budget"),
        (&always_reasoning(), effort("turbo"), effort("turbo"), ""),
        (&always_reasoning(), json!({"temperature": 0.5, "seed": 1}), json!({"seed": 1}), "`temperature`"),
        (&always_reasoning(), json!({"max_output_tokens": 9001}), json!({"max_output_tokens": 9000}), "9000"),
        (
            &always_reasoning(),
            json!({"extra": {"anthropic": {"top_k": 5, "novelty": 1}}}),
            json!({"extra": {"anthropic": {"novelty": 1}}}),
            "`top_k`",
        ),
        (&always_reasoning(), json!({"top_p": 0.5}), json!({}), "no effect"),
        (&two_steps, effort("minimal"), effort("high"), "`minimal`"),
        (&two_steps, effort("none"), effort("none"), ""),
        (&plain, effort("high"), json!({}), "`reasoning_effort`"),
        (&plain, budget(2000), json!({}), "`reasoning_budget`"),
        (&budgeted(), effort("medium"), budget(8192), ""),
        (&budgeted(), budget(10), budget(1024), "1024"),
        (&budgeted(), json!({"temperature": 1.5}), json!({"temperature": 1}), "`temperature`"),
        (&budgeted(), json!({"temperature": 0.5, "top_p": 0.5}), json!({"temperature": 0.5}), "`top_p`"),
        (&budgeted(), json!({"temperature": 0.5, "reasoning_budget": 2000}), budget(2000), "`temperature`"),
        (
            &budgeted(),
            json!({"reasoning_budget": 5000, "max_output_tokens": 3000}),
            json!({"reasoning_budget": 2999, "max_output_tokens": 3000}),
            "2999",
        ),
        (
            &budgeted(),
            json!({"reasoning_effort": "high", "max_output_tokens": 500}),
            json!({"reasoning_budget": 0, "max_output_tokens": 500}),
            "no room",
        ),
        (&json!({"default_output_tokens": 700}), json!({}), json!({"max_output_tokens": 700}), ""),
        (
            &json!({}),
            json!({"reasoning_effort": "max", "top_p": 7}),
            json!({"reasoning_effort": "max", "top_p": 7}),
            "",
        ),
    ] {
        let mut sent = request(&asked);
        let warnings = terms("anthropic", facts).fit(&mut sent, &[]).unwrap().warnings;
        assert_eq!(sent, request(&expected), "{asked}");
        assert_eq!(warnings.len(), usize::from(!warned.is_empty()), "{asked}: {warnings:?}");
        assert!(warnings.iter().all(|warning| warning.message.contains(warned)), "{asked}: {warnings:?}");
    }
}

#[test]
fn a_capability_that_the_model_lacks_is_kept_by_other_means_or_refused() {
    let terms = terms("anthropic", &json!({"supports": {"prefill": false, "json-schema": false}}));
    let error = terms.fit(&mut request(&json!({"prefill": "{"})), &[]).unwrap_err();
    assert_eq!(error.code, ErrorCode::Unsupported);
    let format = json!({"json_schema": {"name": "sea", "schema": {"type": "array"}}});
    let mut sent = request(&json!({"response_format": format}));
    terms.fit(&mut sent, &[]).unwrap();
    assert_eq!(sent.response_format, None);
    assert!(sent.messages[0].text().contains(r#"{"type":"array"}"#));
}

#[test]
fn a_request_that_must_stay_on_chat_gives_up_its_reasoning_or_fails_unsent() {
    let need = json!({"wire": "openai-responses", "when": ["tools_while_reasoning"]});
    let on_chat = |efforts| terms("openai", &json!({"needs_wire": need, "default_effort": "low", "efforts": efforts}));
    let mut sent = Request { tool_choice: None, ..forced() };
    assert!(on_chat(json!(["none", "low"])).needs_wire("openai-responses", &sent));
    assert_eq!(on_chat(json!(["low"])).fit(&mut sent.clone(), &[]).unwrap_err().code, ErrorCode::Unsupported);
    on_chat(json!(["none", "low"])).fit(&mut sent, &[]).unwrap();
    assert_eq!(sent.reasoning_effort.as_deref(), Some("none"));
    assert!(!on_chat(json!(["none", "low"])).needs_wire("openai-responses", &sent));
}

fn forced() -> Request {
    let tools = ["tides", "winds"].map(|name| json!({"name": name, "parameters": {"type": "object"}}));
    request(&json!({"tools": tools, "tool_choice": {"named": "winds"}}))
}

/// The events that the caller gets, and how the answer ends.
fn answered(terms: &Terms, request: &mut Request, events: Vec<Event>) -> (Vec<Event>, BatchOutcome) {
    let mut checker = EventChecker::new(&Job::Text(request.clone()));
    checker.fit(request, terms, &[]).unwrap();
    let outcome = checker.check(events.into_iter().map(Ok), &Issuer::new(terms, None, None)).unwrap();
    (checker.take_events(), outcome)
}

#[test]
fn a_refused_forced_tool_is_offered_alone_and_has_to_be_called() {
    let terms = terms("anthropic", &budgeted());
    let mut unchanged = forced();
    terms.fit(&mut unchanged, &[]).unwrap();
    assert_eq!(unchanged, forced());

    let call =
        |name: &str| Event::BlockStart { index: 0, kind: BlockKind::ToolCall { id: "1".into(), name: name.into() } };
    for (mut events, reason, is_kept) in [
        (vec![call("winds")], FinishReason::ToolCalls, true),
        (vec![call("tides")], FinishReason::ToolCalls, false),
        (vec![], FinishReason::Stop, false),
        (vec![], FinishReason::Length, true),
    ] {
        let mut sent = Request { reasoning_budget: Some(2000), ..forced() };
        events.push(Event::done(reason));
        let (_, outcome) = answered(&terms, &mut sent, events);
        assert_eq!(matches!(outcome, BatchOutcome::Done(_)), is_kept, "{outcome:?}");
        assert_eq!((&sent.tools[..], &sent.tool_choice), (&forced().tools[1..], &None));
        assert_eq!(sent.messages[0].text(), "HiAnswer by calling the tool `winds` now. Do not answer in text.");
    }
}

fn relayed(terms: &Terms, name: &'static str, fields: &[(&str, &str)]) -> Result<(String, Fitted)> {
    let fields = fields.iter().map(|(name, json)| (name.to_string(), json.to_string())).collect();
    let mut request = WireRequest { fields, ..WireRequest::default() };
    let fitted = terms.fit_relayed(&Endpoint { name, job: JobKind::Text, may_need: &[] }, None, &mut request, &[])?;
    Ok((Vec::from_iter(request.fields.iter().map(|(name, json)| format!("{name}={json}"))).join(" "), fitted))
}

const CHAT: &str = "openai/chat-completions";
const MESSAGES: &str = "anthropic/messages";
const GEMINI: &str = "gemini/generate-content";

#[test]
fn a_relayed_request_changes_only_in_what_would_be_refused() {
    let strict = terms("acme", &always_reasoning());
    let budgeted = terms("acme", &budgeted());
    let cases: [(_, _, &[_], _); 8] = [
        (&strict, CHAT, &[("temperature", "1.0"), ("top_p", "0.50")], "temperature=1.0 top_p=0.50"),
        (&strict, CHAT, &[("temperature", "0"), ("max_tokens", "10000"), ("x", "1e3")], "max_tokens=9000 x=1e3"),
        (&strict, CHAT, &[("reasoning_effort", r#""none""#)], r#"reasoning_effort="low""#),
        (
            &strict,
            "openai/responses",
            &[("reasoning", r#"{ "effort" : "medium" , "summary": "auto" }"#)],
            r#"reasoning={ "effort" : "high" , "summary": "auto" }"#,
        ),
        (
            &strict,
            MESSAGES,
            &[("thinking", r#"{"type": "enabled", "budget_tokens": 20000}"#)],
            r#"thinking={"type": "adaptive"} output_config={"effort":"high"}"#,
        ),
        (
            &budgeted,
            MESSAGES,
            &[("thinking", r#"{"type":"adaptive"}"#), ("output_config", r#"{"effort":"low"}"#)],
            r#"thinking={"type":"enabled","budget_tokens":2048}"#,
        ),
        (&budgeted, MESSAGES, &[("output_config", r#"{"effort":"low"}"#), ("temperature", "0")], "temperature=0"),
        (
            &strict,
            GEMINI,
            &[("generation_config", r#"{"top_k": 3, "thinking_config": {"thinking_budget": 0}, "x": [1.0]}"#)],
            r#"generation_config={"thinking_config": {"thinkingLevel":"LOW"}, "x": [1.0]}"#,
        ),
    ];
    for (terms, endpoint, fields, expected) in cases {
        assert_eq!(relayed(terms, endpoint, fields).unwrap().0, expected);
    }
}

#[test]
fn the_defaults_of_a_relayed_request_are_fitted_too() {
    let defaults = from_value(json!({"temperature": 0.5, "seed": 3, "reasoning_effort": "low"})).unwrap();
    let terms = Terms { defaults, ..terms("anthropic", &budgeted()) };
    let (body, fitted) = relayed(&terms, MESSAGES, &[("top_p", "0.5")]).unwrap();
    assert_eq!(body, "");
    assert_eq!(fitted.defaults, from_value(json!({"seed": 3, "reasoning_budget": 2048})).unwrap());
}

#[test]
fn a_relay_is_declined_where_only_translation_keeps_the_meaning() {
    let facts = json!({"refuses": {"forced_tool": "always", "stop": "always"}, "supports": {"json-schema": false}});
    let terms = terms("acme", &facts);
    for (endpoint, field) in [
        (CHAT, ("tool_choice", r#""required""#)),
        (CHAT, ("stop", r#""END""#)),
        (CHAT, ("response_format", r#"{"type":"json_schema"}"#)),
        (MESSAGES, ("tool_choice", r#"{"type":"tool","name":"winds"}"#)),
        (GEMINI, ("toolConfig", r#"{"functionCallingConfig":{"mode":"ANY"}}"#)),
    ] {
        assert_eq!(relayed(&terms, endpoint, &[field]).unwrap_err().code, ErrorCode::Unsupported, "{field:?}");
    }
    let (body, fitted) = relayed(&terms, CHAT, &[("stop", r#""END""#), ("n", "2")]).unwrap();
    assert!(matches!(&fitted.warnings[..], [Warning { code, .. }] if code == "ignored-setting" && body == "n=2"));
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn an_answer_is_cut_at_its_first_stop_sequence_however_it_is_split(
        pieces in collection::vec("[abé]{0,4}", 0..8),
        stop in collection::vec("[abé]{2,4}", 1..3),
    ) {
        let whole = pieces.concat();
        let found = stop.iter().filter_map(|it| Some((whole.find(it)? + it.len(), whole.find(it)?, it))).min();
        let mut events = Vec::from_iter(pieces.into_iter().map(|text| Event::Text { index: 0, text }));
        events.extend([Event::block_end(0), Event::done(FinishReason::Length)]);
        let mut sent = request(&json!({"stop": stop}));
        let (events, outcome) = answered(&terms("openai", &json!({"refuses": {"stop": "always"}})), &mut sent, events);

        let texts = events.iter().filter_map(|event| if let Event::Text { text, .. } = event { Some(&**text) } else { None });
        prop_assert_eq!(String::from_iter(texts), &whole[..found.map_or(whole.len(), |(_, start, _)| start)]);
        prop_assert_eq!(events.last(), Some(&Event::block_end(0)));
        let BatchOutcome::Done(done) = outcome else { panic!("{outcome:?}") };
        prop_assert_eq!(done.finish.stop_sequence.as_ref(), found.map(|(_, _, it)| it));
        prop_assert_eq!(done.finish.reason == FinishReason::Stop, found.is_some());
        prop_assert!(sent.stop.is_empty());
    }

    #[test]
    fn an_edit_inside_a_field_leaves_its_other_members(
        others in collection::btree_map("[a-z\"}]{1,3}", "[a,:\"{}\\\\ ]{0,4}", 0..4),
        is_pretty: bool,
    ) {
        let mut config = json!(others);
        config["topK"] = json!(3);
        let written = if is_pretty { format!("{config:#}") } else { config.to_string() };
        let (body, _) = relayed(&terms("acme", &always_reasoning()), GEMINI, &[("generationConfig", &written)]).unwrap();
        let kept: Value = serde_json::from_str(body.strip_prefix("generationConfig=").unwrap_or("{}")).unwrap();
        prop_assert_eq!(kept, json!(others));
    }
}
