//! `POST /v1/chat/completions`.

mod history;
mod reply;
mod signed;

use tolmach_core::{Job, Request, Result, Tool, ToolKind};

use self::reply::FreeForm;
use super::{WIRE, settings};
use crate::{
    Call, Context,
    call::Target,
    read::{self, CacheControl, Fields, Text, TextOr, cache_hint, object, required, unsupported},
    reply::Form,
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
        tools: Vec<Definition<'a>>,
        tool_choice: TextOr<Fields<'a>>,
        parallel_tool_calls: bool,
        response_format: Fields<'a>,
        reasoning_effort: String,
        modalities: Vec<Text<'a>>,
    }
}

object! {
    struct Definition<'a> {
        function: Fields<'a>,
        cache_control: CacheControl<'a>,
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
    settings::one_plain_answer(&mut body.rest, &mut target)?;
    let session = settings::session(&mut body.rest, &target)?;
    let include_usage = settings::include_usage(body.stream_options, &mut target)?;
    let mut free_form = FreeForm::default();
    let tools = body.tools.into_iter().flatten().map(|definition| tool(definition, &mut free_form, &mut target));
    let request = Request {
        tools: tools.collect::<Result<_>>()?,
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
        extra: target.forward("", &body.rest)?,
        ..Request::default()
    };
    let form = if request.stream {
        Form::stream(reply::Stream::new(include_usage, free_form))
    } else {
        Form::json(move |turn, out| reply::whole(turn, &free_form, out))
    };
    Ok(target.call(Job::Text(request), session, form))
}

fn tool(mut definition: Definition, free_form: &mut FreeForm, target: &mut Target) -> Result<Tool> {
    let cache = cache_hint(definition.cache_control)?;
    if definition.rest.take::<Text>("type")?.is_some_and(|kind| &*kind != "function") {
        free_form.extend(definition.rest.peek::<Fields>("custom")?.unwrap_or_default().peek("name")?);
        let custom = target.custom("tool", definition.rest.whole_json()?);
        return Ok(Tool { cache, ..ToolKind::Custom(custom).into() });
    }
    let mut function = required(definition.function, "tools[].function")?;
    let kind = ToolKind::Function(read::function(&mut function, "parameters")?);
    target.discard("tools[].function.", &function);
    Ok(Tool { kind, cache, extra: target.forward("tools[].", &definition.rest)? })
}
