//! A request's body, which the three paths share.

use serde_json::value::RawValue;
use tolmach_core::{Request, Result};

use super::{
    ItemStore, WIRE,
    input::{self, Conversation},
    output::Output,
    stateless,
};
use crate::{
    Context,
    call::Target,
    openai::settings,
    read::{self, Fields, Text, TextOr, keep, object, required},
    sampling,
};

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

/// A request, and what its answer needs.
pub struct Read {
    pub request: Request,
    pub target: Target,
    pub session: Option<String>,
    pub output: Output,
}

pub fn read(body: &[u8], context: &Context, store: Option<&ItemStore>) -> Result<Read> {
    let mut body: Body = read::body(body)?;
    let fields = &mut body.rest;
    let stateful = ["previous_response_id", "conversation"].into_iter().find(|name| fields.has(name));
    if let Some(name) = stateful.or((body.background == Some(true)).then_some("background")) {
        return Err(stateless(name));
    }
    let mut target = Target::new(context, WIRE, body.model)?;
    if fields.has("prompt") && !target.is_native() {
        return Err(stateless("prompt"));
    }
    if body.store == Some(true) {
        target.ignore("store", "a response can't be fetched or continued by its id");
    }
    let mut sampling = sampling::read_with_logprobs(fields, &target)?;
    if includes_logprobs(fields)? {
        sampling.logprobs.get_or_insert(0);
    }
    settings::one_answer(fields)?;
    settings::include_usage(body.stream_options, &mut target)?;
    settings::cache_options(fields, &mut target)?;
    let session = settings::session(fields)?;
    let echoed = |name| fields.peek::<&RawValue>(name)?.map(keep).transpose();
    let mut output = Output {
        tools: echoed("tools")?,
        tool_choice: echoed("tool_choice")?,
        metadata: echoed("metadata")?,
        parallel_tool_calls: body.parallel_tool_calls.unwrap_or(true),
        store: store.filter(|_| body.store != Some(false)).cloned(),
        ..Output::default()
    };

    let mut conversation = Conversation::new(&mut target, store);
    conversation.configure(fields)?;
    conversation.declare(fields.take("tools")?.unwrap_or_default())?;
    conversation.read(body.instructions, required(body.input, "input")?)?;
    let Conversation { mut request, toolbox, compacts, .. } = conversation;
    if let Some(last) = request.messages.last_mut() {
        input::mark_last(&mut last.parts, fields)?;
    }
    output.compacts = compacts;
    output.names = toolbox.offer(fields.take("tool_choice")?, &mut request, &mut target)?;

    // Vendors refuse settings about tools when there are none.
    request.parallel_tool_calls = body.parallel_tool_calls.filter(|_| !request.tools.is_empty());
    request.max_output_tokens = body.max_output_tokens;
    request.temperature = body.temperature;
    request.top_p = body.top_p;
    request.set_sampling(sampling);
    request.stream = body.stream.unwrap_or(false);
    request.extra = target.forward(fields)?;
    Ok(Read { request, target, session, output })
}

/// Reads `include`, which stays unread if it asks for anything that translation can't give.
fn includes_logprobs(fields: &mut Fields) -> Result<bool> {
    const LOGPROBS: &str = "message.output_text.logprobs";
    let include = fields.peek::<Vec<Text>>("include")?.unwrap_or_default();
    // Encrypted reasoning is always included.
    if include.iter().all(|what| matches!(&**what, LOGPROBS | "reasoning.encrypted_content")) {
        fields.skip(&["include"]);
    }
    Ok(include.iter().any(|what| &**what == LOGPROBS))
}
