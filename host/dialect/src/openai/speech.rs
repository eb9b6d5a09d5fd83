//! `POST /v1/audio/speech`.

use tolmach_core::{Error, Job, MediaSource, Result, SpeechRequest};

use super::{WIRE, token_counts};
use crate::{
    Call, Context,
    call::Target,
    read::{self, Fields, Text, TextOr, invalid, object, required},
    reply::{Form, Turn, Wire, unusable},
    write::{self, Base64, record},
};

object! {
    struct Body<'a> {
        model: String,
        input: String,
        voice: TextOr<Fields<'a>>,
        response_format: String,
        speed: f64,
        instructions: String,
        language: String,
        stream_format: Text<'a>,
    }
}

/// Reads a request to `POST /v1/audio/speech`. The audio is passed on as it comes.
pub fn speech(body: &[u8], context: &Context) -> Result<Call> {
    let mut body: Body = read::body(body)?;
    let text = required(body.input, "input")?;
    let form = match body.stream_format.as_deref() {
        None | Some("audio") => Form::stream(Audio),
        Some("sse") => Form::stream(Events),
        Some(_) => return Err(invalid("`stream_format` must be `audio` or `sse`")),
    };
    let mut target = Target::new(context, WIRE, body.model)?;
    let request = SpeechRequest {
        voice: match body.voice {
            Some(TextOr::Text(name)) => Some(name),
            Some(TextOr::Other(mut voice)) => {
                let id = voice.need("id")?;
                target.discard("voice.", &voice);
                Some(id)
            }
            None => None,
        },
        // Clients that name no format expect this dialect's default, whatever the provider's is.
        format: body.response_format.or_else(|| Some("mp3".into())),
        speed: body.speed,
        language: body.language,
        instructions: body.instructions,
        extra: target.forward(&mut body.rest)?,
        ..SpeechRequest::new(text)
    };
    Ok(target.call(Job::Speech(request), None, form))
}

pub struct Audio;

impl Wire for Audio {
    fn bytes(&mut self, bytes: &[u8], out: &mut Vec<u8>) -> bool {
        out.extend_from_slice(bytes);
        true
    }

    fn done(&mut self, turn: &mut Turn, _: &mut Vec<u8>) -> Result<()> {
        has_audio(turn)
    }

    fn fail(&mut self, _: &Turn, error: &Error, _: &mut Vec<u8>) -> Result<()> {
        Err(error.clone())
    }

    fn ping(&self) -> Option<&'static [u8]> {
        None
    }

    /// An adapter doesn't get to make the server send a page.
    fn content_type<'a>(&self, turn: &'a Turn) -> &'a str {
        let is_audio = |given: &&str| {
            given.starts_with("audio/") && given.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b',')
        };
        let given = turn.answer.message.media().next().map(|media| media.media_type.as_str());
        given.filter(is_audio).unwrap_or("application/octet-stream")
    }
}

struct Events;

impl Wire for Events {
    fn bytes(&mut self, bytes: &[u8], out: &mut Vec<u8>) -> bool {
        write::data(out, &record! { "type": "speech.audio.delta", "audio": Base64(bytes) });
        true
    }

    fn done(&mut self, turn: &mut Turn, out: &mut Vec<u8>) -> Result<()> {
        has_audio(turn)?;
        let usage = token_counts(&turn.answer.usage);
        write::data(out, &record! { "type": "speech.audio.done", "usage"?: usage, ..turn.notes() });
        Ok(())
    }
}

fn has_audio(turn: &Turn) -> Result<()> {
    let sent = turn.answer.message.media().any(|media| matches!(media.source, MediaSource::Bytes(_)));
    if sent { Ok(()) } else { Err(unusable("the provider gave no audio")) }
}
