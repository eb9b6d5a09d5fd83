use serde_json::{Value, json};
use tolmach_core::{
    Body, CacheHint, Citation, Custom, Error, ErrorCode, FinishReason, Media, Message, Part, ResponseFormat, Role,
    ToolCall, ToolChoice, ToolKind, ToolOutput, ToolResult,
};
use tolmach_dialect::{Dialect, anthropic};

use crate::*;

fn hi(fields: Value) -> Value {
    with(json!({"model": "p", "max_tokens": 2048, "messages": [{"role": "user", "content": "Hi"}]}), fields)
}

fn look(arguments: &str) -> ToolCall {
    ToolCall { id: "t".into(), name: "look".into(), arguments: arguments.into() }
}

fn search() -> Custom {
    Custom { kind: "anthropic/block".into(), data: "{\"id\":\"s\",\n\"type\":\"server_tool_use\"}".parse().unwrap() }
}

#[test]
fn a_conversation_is_read_with_cache_hints_and_a_prefill() {
    let image = json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAEC"}});
    let read = read_for(
        "anthropic",
        messages,
        hi(json!({
            "system": [{"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral", "ttl": "1h"}}],
            "tools": [{"name": "look", "input_schema": {}}, {"type": "web_search_20250305", "name": "web_search"}],
            "tool_choice": {"type": "any", "disable_parallel_tool_use": true},
            "messages": [
                {"role": "assistant", "content": [
                    {"type": "text", "text": ""},
                    {"type": "tool_use", "id": "t", "name": "look", "input": {"a": 1}, "caller": null}]},
                {"role": "user", "content": [
                    {"type": "tool_result", "tool_use_id": "t", "is_error": true, "content": [image]}]},
                {"role": "assistant", "content": "It is"},
            ],
        })),
    )
    .unwrap();
    let got = request(&read);
    let output = vec![ToolOutput::Media(Media::bytes("image/png", vec![0, 1, 2]))];
    let expected = [
        Message::system(Part { cache: Some(CacheHint { ttl_seconds: Some(3600) }), .."Be brief.".into() }),
        Message::assistant(look(r#"{"a":1}"#)),
        Message::user(ToolResult { call_id: "t".into(), name: String::new(), output, is_error: true }),
    ];
    assert_eq!((&got.messages[..], got.prefill.as_deref()), (&expected[..], Some("It is")));
    assert_eq!((&got.tool_choice, got.parallel_tool_calls), (&Some(ToolChoice::Required), Some(false)));
    let ToolKind::Custom(tool) = &got.tools[1].kind else { panic!("{got:?}") };
    assert!(tool.kind == "anthropic/tool" && tool.data.as_str().contains("web_search_2025"));
    assert_eq!(warnings(&read), [""; 0]);
}

#[test]
fn a_paused_turn_goes_back_as_a_message() {
    let content = json!([{"id": "s", "type": "server_tool_use"}]);
    let read =
        read_for("anthropic", messages, hi(json!({"messages": [{"role": "assistant", "content": content}]}))).unwrap();
    let Message { role: Role::Assistant, parts, .. } = &request(&read).messages[0] else { panic!() };
    assert!(matches!(&parts[0].body, Body::Custom(block) if block.data.parse::<Value>().unwrap() == content[0]));
    assert_eq!(request(&read).prefill, None);

    let content = json!([{"type": "text", "text": "Let me see."}, content[0]]);
    let foreign = crate::read(messages, json!({"messages": [{"role": "assistant", "content": content}]}));
    assert_eq!(request(&foreign).messages, [Message::assistant("Let me see.")]);
    assert_eq!(named(&foreign), ["server_tool_use"]);
}

#[test]
fn thinking_reaches_every_wire_and_its_own_exactly() {
    let body = hi(json!({"thinking": {"type": "enabled", "budget_tokens": 1024}, "output_config": {"effort": "low"}}));
    let foreign = read(messages, &body);
    let native = read_for("anthropic", messages, &body).unwrap();
    for call in [&foreign, &native] {
        assert_eq!(
            (request(call).reasoning_budget, request(call).reasoning_effort.as_deref()),
            (Some(1024), Some("low"))
        );
    }
    assert!(request(&foreign).extra.is_empty() && warnings(&foreign).is_empty());
    assert_eq!(request(&native).extra["acme"].parse::<Value>().unwrap(), json!({"thinking": body["thinking"]}));
}

#[test]
fn version_and_betas_go_under_the_providers_type() {
    let keys = |wire| {
        let headers = anthropic::Headers { version: Some("2026-10-21".into()), beta: Some("a,b".into()) };
        let call =
            with_context(wire, |context| anthropic::messages(hi(json!({})).to_string().as_bytes(), headers, context));
        let call = call.unwrap();
        format!("{:?} {:?}", request(&call).extra, named(&call))
    };
    assert_eq!(keys("anthropic"), r#"{"acme/beta": "a,b", "acme/version": "2026-10-21"} []"#);
    assert_eq!(keys("openai"), r#"{} ["anthropic-beta"]"#);
}

#[test]
fn a_whole_answer_counts_the_cache_apart_and_tells_of_broken_arguments() {
    let parts = ["Hi".into(), Body::Custom(search()).into(), look(r#"{"a":1}"#).into(), look("{\"a").into()];
    let answer = whole(read(messages, hi(json!({}))), events(&parts, FinishReason::ToolCalls));
    let tool_use = |input| json!({"type": "tool_use", "id": "t", "name": "look", "input": input});
    let content = json!([
        {"type": "text", "text": "Hi"},
        {"type": "server_tool_use", "id": "s"},
        tool_use(json!({"a": 1})),
        tool_use(json!({})),
    ]);
    assert_eq!((&answer["content"], &answer["stop_reason"]), (&content, &json!("tool_use")));
    assert_eq!(answer["usage"], json!({"input_tokens": 6, "output_tokens": 5, "cache_read_input_tokens": 4}));
    assert_eq!(answer["warnings"][0]["code"], "dropped-output");
}

#[test]
fn a_stream_has_named_events_in_order() {
    let parts = [signed(Body::Reasoning("?".into()), "sig"), Body::Custom(search()).into()];
    let events = streamed(read(messages, hi(json!({"stream": true}))), events(&parts, FinishReason::Paused));
    let start = "content_block_start";
    let delta = "content_block_delta";
    let stop = "content_block_stop";
    assert_eq!(
        types(&events),
        ["message_start", start, delta, delta, stop, start, stop, "message_delta", "message_stop"]
    );
    assert_eq!(events[2], json!({"type": delta, "index": 0, "delta": {"type": "thinking_delta", "thinking": "?"}}));
    assert_eq!(
        (&events[7]["delta"]["stop_reason"], &events[7]["usage"]["output_tokens"]),
        (&json!("pause_turn"), &json!(5))
    );
}

#[test]
fn a_late_error_is_the_last_event() {
    let events =
        streamed(read(messages, hi(json!({"stream": true}))), broken(Error::new(ErrorCode::Unavailable, "busy")));
    assert_eq!(events.last().unwrap()["error"]["type"], "overloaded_error");
}

#[test]
fn a_long_prompt_reads_as_agents_expect() {
    for message in ["maximum context length is 8", "prompt is too long: 9 tokens > 8 maximum"] {
        let failure = Dialect::Anthropic.failure(&Error::new(ErrorCode::ContextLength, message));
        assert_eq!((failure.status, failure.message.matches("prompt is too long").count()), (400, 1));
    }
}

#[test]
fn only_anthropics_own_citations_go_back_to_it() {
    let own = Citation {
        extra: [("anthropic".into(), json!({"type": "page_location"}).into())].into(),
        ..Citation::default()
    };
    let other = Citation { url: Some("https://example.com".into()), ..Citation::default() };
    let parts = [Part { citations: vec![own.clone(), other], .."Yes".into() }, look("{}").into()];
    let content = whole(read(messages, hi(json!({}))), events(&parts, FinishReason::ToolCalls))["content"].take();
    assert_eq!(content[0]["citations"][1]["url"], "https://example.com");
    let body = json!({"messages": [{"role": "assistant", "content": content}]});
    assert_eq!(named(&read(messages, &body)), ["messages[].content[].citations"]);
    let back = read_for("anthropic", messages, body).unwrap();
    assert_eq!(request(&back).messages[0].parts[0].citations, [own]);
}

#[test]
fn a_later_system_message_stays_in_its_place_and_sets_the_effort() {
    let gale = json!([{"type": "text", "text": "A gale.", "cache_control": {"type": "ephemeral"}}]);
    let read = read(
        messages,
        json!({"system": "Be brief.", "output_config": {"effort": "low"}, "messages": [
            {"role": "user", "content": "Hi"},
            {"role": "system", "content": gale, "clear_at": "never"},
            {"role": "system", "output_config": {"effort": "high"}},
        ]}),
    );
    let gale = Message::system(Part { cache: Some(CacheHint::default()), .."A gale.".into() });
    assert_eq!(request(&read).messages, [Message::system("Be brief."), Message::user("Hi"), gale]);
    assert_eq!((request(&read).reasoning_effort.as_deref(), warnings(&read)), (Some("high"), vec![]));
}

#[test]
fn the_billing_line_is_taken_out_and_nothing_else() {
    let line = "x-anthropic-billing-header: cc_version=2.1.0.79a; cc_entrypoint=cli; cch=1b2c3;";
    let block = |text| json!({"type": "text", "text": text});
    let mention = format!("Explain {line}");
    for (system, kept) in [
        (json!([block(line), block("Be brief.")]), "Be brief."),
        (json!(format!("{line}\r\nBe brief.")), "Be brief."),
        (json!(format!("{line} Let a=1; be brief.")), "Let a=1; be brief."),
        (json!(format!("É.\n{line} last=1\nBe brief.")), "É.\nBe brief."),
        (json!(mention), &mention),
    ] {
        let turns = json!({"messages": [{"role": "system", "content": system}, {"role": "user", "content": "Hi"}]});
        for call in [read(messages, hi(json!({"system": system}))), read(tolmach_dialect::openai::chat, turns)] {
            assert_eq!(request(&call).messages, [Message::system(kept), Message::user("Hi")]);
        }
    }
}

#[test]
fn no_text_around_a_billing_line_is_lost() {
    let pieces = ["x-anthropic-billing-header:", " a=1;", "\n", "\r\n", " ", ";", "é", "Two words."];
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..500 {
        let system: String = (0..8).map(|_| random.choice(pieces).unwrap()).collect();
        let call = read(messages, hi(json!({"system": system})));
        assert_eq!(request(&call).texts().concat().matches("words.").count(), system.matches("words.").count());
    }
}

#[test]
fn a_tool_that_anthropic_runs_is_left_out_unless_it_is_forced() {
    let search = json!({"type": "web_search_20250305", "name": "web_search"});
    let both = json!([search, {"name": "look", "input_schema": {}}]);
    let body = |tools: &Value, choice| hi(json!({"tools": tools, "tool_choice": choice}));
    let offered = read(messages, body(&both, json!({"type": "any"})));
    assert_eq!((request(&offered).tools.len(), named(&offered)), (1, vec!["web_search_20250305"]));
    let alone = read(messages, body(&json!([search]), json!({"type": "auto"})));
    assert_eq!((request(&alone).tools.len(), &request(&alone).tool_choice), (0, &None));
    for forced in
        [body(&both, json!({"type": "tool", "name": "web_search"})), body(&json!([search]), json!({"type": "any"}))]
    {
        assert!(refusal(messages, forced).starts_with("unsupported: `tool_choice` forces"));
    }
}

#[test]
fn a_typed_tool_that_the_client_runs_is_a_function_or_is_refused() {
    let tools = json!([{"type": "bash_20250124", "name": "bash"}, {"type": "text_editor_20250728", "name": "edit"}]);
    let read = read(messages, hi(json!({"tools": tools})));
    for (tool, (name, argument)) in request(&read).tools.iter().zip([("bash", "restart"), ("edit", "old_str")]) {
        assert!(
            matches!(&tool.kind, ToolKind::Function(it) if it.name == name && it.parameters.as_str().contains(argument))
        );
    }
    assert_eq!((request(&read).tools.len(), warnings(&read)), (2, vec![]));
    let computer = hi(json!({"tools": [{"type": "computer_toolset_20260801"}]}));
    assert!(refusal(messages, computer).starts_with("unsupported"));
}

#[test]
fn tools_that_are_found_or_added_later_can_be_called() {
    let found = json!([{"type": "tool_reference", "tool_name": "look"}]);
    let added = |name| {
        let tool = json!({"type": "tool_definition", "definition": {"name": name, "description": "New"}});
        json!({"type": "tool_addition", "tool": tool})
    };
    let read = read(
        messages,
        json!({"tools": [{"name": "look", "defer_loading": true}, {"name": "say"}], "messages": [
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": found}]},
            {"role": "system", "content": [added("say"), added("walk")]},
        ]}),
    );
    let tools = request(&read).tools.iter().map(|tool| match &tool.kind {
        ToolKind::Function(function) => (&*function.name, function.description.as_deref()),
        other => panic!("{other:?}"),
    });
    assert_eq!(tools.collect::<Vec<_>>(), [("look", None), ("say", Some("New")), ("walk", Some("New"))]);
    assert_eq!(
        request(&read).texts()[..3],
        ["look", "say", "walk"].map(|name| format!("The tool `{name}` is available."))
    );
    assert_eq!(named(&read), ["tools[].defer_loading"]);
}

#[test]
fn search_results_and_documents_of_blocks_become_text() {
    let passage = json!([{"type": "text", "text": "At noon."}]);
    let content = json!([
        {"type": "search_result", "title": "Tides", "source": "almanac", "content": passage},
        {"type": "document", "source": {"type": "content", "content": passage}, "context": "Old"},
    ]);
    let read = read(messages, json!({"messages": [{"role": "user", "content": content}]}));
    assert_eq!(request(&read).texts(), ["Tides (almanac)\n", "At noon.", "At noon."]);
    assert_eq!(named(&read), ["messages[].content[].context"]);
}

#[test]
fn what_only_anthropic_holds_is_unsupported_elsewhere() {
    for field in [json!({"thread": {"type": "continue", "previous_message_id": "m"}}), json!({"compaction": {}})] {
        assert!(refusal(messages, hi(field.clone())).starts_with("unsupported"));
        assert!(read_for("anthropic", messages, hi(field)).is_ok());
    }
}

#[test]
fn an_output_format_is_always_enforced() {
    let body = hi(json!({"output_config": {"format": {"type": "json_schema", "schema": {"type": "object"}}}}));
    let call = read_for("openai", messages, body).unwrap();
    assert!(matches!(&request(&call).response_format, Some(ResponseFormat::JsonSchema(it)) if it.strict == Some(true)));
}

#[test]
fn a_zero_for_an_unknown_count_is_named() {
    let answer = whole(read(messages, hi(json!({}))), vec![started(), Event::done(FinishReason::Stop)]);
    let warning = |name| {
        let message = format!("`usage.{name}` reads 0: the provider did not report it");
        json!({"code": "unknown-count", "message": message})
    };
    assert_eq!(answer["warnings"], json!([warning("input_tokens"), warning("output_tokens")]));
}

#[test]
fn an_id_that_anthropic_would_refuse_is_made_legal_and_restored() {
    let call = ToolCall { id: "functions.look:0".into(), ..look("{}") };
    let answer = whole(read(messages, hi(json!({}))), events(&[signed(call.clone(), "a")], FinishReason::ToolCalls));
    let id = answer["content"][0]["id"].as_str().unwrap();
    assert!(id.starts_with("functions_look_0__tolmach1_") && !id.contains(['.', ':']));
    let back = read(
        messages,
        json!({"messages": [
            {"role": "assistant", "content": answer["content"]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": id}]},
        ]}),
    );
    assert_eq!(request(&back).messages[1].tool_results().next().unwrap().call_id, call.id);
    assert_eq!(request(&back).messages[0].parts, [signed(call, "a")]);
}

#[test]
fn the_open_block_is_never_held_back() {
    let mut call = read(messages, hi(json!({"stream": true})));
    let mut write = |events| {
        let mut out = Vec::new();
        call.reply.write(events, &mut out).unwrap();
        String::from_utf8(out).unwrap()
    };
    let start = |index| Event::BlockStart { index, kind: BlockKind::Text };
    let text = |index, text: &str| Event::Text { index, text: text.into() };
    assert!(write(vec![started(), start(0), text(0, "one")]).contains("one"));
    assert_eq!(write(vec![start(1), text(1, "two")]), "");
    assert!(write(vec![text(0, "three")]).contains("three"));
    assert!(write(vec![Event::block_end(0)]).contains("two"));
    assert!(write(vec![text(1, "four")]).contains("four"));
}

#[test]
fn claude_code_is_told_the_model_by_the_name_that_it_asked_for() {
    for (beta, model) in [("a,claude-code-20250219", r#""model":"p""#), ("a", r#""model":"m-1""#)] {
        for stream in [false, true] {
            let headers = anthropic::Headers { beta: Some(beta.into()), version: None };
            let body = hi(json!({"stream": stream})).to_string();
            let call = with_context("other", |context| anthropic::messages(body.as_bytes(), headers, context));
            assert!(written(call.unwrap(), events(&["Hi".into()], FinishReason::Stop)).contains(model));
        }
    }
}

#[test]
fn adaptive_thinking_with_no_effort_reaches_bedrock() {
    let call = read_for("bedrock", messages, hi(json!({"thinking": {"type": "adaptive"}}))).unwrap();
    assert_eq!(json!(request(&call).extra), json!({"acme/thinking": "adaptive"}));
    assert_eq!(request(&call).reasoning_effort, None);
}
