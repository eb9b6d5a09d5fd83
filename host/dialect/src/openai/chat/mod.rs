//! `POST /v1/chat/completions`.

mod content;
mod for_responses;
mod history;
mod reply;
mod signed;
mod tools;

use tolmach_core::{Job, Request, Result};

use super::{WIRE, settings};
use crate::{
    Call, Context, cache,
    call::Target,
    extra,
    read::{self, Fields, Text, TextOr, object, required, unsupported},
    reply::Form,
    sampling,
};

object! {
    struct Body<'a> {
        model: String,
        messages: Vec<history::Turn<'a>>,
        stream: bool,
        stream_options: Fields<'a>,
        max_tokens: u32,
        max_completion_tokens: u32,
        temperature: f64,
        top_p: f64,
        stop: TextOr<Vec<String>>,
        seed: i64,
        tools: Vec<tools::Definition<'a>>,
        tool_choice: TextOr<Fields<'a>>,
        parallel_tool_calls: bool,
        response_format: Fields<'a>,
        reasoning_effort: String,
        modalities: Vec<Text<'a>>,
    }
}

/// Reads a request to `POST /v1/chat/completions`.
pub fn chat(body: &[u8], context: &Context) -> Result<Call> {
    let mut body: Body = read::body(body)?;
    let turns = read::non_empty(required(body.messages, "messages")?, "messages")?;
    if body.rest.has("functions") || body.rest.has("function_call") {
        return Err(unsupported("`functions` and `function_call` are not supported: use `tools` and `tool_choice`"));
    }
    if body.rest.has("audio") || body.modalities.iter().flatten().any(|modality| &**modality == "audio") {
        return Err(unsupported("spoken answers are not supported here: use /v1/audio/speech"));
    }

    let mut target = Target::new(context, WIRE, body.model)?;
    if body.modalities.iter().flatten().any(|modality| &**modality != "text") {
        target.ignore("modalities", "the model decides what it answers with");
    }
    settings::one_answer(&mut body.rest)?;
    let sampling = sampling::read_with_logprobs(&mut body.rest, &target)?;
    let session = settings::session(&body.rest)?;
    let shared = for_responses::take(&mut body.rest, &target)?;
    let include_usage = settings::include_usage(body.stream_options, &mut target)?;
    settings::cache_options(&mut body.rest, &mut target)?;
    let mark = cache::take_mark(&mut body.rest, &mut target)?;
    let mut request = Request {
        messages: history::messages(turns, &mut target)?,
        tool_choice: body.tool_choice.map(|choice| settings::tool_choice(choice, &target)).transpose()?,
        parallel_tool_calls: body.parallel_tool_calls,
        max_output_tokens: body.max_completion_tokens.or(body.max_tokens),
        temperature: body.temperature,
        top_p: body.top_p,
        stop: body.stop.map(TextOr::into_vec).unwrap_or_default(),
        seed: body.seed,
        response_format: settings::response_format(body.response_format, &mut target)?,
        reasoning_effort: body.reasoning_effort,
        stream: body.stream.unwrap_or(false),
        extra: target.forward(&mut body.rest)?,
        ..Request::default()
    };
    request.set_sampling(sampling);
    extra::fill(&mut request.extra, &target.profile.provider_type, shared.iter().map(|(name, json)| (*name, &**json)))?;
    cache::mark_conversation(&mut request.messages, mark);
    let free_form = tools::offer(body.tools.unwrap_or_default(), &mut request, &mut target)?;
    let form = if request.stream {
        Form::stream(reply::Stream::new(include_usage, free_form))
    } else {
        Form::json(move |turn, out| reply::whole(turn, &free_form, out))
    };
    Ok(target.call(Job::Text(request), session, form))
}
