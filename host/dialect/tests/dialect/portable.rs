//! The values that only some vendors have, in each dialect that has a word for them.

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::json;
use tolmach_core::{Citation, Custom, Extra, ExtraOf, Logprob, Sampling, Span, TopLogprob};
use tolmach_dialect::{gemini::Framing, openai};

use super::*;

pub fn generate(body: &[u8], context: &Context) -> Result<Call> {
    tolmach_dialect::gemini::generate_content(body, "m", context)
}

fn generate_streamed(body: &[u8], context: &Context) -> Result<Call> {
    tolmach_dialect::gemini::stream_generate_content(body, "m", Framing::Events, context)
}

/// A question to each endpoint for text that has its settings at the top.
pub fn questions() -> [(Endpoint, Value); 4] {
    let turns = json!({"messages": [{"role": "user", "content": "Hi"}]});
    [
        (openai::chat, turns.clone()),
        (openai::completions, json!({"prompt": "Hi"})),
        (openai::responses, json!({"input": "Hi"})),
        (messages, turns),
    ]
}

pub fn contents(config: Value) -> Value {
    json!({"contents": [{"parts": [{"text": "Hi"}]}], "generationConfig": config})
}

#[test]
fn sampling_values_are_read_in_every_dialect() {
    let settings = json!({
        "top_k": 4, "min_p": 0.1, "presence_penalty": 0.2, "frequency_penalty": -0.3, "repetition_penalty": 1.1,
        "logit_bias": {"13": -100},
    });
    let expected = Sampling {
        top_k: Some(4),
        min_p: Some(0.1),
        presence_penalty: Some(0.2),
        frequency_penalty: Some(-0.3),
        repetition_penalty: Some(1.1),
        logit_bias: Some([(13, -100.0)].into()),
        logprobs: None,
    };
    for (endpoint, body) in questions() {
        let call = read(endpoint, with(body.clone(), settings.clone()));
        assert_eq!((request(&call).sampling(), warnings(&call)), (expected.clone(), vec![]));
        assert_eq!(request(&read(endpoint, with(body.clone(), json!({"top_k": -1})))).top_k, Some(0));
        assert!(refusal(endpoint, with(body, json!({"min_p": "low"}))).contains("min_p: invalid type"));
    }
    let call = read(generate, contents(json!({"topK": 4, "presence_penalty": 0.2, "frequencyPenalty": -0.3})));
    assert_eq!(
        request(&call).sampling(),
        Sampling { min_p: None, repetition_penalty: None, logit_bias: None, ..expected }
    );
}

#[test]
fn a_server_of_the_clients_wire_gets_what_its_adapter_does_not_declare() {
    let profile = Arc::new(Profile { capabilities: Some(vec!["min-p".into()]), ..Profile::named("openai") });
    let context = Context { stamp: Stamp { random: 0, unix_seconds: 0 }, profile: &|_| Ok(profile.clone()) };
    let body = with(questions()[0].1.clone(), json!({"top_k": 4, "min_p": 0.1}));
    let call = openai::chat(body.to_string().as_bytes(), &context).unwrap();
    assert_eq!((request(&call).extra["openai"].as_str(), request(&call).min_p), (r#"{"top_k":4}"#, Some(0.1)));
}

#[test]
fn each_dialect_asks_for_logprobs_in_its_own_words() {
    let [chat, completions, responses, _] = questions();
    for ((endpoint, body), settings, expected) in [
        (&chat, json!({"logprobs": true}), Some(0)),
        (&chat, json!({"logprobs": true, "top_logprobs": 3}), Some(3)),
        (&chat, json!({"logprobs": false, "top_logprobs": 0}), None),
        (&completions, json!({"logprobs": 0}), Some(0)),
        (&responses, json!({"include": ["message.output_text.logprobs"]}), Some(0)),
        (&responses, json!({"top_logprobs": 2}), Some(2)),
        (&(generate as Endpoint, contents(json!({"responseLogprobs": true, "logprobs": 2}))), json!({}), Some(2)),
    ] {
        let call = read(*endpoint, with(body.clone(), settings.clone()));
        assert_eq!((request(&call).logprobs, warnings(&call)), (expected, vec![]), "{settings}");
    }
}

/// `é!`, with each token's log probability before it, and that of a last token with no text.
fn scored() -> Vec<Event> {
    let score = |token: &str| {
        let top_logprobs = vec![TopLogprob { token: "x".into(), logprob: -2.0, bytes: None }];
        Event::Logprobs { tokens: vec![Logprob { token: token.into(), logprob: -0.5, bytes: None, top_logprobs }] }
    };
    let mut events = events(&["é!".into()], FinishReason::Stop);
    events.insert(4, score("</s>"));
    events.insert(3, score("!"));
    events.insert(1, score("é"));
    events
}

fn found(chunks: &[Value], pointer: &str) -> Vec<Value> {
    chunks.iter().filter_map(|chunk| chunk.pointer(pointer)).cloned().collect()
}

#[test]
fn logprobs_are_written_whole_and_beside_their_text_in_a_stream() {
    let [chat, completions, responses, _] = questions();
    let both = |(endpoint, body): (Endpoint, Value)| {
        let chunks = streamed(read(endpoint, with(body.clone(), json!({"stream": true}))), scored());
        (whole(read(endpoint, body), scored()), chunks)
    };

    let (answer, chunks) = both(chat);
    let tokens = answer["choices"][0]["logprobs"]["content"].as_array().unwrap();
    let top = json!([{"token": "x", "logprob": -2.0, "bytes": null}]);
    assert_eq!(tokens[0], json!({"token": "é", "logprob": -0.5, "bytes": null, "top_logprobs": top}));
    assert_eq!((&found(&chunks, "/choices/0/logprobs/content/0"), tokens.len()), (tokens, 3));
    assert_eq!(chunks[1]["choices"][0]["delta"]["content"], "é");

    let (answer, chunks) = both(completions);
    let columns = json!({
        "tokens": ["é", "!", "</s>"], "token_logprobs": [-0.5, -0.5, -0.5], "text_offset": [0, 1, 2],
        "top_logprobs": [{"x": -2.0}, {"x": -2.0}, {"x": -2.0}],
    });
    assert_eq!(answer["choices"][0]["logprobs"], columns);
    assert_eq!(found(&chunks, "/choices/0/logprobs/text_offset/0"), [0, 1, 2]);

    let (answer, chunks) = both(responses);
    let tokens = &answer["output"][0]["content"][0]["logprobs"];
    assert_eq!((&tokens[0]["bytes"], &tokens[1]["token"]), (&json!([195, 169]), &json!("!")));
    assert_eq!(found(&chunks, "/logprobs/0/token"), ["é", "!", "é"]);
    assert_eq!(chunks.last().unwrap()["response"]["output"], answer["output"]);

    let answer = whole(read(generate, contents(json!({}))), scored());
    let result = &answer["candidates"][0]["logprobsResult"];
    assert_eq!(result["topCandidates"][2], json!({"candidates": [{"token": "x", "logProbability": -2.0}]}));
    let chunks = streamed(read(generate_streamed, contents(json!({}))), scored());
    assert_eq!(json!(found(&chunks, "/candidates/0/logprobsResult/chosenCandidates/0")), result["chosenCandidates"]);
}

#[test]
fn what_else_the_vendor_said_is_in_the_answer_or_in_the_event_that_ends_it() {
    let answer = || {
        let mut events = events(&["Hi".into()], FinishReason::Stop);
        let extra = Extra::from([("acme/ms".into(), json!(7).into())]);
        events.insert(1, Event::Extra { of: ExtraOf::Usage, extra });
        events.insert(1, Event::Custom(Custom { kind: "acme/search".into(), data: "{\n}".parse().unwrap() }));
        events
    };
    let expected = [json!({"usage": {"acme/ms": 7}}), json!([{"kind": "acme/search", "data": {}}])];
    let said = |object: &Value| {
        let object = object.get("response").unwrap_or(object);
        [object["extra"].clone(), object["custom"].clone()]
    };
    let mut calls = vec![(read(generate, contents(json!({}))), read(generate_streamed, contents(json!({}))))];
    for (endpoint, body) in questions() {
        calls.push((read(endpoint, &body), read(endpoint, with(body, json!({"stream": true})))));
    }
    for (at_once, in_chunks) in calls {
        assert_eq!(said(&whole(at_once, answer())), expected);
        let chunks = streamed(in_chunks, answer());
        assert_eq!(said(chunks.iter().rfind(|chunk| !said(chunk)[0].is_null()).unwrap()), expected);
    }
}

fn cited(text: &str, spans: impl IntoIterator<Item = Span>) -> Part {
    let citation = |span| Citation { url: Some("https://example.com".into()), span: Some(span), ..Citation::default() };
    Part { citations: spans.into_iter().map(citation).collect(), ..text.into() }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_citation_marks_the_same_words_in_characters_and_in_bytes(
        before in "[aé🦀]{1,4}", text in "[bя🦀]{1,8}", start in 0..10_u32, end in 0..10_u32,
    ) {
        let span = Span { start, end };
        let words = span.of(&text).unwrap_or(&text);
        let all = [before.as_str(), &text].concat();
        let answer = || events(&[before.as_str().into(), cited(&text, [span])], FinishReason::Stop);
        let number = |value: &Value| value.as_u64().unwrap();

        let chat = whole(read(openai::chat, &questions()[0].1), answer());
        let marked = &chat["choices"][0]["message"]["annotations"][0]["url_citation"];
        let marked = Span { start: number(&marked["start_index"]) as u32, end: number(&marked["end_index"]) as u32 };
        prop_assert_eq!(marked.of(&all), Some(words));

        let gemini = whole(read(generate, contents(json!({}))), answer());
        let segment = &gemini["candidates"][0]["groundingMetadata"]["groundingSupports"][0]["segment"];
        prop_assert_eq!(&all[number(&segment["startIndex"]) as usize..number(&segment["endIndex"]) as usize], words);
    }
}

#[test]
fn many_citations_do_not_multiply_the_text() {
    let text = "a".repeat(10_000);
    let part = cited(&text, (0..1000).map(|start| Span { start, end: 10_000 }));
    let body = written(read(generate, contents(json!({}))), events(&[part], FinishReason::Stop));
    assert!(body.len() < 200_000, "{}", body.len());
}

#[test]
fn a_suffix_and_a_purpose_are_read() {
    let suffix = |text| request(&read(openai::completions, json!({"prompt": "a", "suffix": text}))).suffix.clone();
    assert_eq!([suffix("c"), suffix("")], [Some("c".into()), None]);
    for (name, word, purpose) in [("purpose", "clustering", "clustering"), ("input_type", "search_query", "query")] {
        let Job::Embedding(request) = read(openai::embeddings, json!({"input": "a", name: word})).job else { panic!() };
        assert_eq!(request.purpose.as_deref(), Some(purpose));
    }
}

/// Every setting of OpenAI's SDK that is not the conversation itself, with a value that asks for something.
#[test]
fn no_setting_is_dropped_in_silence() {
    let shared = json!({
        "metadata": {"a": "b"}, "moderation": {"model": "m"}, "prompt_cache_key": "k", "safety_identifier": "u",
        "prompt_cache_options": {"ttl": "30m"}, "prompt_cache_retention": "24h", "service_tier": "flex", "store": true,
        "stream_options": {"include_obfuscation": true}, "temperature": 0.5, "top_p": 0.5, "top_logprobs": 2, "user": "u",
        "presence_penalty": 1, "frequency_penalty": 1, "logit_bias": {"1": 1}, "seed": 1, "stop": "x", "n": 2,
        "logprobs": true, "prediction": {}, "verbosity": "low", "web_search_options": {}, "best_of": 2, "suffix": "x",
        "modalities": ["image"], "reasoning_effort": "low", "reasoning": {"summary": "detailed"}, "max_tool_calls": 1,
        "text": {"verbosity": "low"}, "truncation": "auto", "include": ["file_search_call.results"], "background": true,
        "context_management": [], "max_tokens": 9, "max_output_tokens": 9, "max_completion_tokens": 9, "extra": {"a": 1},
    });
    for (endpoint, body) in questions() {
        let plain = read(endpoint, &body);
        for (name, value) in shared.as_object().unwrap() {
            let Ok(call) = read_for("other", endpoint, with(body.clone(), json!({name: value}))) else { continue };
            assert!(call.job != plain.job || warnings(&call).concat().contains(name), "`{name}` beside {body}");
        }
    }
}
