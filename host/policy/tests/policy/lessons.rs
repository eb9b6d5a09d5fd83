//! What is learned from refusals. The messages are made up, after vendors' styles.

use proptest::{collection, prelude::*, sample::select};
use serde_json::{Value, json};
use tolmach_core::{Error, ErrorCode, Request};
use tolmach_policy::{Lesson, Lessons};

use crate::tuning::{request, terms};

fn taught(request: &Request, message: &str) -> Vec<Lesson> {
    let mut error = Error::new(ErrorCode::InvalidRequest, message);
    error.http_status = Some(400);
    terms("openai", &json!({})).lessons(request, &[], &error)
}

fn mended(settings: &Value, lessons: &[Lesson]) -> Request {
    let mut sent = request(settings);
    let warnings = terms("openai", &json!({})).fit(&mut sent, lessons).unwrap().warnings;
    assert_eq!(warnings.is_empty(), sent == request(settings));
    sent
}

#[test]
fn the_value_that_a_refusal_names_is_mended() {
    let all = json!({
        "temperature": 0.2, "top_p": 0.5, "stop": ["END"], "reasoning_effort": "xhigh", "max_output_tokens": 90000,
    });
    for (message, name, value) in [
        ("Unsupported parameter: 'temperature' is not supported with this model.", "temperature", json!(null)),
        ("`temperature` may only be set to 1 when thinking is enabled.", "temperature", json!(null)),
        ("`temperature` and `top_p` cannot both be specified for this model.", "top_p", json!(null)),
        ("This model doesn't support the stopSequences field.", "stop", json!([])),
        ("Unrecognized request argument supplied: reasoning_effort", "reasoning_effort", json!(null)),
        (
            "Invalid value: 'xhigh'. Supported values are: 'low', 'medium', and 'high'.",
            "reasoning_effort",
            json!("high"),
        ),
        (
            "max_tokens is too large: 90000. This model supports at most 16,384 tokens.",
            "max_output_tokens",
            json!(16384),
        ),
        ("maxOutputTokens: the range is from 1 (inclusive) to 8193 (exclusive).", "max_output_tokens", json!(8192)),
    ] {
        let mut expected = all.clone();
        expected[name] = value;
        assert_eq!(mended(&all, &taught(&request(&all), message)), request(&expected), "{message}");
    }
}

#[test]
fn other_errors_teach_nothing() {
    let mut sent = request(&json!({"temperature": 7, "reasoning_effort": "turbo", "max_output_tokens": 90000}));
    sent.messages = Request::prompt("Say: Temperature\nis not supported.").messages;
    for message in [
        "Invalid 'temperature': decimal above maximum value. Expected a value <= 2, but got 7 instead.",
        "Unsupported value: 'reasoning_effort' does not support 'turbo'. Supported values are: 'low' and 'high'.",
        "Could not parse 'Say: temperature is not supported.'",
        "Unsupported image at https://pictures.example/temperature",
        "Invalid schema for function 'weather': in 'temperature', 'oneOf' is not permitted.",
        "Unsupported parameter: 'top_p' is not supported with this model.",
        "Unsupported parameter: 'max_tokens' is not supported with this model.",
        "max_tokens is too large: the context leaves at most 5000 tokens.",
    ] {
        assert_eq!(taught(&sent, message), [], "{message}");
    }
}

#[test]
fn a_lesson_reaches_only_requests_that_would_be_refused_too() {
    let usual = json!({"temperature": 0.7});
    for (refused, message, reaches_others) in [
        (json!({"temperature": 0.2}), "`temperature` is deprecated for this model.", true),
        (json!({"temperature": 0.2}), "'temperature' does not support 0.2. Only the default (1) is supported.", true),
        (json!({"temperature": 0}), "A temperature of 0 is not supported.", false),
        (json!({"temperature": 9}), "This temperature is not supported.", false),
        (json!({"temperature": 0.2, "reasoning_effort": "high"}), "`temperature` is not supported.", false),
        (json!({"temperature": 0.2}), "`temperature` is not supported with structured outputs.", false),
    ] {
        let memory = Lessons::default();
        let lessons = taught(&request(&refused), message);
        assert_eq!(mended(&refused, &lessons).temperature, None, "{message}");
        lessons.into_iter().for_each(|lesson| memory.remember(Some("m"), lesson));
        assert_eq!(mended(&usual, &memory.about(Some("m"))).temperature.is_none(), reaches_others, "{message}");
        assert_eq!(memory.about(Some("other")), []);
    }
}

#[test]
fn the_oldest_lessons_are_forgotten() {
    let lesson = taught(&request(&json!({"seed": 1})), "`seed` is not supported.").remove(0);
    let memory = Lessons::default();
    (0..1000).for_each(|number| memory.remember(Some(&number.to_string()), lesson.clone()));
    assert_eq!([memory.about(Some("0")), memory.about(Some("999"))], [vec![], vec![lesson]]);
}

const WORDS: [&str; 16] = [
    "temperature",
    "stop",
    "effort",
    "max_tokens",
    "unsupported",
    "not",
    "supported",
    "values",
    "low",
    "maximum",
    "2,000",
    "0",
    "exclusive",
    "é",
    ".",
    "\"",
];

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_message_that_the_caller_wrote_teaches_nothing(words in collection::vec(select(&WORDS[..]), 0..12)) {
        let message = words.join(" ");
        let settings = json!({"temperature": 0.5, "stop": ["x"], "reasoning_effort": "high", "max_output_tokens": 9000});
        let sent = Request { messages: Request::prompt(&message).messages, ..request(&settings) };
        prop_assert_eq!(taught(&sent, &message), []);
    }
}
