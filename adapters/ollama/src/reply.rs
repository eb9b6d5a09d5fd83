//! From the lines of an answer to events. A whole answer is one such line.

use serde::Deserialize;
use tolmach_sdk::{
    http::Response,
    json::{RawValue, Str},
    *,
};

pub struct Reply;

#[derive(Deserialize)]
struct Line<'a> {
    #[serde(borrow)]
    model: Option<Str<'a>>,
    message: Option<LineMessage<'a>>,
    /// These two stand for the message after a raw prompt.
    response: Option<Str<'a>>,
    thinking: Option<Str<'a>>,
    logprobs: Option<&'a RawValue>,
    #[serde(default)]
    done: bool,
    done_reason: Option<Str<'a>>,
    prompt_eval_count: Option<u64>,
    eval_count: Option<u64>,
    error: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
struct LineMessage<'a> {
    #[serde(borrow)]
    content: Option<Str<'a>>,
    thinking: Option<Str<'a>>,
    tool_calls: Option<Vec<Call<'a>>>,
}

#[derive(Deserialize)]
struct Call<'a> {
    #[serde(borrow)]
    id: Option<Str<'a>>,
    function: CallFunction<'a>,
}

#[derive(Deserialize)]
struct CallFunction<'a> {
    #[serde(borrow)]
    name: Str<'a>,
    arguments: Option<&'a RawValue>,
}

impl Decoder for Reply {
    fn framing(&mut self, _: &Response) -> Framing {
        Framing::Lines
    }

    fn frame(&mut self, frame: Frame, out: &mut Events) -> Result<()> {
        let line: Line = frame.json()?;
        if line.error.is_some() {
            return Err(VendorError::parse(frame.data).into());
        }
        if line.model.is_some() {
            out.start(line.model.as_deref(), None);
        }
        out.logprobs(&line.logprobs.map(openai::logprobs).unwrap_or_default());
        let message = line.message.unwrap_or_default();
        out.reasoning(&message.thinking.or(line.thinking).unwrap_or_default());
        out.text(&message.content.or(line.response).unwrap_or_default());
        for Call { id, function } in message.tool_calls.into_iter().flatten() {
            let arguments = function.arguments.and_then(json::plain).unwrap_or_else(|| "{}".into());
            out.block(BlockKind::tool_call(id.as_deref(), &function.name), &arguments, None);
        }
        if !line.done {
            return Ok(());
        }
        out.usage(Usage { input_tokens: line.prompt_eval_count, output_tokens: line.eval_count, ..Usage::default() });
        let word = line.done_reason.as_deref().filter(|word| !word.is_empty());
        out.finish(word.map_or(Ok(FinishReason::Stop), openai::finish_reason)?, word);
        out.done()
    }
}
