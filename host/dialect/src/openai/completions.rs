//! `POST /v1/completions`.

use tolmach_core::{
    Body, Event, Job, Logprob, Message, Part, Request, Result,
    capability::{RAW_PROMPT, SUFFIX},
};

use super::{
    chunks::{Chunks, Envelope, finish_reason},
    settings,
};
use crate::{
    Call, Context,
    call::Target,
    logprobs,
    read::{self, Fields, TextOr, object, required, unsupported},
    reply::{Form, Turn, Wire},
    sampling,
    write::record,
};

const ENVELOPE: Envelope = Envelope { id_prefix: "cmpl-", object: "text_completion" };

object! {
    struct Prompt<'a> {
        model: String,
        prompt: TextOr<Vec<String>>,
        stream: bool,
        stream_options: Fields<'a>,
        max_tokens: u32,
        temperature: f64,
        top_p: f64,
        stop: TextOr<Vec<String>>,
        seed: i64,
        echo: bool,
        suffix: String,
    }
}

/// Reads a request to `POST /v1/completions`. A provider that only chats gets the prompt as a user's message.
pub fn completions(body: &[u8], context: &Context) -> Result<Call> {
    let mut body: Prompt = read::body(body)?;
    let Ok([prompt]) = <[String; 1]>::try_from(required(body.prompt, "prompt")?.into_vec()) else {
        return Err(unsupported("`prompt` must be one text: send one request for each"));
    };
    let mut target = Target::new(context, "text-completion", body.model)?;
    // Editors send an empty one at the end of a file, where there is no middle to fill in.
    let suffix = body.suffix.filter(|suffix| !suffix.is_empty());
    if suffix.is_some() && !target.profile.may(SUFFIX, None) {
        return Err(unsupported("`suffix` needs a provider that fills in the middle"));
    }
    settings::one_answer(&mut body.rest)?;
    let sampling = sampling::read_with_logprobs(&mut body.rest, &target)?;
    let include_usage = settings::include_usage(body.stream_options, &mut target)?;
    let echo = if body.echo == Some(true) { prompt.clone() } else { String::new() };
    if sampling.logprobs.is_some() && !echo.is_empty() {
        target.warn("changed-setting", "`logprobs` are given for the answer only, and not for its `echo`".into());
    }
    let mut request = Request {
        suffix,
        max_output_tokens: body.max_tokens,
        temperature: body.temperature,
        top_p: body.top_p,
        stop: body.stop.map(TextOr::into_vec).unwrap_or_default(),
        seed: body.seed,
        stream: body.stream.unwrap_or(false),
        extra: target.forward(&mut body.rest)?,
        ..Request::default()
    };
    request.set_sampling(sampling);
    if target.profile.may(RAW_PROMPT, None) {
        request.raw_prompt = Some(prompt);
    } else {
        request.messages.push(Message::user(prompt));
        target.warn("changed-setting", "`prompt` was sent as a user's message: the provider only chats".into());
    }
    let offset = echo.chars().count();
    let form = if request.stream {
        Form::stream(Stream { chunks: Chunks::new(ENVELOPE, include_usage), echo, offset, is_text: Vec::new() })
    } else {
        Form::json(move |turn, out| {
            let finish_reason = finish(turn);
            let text = echo.clone() + &turn.answer.text();
            let mut offset = offset;
            let logprobs = logprobs::for_completions(turn.logprobs().collect(), &mut offset);
            ENVELOPE.whole(turn, record! { "text": text, "finish_reason": finish_reason, "logprobs": logprobs }, out);
            Ok(())
        })
    };
    Ok(target.call(Job::Text(request), None, form))
}

struct Stream {
    chunks: Chunks,
    echo: String,
    /// The characters before the next token.
    offset: usize,
    is_text: Vec<bool>,
}

impl Wire for Stream {
    fn open(&mut self, turn: &Turn, out: &mut Vec<u8>) {
        self.chunks.prepare(turn);
        if !self.echo.is_empty() {
            self.chunks.delta(r#""text":"#, &self.echo, "", out);
        }
    }

    fn start(&mut self, turn: &Turn, index: usize, _: &[Event], _: &mut Vec<u8>) {
        self.chunks.prepare(turn);
        self.is_text.push(matches!(turn.parts()[index].body, Body::Text(_)));
    }

    fn text(&mut self, index: usize, text: &str, out: &mut Vec<u8>) {
        if self.is_text.get(index) == Some(&true) {
            self.chunks.delta(r#""text":"#, text, "", out);
        }
    }

    fn text_with_logprobs(&mut self, _: usize, text: &str, tokens: &[Logprob], out: &mut Vec<u8>) {
        let logprobs = logprobs::for_completions(tokens.iter().collect(), &mut self.offset);
        self.chunks.choice(record! { "text": text, "logprobs": logprobs }, out);
    }

    fn done(&mut self, turn: &mut Turn, out: &mut Vec<u8>) -> Result<()> {
        let finish_reason = finish(turn);
        let logprobs = logprobs::for_completions(turn.answer.logprobs.iter().collect(), &mut self.offset);
        self.chunks.finish(turn, record! { "text": "", "finish_reason": finish_reason, "logprobs"?: logprobs }, out);
        Ok(())
    }
}

fn finish(turn: &mut Turn) -> &'static str {
    turn.leave_out(|part: &Part| matches!(part.body, Body::Text(_)));
    finish_reason(turn)
}
