//! `POST /v1/responses`, with no state: the client sends the whole conversation each time.

mod history;
mod output;
mod stream;
mod tools;

use serde_json::value::RawValue;
use tolmach_core::{Job, Request, Result};

use self::{output::Output, tools::Aliases};
use super::settings;
use crate::{
    Call, Context,
    call::Target,
    read::{self, Fields, Text, TextOr, keep, object, required, unsupported},
    reply::Form,
    write,
};

const WIRE: &str = "openai-responses";

object! {
    struct Body<'a> {
        model: String,
        input: TextOr<Vec<Fields<'a>>>,
        instructions: String,
        stream: bool,
        stream_options: Fields<'a>,
        max_output_tokens: u32,
        temperature: f64,
        top_p: f64,
        parallel_tool_calls: bool,
        store: bool,
        background: bool,
    }
}

/// Reads a request to `POST /v1/responses`.
pub fn responses(body: &[u8], context: &Context) -> Result<Call> {
    let mut body: Body = read::body(body)?;
    let fields = &mut body.rest;
    let stateful = ["previous_response_id", "conversation"].into_iter().find(|name| fields.has(name));
    if let Some(name) = stateful.or((body.background == Some(true)).then_some("background")) {
        return Err(stateless(name));
    }
    let input = required(body.input, "input")?;

    let mut target = Target::new(context, WIRE, body.model)?;
    if body.store == Some(true) {
        target.ignore("store", "this server keeps no responses");
    }
    // Encrypted reasoning is always included.
    if fields.peek::<Vec<Text>>("include")?.iter().flatten().all(|what| &**what == "reasoning.encrypted_content") {
        fields.skip(&["include"]);
    }
    settings::one_plain_answer(fields, &mut target)?;
    settings::include_usage(body.stream_options, &mut target)?;
    let session = settings::session(fields, &target)?;
    let echoed = |name| fields.peek::<&RawValue>(name)?.map(keep).transpose();
    let mut output = Output {
        tools: echoed("tools")?,
        tool_choice: echoed("tool_choice")?,
        metadata: echoed("metadata")?,
        parallel_tool_calls: body.parallel_tool_calls.unwrap_or(true),
        aliases: Aliases::new(),
    };

    let tools = tools::read(fields.take("tools")?.unwrap_or_default(), &mut output.aliases, &mut target)?;
    let mut request = Request {
        messages: history::messages(body.instructions, input, &mut target)?,
        tools,
        tool_choice: fields.take("tool_choice")?.map(|choice| settings::tool_choice(choice, &target)).transpose()?,
        parallel_tool_calls: body.parallel_tool_calls,
        max_output_tokens: body.max_output_tokens,
        temperature: body.temperature,
        top_p: body.top_p,
        stream: body.stream.unwrap_or(false),
        ..Request::default()
    };
    if let Some(mut reasoning) = fields.peek::<Fields>("reasoning")? {
        request.reasoning_effort = reasoning.take("effort")?;
        if !target.is_native() {
            // Other providers' reasoning is given as the summary.
            reasoning.skip(&["summary"]);
        }
        target.settle(fields, "reasoning", &reasoning);
    }
    if let Some(mut text) = fields.peek::<Fields>("text")? {
        request.response_format = settings::response_format(text.take("format")?, &mut target)?;
        target.settle(fields, "text", &text);
    }
    request.extra = target.forward("", fields)?;

    let form = if request.stream {
        Form::stream(stream::Stream::new(output))
    } else {
        Form::json(move |turn, out| {
            write::json(out, &output.finished(turn).1);
            Ok(())
        })
    };
    Ok(target.call(Job::Text(request), session, form))
}

fn stateless(what: &str) -> tolmach_core::Error {
    unsupported(format_args!("`{what}` is not supported: this server keeps no state, so send the whole conversation"))
}
