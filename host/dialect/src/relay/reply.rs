//! A vendor's answer on the client's own wire. Its bytes pass as they are, but for the host's warnings and errors.

use memchr::memmem;
use serde_json::value::RawValue;
use tolmach_core::{Error, Event, MediaSource, Result, Warning};

use super::json::{Object, contains, values_of};
use crate::{
    Api, openai,
    read::Text,
    reply::{Form, Turn, Wire, unusable},
    write::{self, raw, record},
};

const EVENTS: &str = "text/event-stream";

/// The form of a body of the media type that an adapter gave. It doesn't get to make the server send a page.
pub fn form(api: Api, media_type: &str) -> Form {
    match api {
        _ if media_type == EVENTS => Form::stream(Events::new(api)),
        Api::Speech => Form::stream(openai::Audio),
        Api::Transcriptions if media_type == "text/plain" => {
            Form::Whole("text/plain; charset=utf-8", Box::new(|turn, out| whole(turn, None, out)))
        }
        _ => Form::json(|turn, out| whole(turn, turn.warnings(), out)),
    }
}

/// The form before it is known who answers. A stream can be pinged, and can fail.
pub fn undecided(api: Api, is_stream: bool) -> Form {
    form(api, if is_stream { EVENTS } else { "" })
}

fn whole(turn: &Turn, warnings: Option<&[Warning]>, out: &mut Vec<u8>) -> Result<()> {
    let Some(MediaSource::Bytes(body)) = turn.answer.message.media().next().map(|media| &media.source) else {
        return Err(unusable("the provider gave no body"));
    };
    let object = warnings.and_then(|_| serde_json::from_slice::<Object>(body).ok());
    match object.zip(warnings) {
        Some((object, warnings)) => write::json(out, &with_warnings(object, warnings)),
        None => out.extend_from_slice(body),
    }
    Ok(())
}

/// A vendor's own field of that name stays. The headers have the warnings too.
fn with_warnings(mut object: Object, warnings: &[Warning]) -> Box<RawValue> {
    if !object.has("warnings") {
        object.set("warnings", &warnings);
    }
    raw(&object)
}

struct Events {
    api: Api,
    /// They wait for the event that says why the answer ended.
    warnings: Vec<Warning>,
    /// What an error event of Responses must go on from.
    response_id: Option<String>,
    next_number: u64,
}

impl Events {
    fn new(api: Api) -> Self {
        Self { api, warnings: Vec::new(), response_id: None, next_number: 0 }
    }

    /// Whether some JSON holds the event that says why the answer ended.
    fn has_finish(&self, json: &str) -> bool {
        let is_said = |key| values_of::<Text>(json, key).any(|word| !word.is_empty());
        match self.api {
            Api::ChatCompletions => is_said("\"finish_reason\""),
            Api::Messages => contains(json, "\"message_delta\""),
            Api::Responses => contains(json, "\"response.completed\"") || contains(json, "\"response.incomplete\""),
            Api::StreamGenerateContent(_) => is_said("\"finishReason\""),
            _ => contains(json, ".done\"") || contains(json, ".completed\""),
        }
    }

    /// Writes a line of the stream, with the warnings in it if it is the data of that event.
    fn write_line(&mut self, line: &str, out: &mut Vec<u8>) {
        let data = line.strip_prefix("data:").filter(|data| !self.warnings.is_empty() && self.has_finish(data));
        let Some(mut event) = data.and_then(|data| serde_json::from_str::<Object>(data).ok()) else {
            return out.extend_from_slice(line.as_bytes());
        };
        let warnings = std::mem::take(&mut self.warnings);
        let event = match event.get("response").map(|response| with_warnings(response, &warnings)) {
            Some(response) => {
                event.set("response", &response);
                raw(&event)
            }
            None => with_warnings(event, &warnings),
        };
        out.extend_from_slice(format!("data: {event}\n").as_bytes());
    }

    fn follow_response(&mut self, bytes: &[u8]) {
        const NUMBER: &str = "\"sequence_number\"";
        if self.response_id.is_none() {
            let text = String::from_utf8_lossy(bytes);
            self.response_id = Some(values_of(&text, "\"id\"").next().unwrap_or_default());
        }
        if let Some(start) = memmem::rfind(bytes, NUMBER.as_bytes()) {
            let near = String::from_utf8_lossy(&bytes[start..bytes.len().min(start + 48)]);
            self.next_number = values_of::<u64>(&near, NUMBER).next().map_or(0, |last| last.saturating_add(1));
        }
    }
}

impl Wire for Events {
    fn start(&mut self, turn: &Turn, index: usize, _: &[Event], _: &mut Vec<u8>) {
        if index == 0 {
            self.warnings.clone_from(&turn.answer.warnings);
        }
    }

    fn bytes(&mut self, bytes: &[u8], out: &mut Vec<u8>) -> bool {
        if self.api == Api::Responses {
            self.follow_response(bytes);
        }
        let text = (!self.warnings.is_empty()).then(|| str::from_utf8(bytes).ok()).flatten();
        match text.filter(|text| self.has_finish(text)) {
            Some(text) => text.split_inclusive('\n').for_each(|line| self.write_line(line, out)),
            None => out.extend_from_slice(bytes),
        }
        true
    }

    fn done(&mut self, _: &mut Turn, _: &mut Vec<u8>) -> Result<()> {
        Ok(())
    }

    fn fail(&mut self, turn: &Turn, error: &Error, out: &mut Vec<u8>) -> Result<()> {
        if self.api != Api::Responses {
            self.api.dialect().write_error(error, out);
            return Ok(());
        }
        let id = self.response_id.take().filter(|id| !id.is_empty()).unwrap_or_else(|| turn.stamp.id("resp_"));
        let head = record! {
            "id": id,
            "object": "response",
            "created_at": turn.stamp.unix_seconds,
            "status": "failed",
            "model": turn.model(),
        };
        openai::write_failure(head, self.next_number, error, out);
        Ok(())
    }

    fn ping(&self) -> Option<&'static [u8]> {
        Some(self.api.dialect().ping())
    }
}
