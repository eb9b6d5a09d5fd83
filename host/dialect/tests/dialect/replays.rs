//! A turn with signatures comes back whole through a client that knows nothing of them.

use fastrand::Rng;
use serde_json::{Value, json};
use tolmach_core::{Body, FinishReason, Part, ToolCall};
use tolmach_dialect::openai::{chat, responses};

use crate::*;

/// A turn that ends in a call, with parts of every kind in any order. Reasoning is always signed.
fn turn(random: &mut Rng) -> Vec<Part> {
    let count = random.usize(1..7);
    let part = |number| {
        let text: String =
            (0..random.usize(..5)).map(|_| random.choice("aé\"\n_😀".chars().collect::<Vec<_>>()).unwrap()).collect();
        let call = ToolCall { id: format!("call_{number}"), name: "look".into(), arguments: r#"{"a":1}"#.into() };
        let signature = format!("{{\"s\":\"{number}+/={text}\"}}");
        match if number == count { 2 } else { random.u8(..3) } {
            0 => signed(Body::Reasoning(text), &signature),
            1 if random.bool() => signed(text, &signature),
            1 => format!("{text}.").into(),
            _ if random.bool() => signed(call, &signature),
            _ => call.into(),
        }
    };
    (1..=count).map(part).collect()
}

fn each_turn(check: impl Fn(&[Part], Vec<Event>)) {
    for seed in 0..300 {
        let parts = turn(&mut Rng::with_seed(seed));
        check(&parts, events(&parts, FinishReason::ToolCalls));
    }
}

fn append(so_far: &mut Value, more: &Value) {
    if let Some(more) = more.as_str() {
        *so_far = format!("{}{more}", so_far.as_str().unwrap_or_default()).into();
    }
}

/// Joins chunks as the SDKs do.
fn chat_message(chunks: &[Value]) -> Value {
    let mut message = json!({"role": "assistant", "tool_calls": []});
    for delta in chunks.iter().map(|chunk| &chunk["choices"][0]["delta"]) {
        append(&mut message["content"], &delta["content"]);
        append(&mut message["reasoning_content"], &delta["reasoning_content"]);
        delta.get("reasoning_details").inspect(|&details| message["reasoning_details"] = details.clone());
        match delta["tool_calls"].get(0) {
            Some(call) if call.get("id").is_some() => message["tool_calls"].as_array_mut().unwrap().push(call.clone()),
            Some(call) => {
                let known = &mut message["tool_calls"][call["index"].as_u64().unwrap() as usize];
                append(&mut known["function"]["arguments"], &call["function"]["arguments"]);
            }
            None => {}
        }
    }
    message
}

fn anthropic_content(events: &[Value]) -> Value {
    let mut blocks: Vec<Value> = Vec::new();
    for event in events {
        blocks.extend(event.get("content_block").cloned());
        for field in ["text", "thinking", "signature", "partial_json"] {
            if let Some(more) = event["delta"].get(field) {
                append(&mut blocks[event["index"].as_u64().unwrap() as usize][field], more);
            }
        }
    }
    for block in &mut blocks {
        if let Some(input) = block.as_object_mut().unwrap().remove("partial_json") {
            block["input"] = serde_json::from_str(input.as_str().unwrap()).unwrap();
        }
    }
    blocks.into()
}

#[test]
fn through_chat_completions_with_or_without_the_details() {
    each_turn(|parts, events| {
        if parts.iter().all(|part| part.replay.is_none()) {
            return;
        }
        let ask = |stream| read(chat, json!({"messages": [{"role": "user", "content": "Hi"}], "stream": stream}));
        let message = whole(ask(false), events.clone())["choices"][0]["message"].take();
        for message in [message, chat_message(&streamed(ask(true), events))] {
            let id = &message["tool_calls"][0]["id"];
            assert!(id.as_str().unwrap().bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte)));
            let back = |message| {
                read(chat, json!({"messages": [message, {"role": "tool", "tool_call_id": id, "content": ""}]}))
            };
            let full = back(message.clone());
            let [turn, results] = &request(&full).messages[..] else { panic!() };
            assert_eq!((&turn.parts[..], warnings(&full)), (parts, vec![]));
            assert_eq!(results.tool_results().next().unwrap().call_id, turn.tool_calls().next().unwrap().id);

            let bare =
                back(json!({"role": "assistant", "content": message["content"], "tool_calls": message["tool_calls"]}));
            let bare = &request(&bare).messages[0];
            let not_text = |part: &&Part| !matches!(part.body, Body::Text(_));
            assert!(bare.parts.iter().filter(not_text).eq(parts.iter().filter(not_text)), "{bare:#?} {parts:#?}");
            assert!(bare.parts.iter().flat_map(|part| &part.replay).eq(parts.iter().flat_map(|part| &part.replay)));
            assert_eq!(bare.text(), turn.text());
        }
    });
}

#[test]
fn through_messages() {
    each_turn(|parts, events| {
        let ask = |stream| read(messages, json!({"messages": [{"role": "user", "content": "Hi"}], "stream": stream}));
        for content in
            [whole(ask(false), events.clone())["content"].take(), anthropic_content(&streamed(ask(true), events))]
        {
            let back = read(messages, json!({"messages": [{"role": "assistant", "content": content}]}));
            assert_eq!((&request(&back).messages[0].parts[..], warnings(&back)), (parts, vec![]));
        }
    });
}

#[test]
fn through_responses() {
    each_turn(|parts, events| {
        let ask = |stream| read(responses, json!({"input": "Hi", "stream": stream}));
        let done = streamed(ask(true), events.clone())
            .into_iter()
            .filter(|event| event["type"] == "response.output_item.done");
        for output in [whole(ask(false), events)["output"].take(), done.map(|mut event| event["item"].take()).collect()]
        {
            let back = read(responses, json!({"input": output}));
            assert_eq!((&request(&back).messages[0].parts[..], warnings(&back)), (parts, vec![]));
        }
    });
}

#[test]
fn unsigned_reasoning_has_a_seal_with_no_marks() {
    let parts = [Body::Reasoning("Hm".into()).into(), Part::from("Yes")];
    let ask = |stream| read(messages, json!({"messages": [{"role": "user", "content": "Hi"}], "stream": stream}));
    let events = events(&parts, FinishReason::Stop);
    let unstreamed = whole(ask(false), events.clone())["content"].take();
    for content in [unstreamed, anthropic_content(&streamed(ask(true), events))] {
        assert_eq!(content[0]["signature"], "tolmach1_W10");
        let back = read(messages, json!({"messages": [{"role": "assistant", "content": content}]}));
        assert_eq!(request(&back).messages[0].parts, parts);
    }
}

#[test]
fn a_foreign_or_damaged_signature_is_ignored() {
    let expected = [Body::Reasoning("Hm".into()).into(), Part::from("Yes")];
    for signature in ["EqQBCgIYAhIM", "tolmach1_!!", "tolmach1_W3si", ""] {
        let thinking = json!([
            {"type": "thinking", "thinking": "Hm", "signature": signature},
            {"type": "redacted_thinking", "data": signature},
            {"type": "text", "text": "Yes"},
        ]);
        let details = json!([{"type": "reasoning.encrypted", "data": signature}]);
        let message = json!({"role": "assistant", "content": "Yes", "reasoning": "Hm", "reasoning_details": details});
        let reasoning = json!({"type": "reasoning", "summary": [{"text": "Hm"}], "encrypted_content": signature});
        for call in [
            read(messages, json!({"messages": [{"role": "assistant", "content": thinking}]})),
            read(chat, json!({"messages": [message]})),
            read(responses, json!({"input": [reasoning, {"role": "assistant", "content": "Yes"}]})),
        ] {
            assert_eq!(request(&call).messages[0].parts, expected);
        }
    }
}

/// Clients store these with their conversations, so never edit this text.
#[test]
fn a_texts_seal_opens_with_or_without_its_digest() {
    let marks = "tolmach1_W3sidGV4dCI6WzEseyJpc3N1ZXIiOiJjMGZmZWUiLCJkYXRhIjoicyJ9XX1d";
    let text = |text| json!({"type": "text", "text": text});
    for (data, expected) in [
        (marks.to_owned(), ["a".into(), signed("b", "s")]),
        (format!("{marks}.e40c292c"), [signed("a", "s"), "b".into()]),
    ] {
        let content = json!([text("a"), text("b"), {"type": "redacted_thinking", "data": data}]);
        let history = json!([{"role": "assistant", "content": content}, {"role": "user", "content": "Go on."}]);
        assert_eq!(request(&read(messages, json!({"messages": history}))).messages[0].parts, expected);
    }
}

/// Clients store these with their conversations, so never edit this text.
#[test]
fn a_seal_of_the_first_format_still_opens() {
    let id = "call_1__tolmach1_W3sicmVhc29uaW5nIjpbIkhtIix7Imlzc3VlciI6ImMwZmZlZSIsImRhdGEiOiJhIn1dfSx7InRleHQi\
        OlswLHsiaXNzdWVyIjoiYzBmZmVlIiwiZGF0YSI6ImIifV19LHsiY2FsbCI6WyJjYWxsXzEiLHsiaXNzdWVyIjoiYzBmZmVlIiwi\
        ZGF0YSI6ImMifV19XQ";
    let message =
        json!({"role": "assistant", "tool_calls": [{"id": id, "function": {"name": "look", "arguments": ""}}]});
    let call = ToolCall { id: "call_1".into(), name: "look".into(), arguments: String::new() };
    let expected = [signed(Body::Reasoning("Hm".into()), "a"), signed("", "b"), signed(call, "c")];
    assert_eq!(request(&read(chat, json!({"messages": [message]}))).messages[0].parts, expected);
}

/// The same events, with each block's own in order and the blocks starting in order.
fn interleave(mut events: Vec<Event>, random: &mut Rng) -> Vec<Event> {
    let block = |event: &Event| match event {
        Event::BlockStart { index, .. }
        | Event::Text { index, .. }
        | Event::Reasoning { index, .. }
        | Event::Arguments { index, .. } => Some(*index),
        Event::BlockEnd(end) => Some(end.index),
        _ => None,
    };
    for _ in 0..2000 {
        let place = random.usize(1..events.len());
        let pair = &mut events[place - 1..=place];
        let both_start = pair.iter().all(|event| matches!(event, Event::BlockStart { .. }));
        if !both_start && block(&pair[0]).zip(block(&pair[1])).is_some_and(|(one, next)| one != next) {
            pair.swap(0, 1);
        }
    }
    events
}

#[test]
fn a_messages_stream_has_one_block_open_at_a_time() {
    each_turn(|parts, events| {
        let events = interleave(events, &mut Rng::with_seed(parts.len() as u64));
        let ask = read(messages, json!({"messages": [{"role": "user", "content": "Hi"}], "stream": true}));
        let sent = streamed(ask, events);
        let mut open = None;
        for event in &sent {
            let index = event["index"].as_u64();
            match event["type"].as_str().unwrap() {
                "content_block_start" => assert_eq!(std::mem::replace(&mut open, index), None),
                "content_block_stop" => assert_eq!(open.take(), index),
                _ => assert_eq!(open, index),
            }
        }
        let back = read(messages, json!({"messages": [{"role": "assistant", "content": anthropic_content(&sent)}]}));
        assert_eq!(request(&back).messages[0].parts, parts);
    });
}

/// The assistant's parts, in an order that doesn't depend on the client's.
fn sorted<'a>(parts: impl IntoIterator<Item = &'a Part>) -> Vec<String> {
    let own = parts.into_iter().filter(|part| !matches!(part.body, Body::ToolResult(_)));
    let mut parts: Vec<_> = own.map(|part| format!("{part:?}")).collect();
    parts.sort();
    parts
}

fn all_parts(call: &Call) -> impl Iterator<Item = &Part> {
    request(call).messages.iter().flat_map(|message| &message.parts)
}

fn messages_content(parts: &[Part]) -> Vec<Value> {
    let ask = read(messages, json!({"messages": [{"role": "user", "content": "Hi"}]}));
    whole(ask, events(parts, FinishReason::ToolCalls))["content"].as_array().unwrap().clone()
}

#[test]
fn through_messages_however_the_blocks_are_shuffled_and_split() {
    for seed in 0..500 {
        let random = &mut Rng::with_seed(seed);
        let mut parts = turn(random);
        // Only its place tells a text from another with the same words.
        for (number, part) in parts.iter_mut().enumerate() {
            if let Body::Text(text) = &mut part.body
                && !text.is_empty()
            {
                text.push_str(&number.to_string());
            }
        }
        let mut blocks = messages_content(&parts);
        random.shuffle(&mut blocks);
        let mut history = Vec::new();
        for content in blocks.chunks(random.usize(1..6)) {
            history.push(json!({"role": "assistant", "content": content}));
            if content.iter().all(|block| block["type"] == "tool_use") {
                history.push(json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a"}]}));
            }
        }
        history.push(json!({"role": "user", "content": []}));
        let back = read(messages, json!({"messages": history}));
        assert_eq!((sorted(all_parts(&back)), warnings(&back)), (sorted(&parts), vec![]), "seed {seed}");
    }
}

fn look(id: &str) -> ToolCall {
    ToolCall { id: id.into(), name: "look".into(), arguments: "{}".into() }
}

#[test]
fn turns_whose_calls_share_an_id_keep_their_own_signatures() {
    let turns = [Part::from(look("c")), signed(look("c"), "a"), signed(look("c"), "b")];
    let history = turns.iter().flat_map(|part| {
        let content: Vec<_> = messages_content(std::slice::from_ref(part)).into_iter().rev().collect();
        [json!({"role": "assistant", "content": content}), json!({"role": "user", "content": []})]
    });
    assert!(all_parts(&read(messages, json!({"messages": history.collect::<Vec<_>>()}))).eq(&turns));
}

#[test]
fn texts_that_are_joined_edited_or_removed() {
    let parts = [signed("One. ", "a"), signed("Two. ", "b"), look("c").into()];
    let [_, first, _, second, call] = &messages_content(&parts)[..] else { panic!() };
    let text = |text| json!({"type": "text", "text": text});
    let back = |content| read(messages, json!({"messages": [{"role": "assistant", "content": content}]}));
    assert!(all_parts(&back(json!([first, second, text("One. Two. "), call]))).eq(&parts));

    let edited = back(json!([text("One."), first, second, call]));
    assert!(all_parts(&edited).eq(&[signed("One.", "a"), look("c").into()]));
    assert_eq!(warnings(&edited), ["a signature was left out: its text or call is not in the history"]);
}

#[test]
fn through_chat_completions_however_the_calls_are_shuffled_and_split() {
    for seed in 0..500 {
        let random = &mut Rng::with_seed(seed);
        let parts = turn(random);
        let ask = read(chat, json!({"messages": [{"role": "user", "content": "Hi"}]}));
        let mut message = whole(ask, events(&parts, FinishReason::ToolCalls))["choices"][0]["message"].take();
        let mut calls = message["tool_calls"].take().as_array().unwrap().clone();
        random.shuffle(&mut calls);
        let mut history = Vec::new();
        if random.bool() && message["content"].is_string() {
            history.push(json!({"role": "assistant", "content": message["content"].take()}));
        }
        for calls in calls.chunks(random.usize(1..4)) {
            history.push(with(message.clone(), json!({"tool_calls": calls})));
            history.push(json!({"role": "tool", "tool_call_id": calls[0]["id"], "content": ""}));
            message =
                if random.bool() { with(message, json!({"content": null})) } else { json!({"role": "assistant"}) };
        }
        let back = read(chat, json!({"messages": history}));
        let is_signed = |part: &&Part| part.replay.is_some();
        assert_eq!(sorted(all_parts(&back).filter(is_signed)), sorted(parts.iter().filter(is_signed)), "seed {seed}");
    }
}
