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
