//! The settings and tools of a request.

use tolmach_core::{Request, ResponseFormat, Result, Schema, Tool, ToolChoice, ToolKind};

use super::{Headers, WIRE, history};
use crate::{
    Context,
    call::Target,
    read::{self, Fields, Text, TextOr, cache_hint, invalid, keep, object, required},
};

object! {
    struct Body<'a> {
        model: String,
        messages: Vec<history::Turn<'a>>,
        system: TextOr<Vec<Fields<'a>>>,
        stream: bool,
        max_tokens: u32,
        temperature: f64,
        top_p: f64,
        stop_sequences: Vec<String>,
        tools: Vec<Fields<'a>>,
        tool_choice: Fields<'a>,
    }
}

pub fn read(body: &[u8], headers: Headers, context: &Context) -> Result<(Request, Target)> {
    let mut body: Body = read::body(body)?;
    let turns = read::non_empty(required(body.messages, "messages")?, "messages")?;
    let mut target = Target::new(context, WIRE, body.model)?;
    let mut messages = history::messages(body.system, turns, &mut target)?;
    let mut request = Request {
        prefill: history::take_prefill(&mut messages),
        messages,
        tools: body.tools.into_iter().flatten().map(|fields| tool(fields, &mut target)).collect::<Result<_>>()?,
        max_output_tokens: body.max_tokens,
        temperature: body.temperature,
        top_p: body.top_p,
        stop: body.stop_sequences.unwrap_or_default(),
        stream: body.stream.unwrap_or(false),
        ..Request::default()
    };
    if let Some(choice) = body.tool_choice {
        tool_choice(choice, &mut request, &mut target)?;
    }
    output_config(&mut body.rest, &mut request, &mut target)?;
    thinking(&mut body.rest, &mut request, &mut target)?;
    request.extra = target.forward("", &body.rest)?;

    // Where the first choice is of another wire, a plain Anthropic provider further down the route still gets them.
    let namespace = if target.is_native() { &target.profile.provider_type } else { WIRE };
    for (name, value) in [("version", headers.version), ("beta", headers.beta)] {
        if let Some(value) = value {
            request.extra.insert(format!("{namespace}/{name}"), keep(&value)?);
        }
    }
    Ok((request, target))
}

fn tool(mut fields: Fields, target: &mut Target) -> Result<Tool> {
    if fields.take::<Text>("type")?.is_some_and(|kind| &*kind != "custom") {
        return Ok(ToolKind::Custom(target.custom("tool", fields.whole_json()?)).into());
    }
    let function = read::function(&mut fields, "input_schema")?;
    let cache = cache_hint(fields.take("cache_control")?)?;
    Ok(Tool { kind: ToolKind::Function(function), cache, extra: target.forward("tools[].", &fields)? })
}

fn tool_choice(mut choice: Fields, request: &mut Request, target: &mut Target) -> Result<()> {
    request.parallel_tool_calls = choice.take::<bool>("disable_parallel_tool_use")?.map(|disable| !disable);
    request.tool_choice = Some(match &*choice.need::<Text>("type")? {
        "auto" => ToolChoice::Auto,
        "none" => ToolChoice::None,
        "any" => ToolChoice::Required,
        "tool" => ToolChoice::Named(choice.need("name")?),
        _ => return Err(invalid("`tool_choice.type` must be `auto`, `none`, `any` or `tool`")),
    });
    target.discard("tool_choice.", &choice);
    Ok(())
}

fn output_config(body: &mut Fields, request: &mut Request, target: &mut Target) -> Result<()> {
    let mut config = body.peek::<Fields>("output_config")?.unwrap_or_default();
    request.reasoning_effort = config.take("effort")?;
    // `output_format` is the name that it had in beta.
    if let Some(mut format) = config.take::<Fields>("format")?.or(body.take("output_format")?) {
        let schema = required(format.take_json("schema")?, "output_config.format.schema")?;
        let schema = Schema { name: "response".into(), description: None, schema, strict: None };
        request.response_format = Some(ResponseFormat::JsonSchema(schema));
    }
    target.settle(body, "output_config", &config);
    Ok(())
}

/// Gives every provider the gist. One of this wire gets the setting itself too, since it says more.
fn thinking(body: &mut Fields, request: &mut Request, target: &mut Target) -> Result<()> {
    let Some(mut thinking) = body.peek::<Fields>("thinking")? else { return Ok(()) };
    match &*thinking.need::<Text>("type")? {
        "enabled" => request.reasoning_budget = Some(thinking.need("budget_tokens")?),
        "disabled" if !target.is_native() => request.reasoning_effort = Some("none".into()),
        // The model decides, as it does when nothing is set.
        "disabled" | "adaptive" => {}
        _ => return Ok(()),
    }
    if !target.is_native() {
        target.settle(body, "thinking", &thinking);
    }
    Ok(())
}
