//! Events, in few words.

use crate::tolmach::adapter::{
    common::{Custom, ErrorCode, Failure},
    events::*,
};

pub fn opening() -> Vec<Event> {
    vec![named("started"), named("start 0")]
}

pub fn closing() -> Vec<Event> {
    vec![named("end 0"), named("done")]
}

pub fn text(text: impl Into<String>) -> Event {
    Event::TextDelta(TextDelta { index: 0, text: text.into() })
}

pub fn whole(answer: impl Into<String>) -> Vec<Event> {
    [opening(), vec![text(answer)], closing()].concat()
}

pub fn error(code: ErrorCode, message: impl Into<String>, retry_after_ms: Option<u64>) -> Event {
    let message = message.into();
    let extra = Vec::new();
    Event::Error(Failure {
        code,
        message,
        http_status: None,
        vendor_code: None,
        request_id: None,
        retry_after_ms,
        extra,
    })
}

/// An event from a word and perhaps an argument, such as `start 0`. What follows ` with ` is its `extra`.
pub fn named(name: &str) -> Event {
    let (name, own) = name.split_once(" with ").map_or((name, None), |(name, json)| (name, Some(json)));
    let (word, argument) = name.split_once(' ').unwrap_or((name, ""));
    let index = argument.parse().unwrap_or(0);
    let extra = Vec::from_iter(own.map(|json| ("rogue/own".into(), json.into())));
    match word {
        "started" => Event::Started(Started { model: None, id: None, extra }),
        "start" => Event::BlockStart(BlockStart { index, kind: BlockKind::Text }),
        "think" => Event::BlockStart(BlockStart { index, kind: BlockKind::Reasoning }),
        "delta" => Event::TextDelta(TextDelta { index, text: "word".into() }),
        "say" => text(argument),
        "bytes" => Event::BytesDelta(BytesDelta { index, bytes: vec![0] }),
        "end" => Event::BlockEnd(BlockEnd { index, citations: Vec::new(), replay: None, extra }),
        "sign" => Event::BlockEnd(BlockEnd { index, citations: Vec::new(), replay: Some("signature".into()), extra }),
        "warn" => Event::Warning(Warning { code: "rogue".into(), message: argument.into() }),
        "custom" => Event::Custom(Custom { kind: "rogue/thing".into(), data: argument.into() }),
        "rank" => Event::Custom(Custom { kind: "tolmach/ranking".into(), data: argument.into() }),
        "logprobs" => Event::Custom(Custom { kind: "tolmach/logprobs".into(), data: argument.into() }),
        "progress" => Event::Progress(Progress { fraction: None, message: None, extra }),
        "transcript" => Event::Transcript(Transcript { language: None, segments: Vec::new(), extra }),
        "vector" => Event::Embedding(Vector { values: vec![1.0], extra }),
        "accepted" => {
            let on_cancel =
                Some(DeferredRequest { method: "DELETE".into(), url: argument.into(), headers: Vec::new() })
                    .filter(|_| !argument.is_empty());
            Event::Accepted(Accepted { job_id: "7".into(), on_cancel, extra })
        }
        "usage" => Event::Usage(Usage {
            input_tokens: argument.parse().ok(),
            output_tokens: argument.parse().ok(),
            cache_read_tokens: None,
            cache_write_tokens: None,
            reasoning_tokens: None,
            audio_seconds: Some(f64::NAN),
            cost_usd: Some(-1.0),
            extra,
        }),
        "done" => Event::Done(Finish { reason: FinishReason::Stop, vendor: None, stop_sequence: None, extra }),
        "fail" => error(ErrorCode::Unavailable, argument, None),
        "forge" => error(ErrorCode::Custom(argument.into()), "forged", None),
        "wait" => error(ErrorCode::RateLimit, "come back never", Some(u64::MAX)),
        _ => panic!("no event is called {name}"),
    }
}
