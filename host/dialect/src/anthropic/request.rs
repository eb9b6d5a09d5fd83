//! The settings of a request.

use tolmach_core::{Request, ResponseFormat, Result, Schema};

use super::{
    Headers, WIRE,
    history::{History, Turn},
    tools::Tools,
};
use crate::{
    Context, cache,
    call::Target,
    read::{self, Fields, Text, TextOr, keep, object, required, unsupported, within},
    sampling,
};

object! {
    struct Body<'a> {
        model: String,
        messages: Vec<Turn<'a>>,
        system: TextOr<Vec<Fields<'a>>>,
        stream: bool,
        max_tokens: u32,
        temperature: f64,
        top_p: f64,
        stop_sequences: Vec<String>,
        tools: Vec<Fields<'a>>,
        tool_choice: Fields<'a>,
        output_config: Fields<'a>,
    }
}

pub fn read(body: &[u8], headers: Headers, context: &Context) -> Result<(Request, Target)> {
    let mut body: Body = read::body(body)?;
    let turns = read::non_empty(required(body.messages, "messages")?, "messages")?;
    let mut target = Target::new(context, WIRE, body.model)?;
    if !target.is_native() {
        refuse_vendor_state(&body.rest)?;
    }
    let mut request = Request {
        max_output_tokens: body.max_tokens,
        temperature: body.temperature,
        top_p: body.top_p,
        stop: body.stop_sequences.unwrap_or_default(),
        stream: body.stream.unwrap_or(false),
        ..Request::default()
    };
    request.set_sampling(sampling::read(&mut body.rest, &target)?);
    output_config(body.output_config.unwrap_or_default(), &mut body.rest, &mut request, &mut target)?;

    let mut tools = Tools::default();
    for (number, tool) in body.tools.into_iter().flatten().enumerate() {
        tools.add(tool, &mut target).map_err(|error| within("tools", number, error))?;
    }
    History::new(&mut tools, &mut target).read(body.system, turns, &mut request)?;
    tools.offer(body.tool_choice, &mut request, &mut target)?;
    cache::mark_conversation(&mut request.messages, cache::take_mark(&mut body.rest, &mut target)?);
    thinking(&mut body.rest, &mut request, &mut target)?;
    request.extra.extend(target.forward(&mut body.rest)?);
    forward_headers(headers, &mut request, &mut target)?;
    Ok((request, target))
}

/// Without these, the provider would answer another question than the client asked.
fn refuse_vendor_state(body: &Fields) -> Result<()> {
    if body.peek::<Fields>("thread")?.is_some_and(|thread| thread.has("previous_message_id")) {
        return Err(unsupported("`thread` continues a conversation that only Anthropic holds: send all of it"));
    }
    if body.has("compaction") {
        return Err(unsupported("`compaction` needs a provider of Anthropic's API"));
    }
    Ok(())
}

fn output_config(mut config: Fields, body: &mut Fields, request: &mut Request, target: &mut Target) -> Result<()> {
    request.reasoning_effort = config.take("effort")?;
    // `output_format` is the name that it had in beta.
    if let Some(mut format) = config.take::<Fields>("format")?.or(body.take("output_format")?) {
        let schema = required(format.take_json("schema")?, "output_config.format.schema")?;
        let schema = Schema { name: "response".into(), description: None, schema, strict: Some(true) };
        request.response_format = Some(ResponseFormat::JsonSchema(schema));
        format.skip(&["type"]);
        target.discard("output_config.format.", &format);
    }
    target.discard("output_config.", &config);
    Ok(())
}

/// Gives every provider the gist. One of this wire gets the setting itself too, since it says more.
fn thinking(body: &mut Fields, request: &mut Request, target: &mut Target) -> Result<()> {
    let Some(mut thinking) = body.peek::<Fields>("thinking")? else { return Ok(()) };
    match &*thinking.need::<Text>("type")? {
        "enabled" => request.reasoning_budget = Some(thinking.need("budget_tokens")?),
        _ if target.is_native() => {}
        "disabled" => {
            if request.reasoning_effort.replace("none".into()).is_some() {
                target.ignore("output_config.effort", "`thinking` is disabled");
            }
        }
        "adaptive" if request.reasoning_effort.is_some() => {}
        // Claude is served there too, and thinks only when it is asked to.
        "adaptive" if target.profile.kind == "bedrock" => {
            request.extra.insert(format!("{}/thinking", target.profile.provider_type), keep(&"adaptive")?);
        }
        "adaptive" => target.ignore("thinking", "with no `output_config.effort`, the model's own default applies"),
        _ => return Ok(()),
    }
    if !target.is_native() {
        // The client gets whatever reasoning the provider shows.
        if thinking.peek::<Text>("display")?.as_deref() == Some("summarized") {
            thinking.skip(&["display"]);
        }
        body.skip(&["thinking"]);
        target.discard("thinking.", &thinking);
    }
    Ok(())
}

fn forward_headers(headers: Headers, request: &mut Request, target: &mut Target) -> Result<()> {
    if !target.is_native() {
        if headers.beta.is_some_and(|beta| !beta.is_empty()) {
            target.ignore("anthropic-beta", "the provider speaks another protocol");
        }
        return Ok(());
    }
    for (name, value) in [("version", headers.version), ("beta", headers.beta)] {
        if let Some(value) = value {
            request.extra.insert(format!("{}/{name}", target.profile.provider_type), keep(&value)?);
        }
    }
    Ok(())
}
