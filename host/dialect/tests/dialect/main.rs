//! Each dialect, from a client's JSON to a job and from events to the client's bytes.

mod cache;
mod chat;
mod gemini;
mod limits;
mod media;
mod messages;
mod portable;
mod relay;
mod replays;
mod responses;
mod vendor_fields;

use std::sync::Arc;

use serde_json::Value;
use tolmach_core::{
    BlockEnd, BlockKind, Body, Error, Event, FinishReason, Job, Part, Profile, Replay, Request, Result, Started, Usage,
};
use tolmach_dialect::{Call, Context, Stamp, anthropic};

type Endpoint = fn(&[u8], &Context) -> Result<Call>;

fn messages(body: &[u8], context: &Context) -> Result<Call> {
    anthropic::messages(body, anthropic::Headers::default(), context)
}

/// Runs `read` for a provider of type `acme` that speaks `wire`.
fn with_context<T>(wire: &str, read: impl FnOnce(&Context) -> T) -> T {
    let profile = Arc::new(Profile { provider_type: "acme".into(), kind: wire.into(), ..Profile::named("p") });
    read(&Context { stamp: Stamp { random: 0xab, unix_seconds: 1000 }, profile: &|_| Ok(profile.clone()) })
}

fn read_for(wire: &str, endpoint: Endpoint, body: impl ToString) -> Result<Call> {
    with_context(wire, |context| endpoint(body.to_string().as_bytes(), context))
}

/// Reads a request for a provider of another wire.
#[track_caller]
fn read(endpoint: Endpoint, body: impl ToString) -> Call {
    read_for("other", endpoint, body).unwrap()
}

#[track_caller]
fn refusal(endpoint: Endpoint, body: impl ToString) -> String {
    read_for("other", endpoint, body).err().expect("a refusal").to_string()
}

fn request(call: &Call) -> &Request {
    let Job::Text(request) = &call.job else { panic!("not a text job") };
    request
}

fn warnings(call: &Call) -> Vec<&str> {
    call.reply.answer().warnings.iter().map(|warning| warning.message.as_str()).collect()
}

/// What each warning names.
fn named(call: &Call) -> Vec<&str> {
    warnings(call).into_iter().map(|warning| warning.split('`').nth(1).unwrap()).collect()
}

fn started() -> Event {
    Event::Started(Box::new(Started { provider: "p".into(), model: Some("m-1".into()), ..Started::default() }))
}

fn usage() -> Event {
    let usage =
        Usage { input_tokens: Some(10), output_tokens: Some(5), cache_read_tokens: Some(4), ..Usage::default() };
    Event::Usage(Box::new(usage))
}

fn signed(body: impl Into<Body>, data: &str) -> Part {
    Part { replay: Some(Replay { issuer: "c0ffee".into(), data: data.into() }), ..body.into().into() }
}

/// The events of a whole answer, with a delta for each character.
fn events(parts: &[Part], finish: FinishReason) -> Vec<Event> {
    let mut events = vec![started()];
    for (index, part) in (0..).zip(parts) {
        let (kind, text) = match &part.body {
            Body::Text(text) => (BlockKind::Text, text.as_str()),
            Body::Reasoning(text) => (BlockKind::Reasoning, text.as_str()),
            Body::ToolCall(call) => {
                (BlockKind::ToolCall { id: call.id.clone(), name: call.name.clone() }, &*call.arguments)
            }
            Body::Custom(custom) => (BlockKind::Custom(custom.clone()), ""),
            other => panic!("{other:?}"),
        };
        events.push(Event::BlockStart { index, kind });
        events.extend(text.chars().map(String::from).map(|text| match part.body {
            Body::Text(_) => Event::Text { index, text },
            Body::Reasoning(_) => Event::Reasoning { index, text },
            _ => Event::Arguments { index, text },
        }));
        let Part { citations, replay, extra, .. } = part.clone();
        events.push(Event::BlockEnd(Box::new(BlockEnd { index, citations, replay, extra })));
    }
    events.extend([usage(), Event::done(finish)]);
    events
}

/// An answer that fails after its first word.
fn broken(error: Error) -> Vec<Event> {
    let text = Event::Text { index: 0, text: "Hel".into() };
    vec![started(), Event::BlockStart { index: 0, kind: BlockKind::Text }, text, Event::Error(error)]
}

#[track_caller]
fn written(mut call: Call, events: Vec<Event>) -> String {
    let mut out = Vec::new();
    call.reply.write(events, &mut out).unwrap();
    assert!(call.reply.is_ready() && call.reply.is_ended());
    String::from_utf8(out).unwrap()
}

#[track_caller]
fn whole(call: Call, events: Vec<Event>) -> Value {
    serde_json::from_str(&written(call, events)).unwrap()
}

/// The data of each event. An event's name, if it has one, must be its `type`.
#[track_caller]
fn streamed(call: Call, events: Vec<Event>) -> Vec<Value> {
    let text = written(call, events);
    let data = text.strip_suffix("\n\n").unwrap().split("\n\n").map(|event| {
        let (name, data) = event.split_once('\n').map_or((None, event), |(name, data)| (Some(name), data));
        let data = data.strip_prefix("data: ").filter(|data| !data.contains(['\n', '\r'])).unwrap();
        let data = if data == "[DONE]" { data.into() } else { serde_json::from_str::<Value>(data).unwrap() };
        assert!(name.is_none_or(|name| name.strip_prefix("event: ") == data["type"].as_str()), "{event}");
        data
    });
    data.collect()
}

fn types(events: &[Value]) -> Vec<&str> {
    events.iter().map(|event| event["type"].as_str().unwrap()).collect()
}

/// A JSON object with more fields.
fn with(mut object: Value, fields: Value) -> Value {
    object.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    object
}
