//! Replays, through the history that each kind of client keeps.

use base64::{
    Engine,
    prelude::{BASE64_STANDARD, BASE64_URL_SAFE},
};
use fastrand::Rng;

use super::*;

fn thought(text: &str, data: &str) -> Part {
    signed(Body::Reasoning(text.into()), data)
}

/// The parts of each chunk, or of the whole answer.
fn answered(turn: &[Part], is_streamed: bool) -> Vec<Value> {
    let events = events(turn, FinishReason::Stop);
    let chunks = match is_streamed {
        true => streamed(read(stream, with_thoughts()), events),
        false => vec![whole(read(generate, with_thoughts()), events)],
    };
    chunks.iter().flat_map(|chunk| parts_of(chunk).as_array().unwrap().clone()).collect()
}

/// The turn that a provider gets for parts that each have a content of their own.
fn sent_back(parts: &[Value]) -> Vec<Part> {
    let contents: Vec<_> = parts.iter().map(|part| json!({"role": "model", "parts": [part]})).collect();
    let call = read(generate, json!({"contents": contents}));
    assert_eq!(warnings(&call), [""; 0]);
    let [message] = &request(&call).messages[..] else { panic!("not one turn") };
    message.parts.clone()
}

/// Gemini CLI drops thoughts and empty texts, and adds the words of a text to the one before it.
fn as_the_cli_keeps(parts: Vec<Value>) -> Vec<Value> {
    let mut kept: Vec<Value> = Vec::new();
    for part in parts.into_iter().filter(|part| part["thought"] != true && part["text"] != "") {
        match (kept.last_mut().and_then(|last| last.get_mut("text")), part["text"].as_str()) {
            (Some(Value::String(so_far)), Some(more)) => so_far.push_str(more),
            _ => kept.push(part),
        }
    }
    kept
}

/// Python's SDK decodes a signature, and encodes it in the other alphabet.
fn as_python_keeps(mut parts: Vec<Value>) -> Vec<Value> {
    for signature in parts.iter_mut().filter_map(|part| part.get_mut("thoughtSignature")) {
        *signature = BASE64_URL_SAFE.encode(BASE64_STANDARD.decode(signature.as_str().unwrap()).unwrap()).into();
    }
    parts
}

fn random_turn(random: &mut Rng) -> Vec<Part> {
    let mut turn = Vec::new();
    for place in 0..random.usize(..6) {
        let words: String =
            (0..random.usize(1..5)).map(|_| random.choice(['a', 'é', '?', '~', '"']).unwrap()).collect();
        let data = format!("{place}{words}");
        turn.push(match random.u8(..7) {
            0 => thought("", &data),
            1 => thought(&words, &data),
            2 => signed(words, &data),
            3 => signed("", &data),
            4 => signed(tool_call(&data, "{}"), &data),
            5 => tool_call(&data, "{}").into(),
            _ => words.into(),
        });
    }
    turn.insert(random.usize(..=turn.len()), signed("Ok", "text"));
    turn
}

#[test]
fn any_turn_comes_back_as_it_was_given() {
    let mut random = Rng::with_seed(7);
    for _ in 0..500 {
        let turn = random_turn(&mut random);
        let parts = answered(&turn, random.bool());
        assert_eq!(sent_back(&as_python_keeps(parts.clone())), turn);
        if parts.iter().any(|part| part.get("functionCall").is_some()) {
            assert_eq!(sent_back(&as_the_cli_keeps(parts)), turn);
        }
    }
}

#[test]
fn the_cli_keeps_the_reasoning_of_an_answer_that_has_no_call() {
    let turn = [thought("Hm", "one"), "Done.".into()];
    let parts = answered(&turn, true);
    assert_eq!(parts.iter().filter(|part| part.get("thoughtSignature").is_some()).count(), 1);
    assert_eq!(sent_back(&as_the_cli_keeps(parts)), turn);
}

#[test]
fn calls_that_lost_their_ids_get_them_back() {
    let turn = [thought("Hm", "one"), tool_call("a", "{}").into(), signed(tool_call("b", "{}"), "two")];
    let mut parts = answered(&turn, false);
    for call in parts.iter_mut().filter_map(|part| part.get_mut("functionCall")) {
        call["id"].take();
    }
    assert_eq!(sent_back(&parts), turn);
}

#[test]
fn an_edited_text_loses_only_its_own_replay() {
    let mut parts = answered(&[thought("Hm", "one"), signed("Ok", "two"), tool_call("a", "{}").into()], false);
    parts[1]["text"] = "Edited".into();
    assert_eq!(sent_back(&parts), [thought("Hm", "one"), "Edited".into(), tool_call("a", "{}").into()]);
}

#[test]
fn only_a_signature_of_googles_is_missed() {
    let placeholder = "skip_thought_signature_validator";
    for (signature, count) in [(placeholder, 0), (&BASE64_STANDARD.encode(placeholder), 0), ("Q2lRQlZL", 1)] {
        let part = json!({"text": "Ok", "thoughtSignature": signature});
        let call = read(generate, json!({"contents": {"role": "model", "parts": part}}));
        assert_eq!(warnings(&call).len(), count);
        assert_eq!(request(&call).messages[0].parts, ["Ok".into()]);
    }
}
