//! The messages of a request.

use tolmach_core::{Body, Message, Part, Request, Result, Role, ToolCall};

use super::{call_id, content, tools::Tools};
use crate::{
    billing, cache,
    call::Target,
    read::{Fields, Text, TextOr, object, required, tool_result, within},
    seal::LooseSeals,
};

type Content<'a> = TextOr<Vec<Fields<'a>>>;

object! {
    pub struct Turn<'a> {
        role: Role,
        content: Content<'a>,
        output_config: Fields<'a>,
    }
}

pub struct History<'a> {
    messages: Vec<Message>,
    seals: LooseSeals,
    /// Messages can add to them.
    tools: &'a mut Tools,
    target: &'a mut Target,
}

impl<'a> History<'a> {
    pub fn new(tools: &'a mut Tools, target: &'a mut Target) -> Self {
        Self { messages: Vec::new(), seals: LooseSeals::default(), tools, target }
    }

    /// Fills in a request's messages and prefill, and the effort if a message changes it.
    pub fn read(mut self, system: Option<Content>, turns: Vec<Turn>, request: &mut Request) -> Result<()> {
        self.messages.reserve(turns.len() + 1);
        let may_end_in_prefill = turns.last().is_some_and(is_plain_answer);
        if let Some(system) = system {
            let mut parts = self.parts(system)?;
            billing::remove_line(&mut parts);
            self.messages.push(Message::new(Role::System, parts));
        }
        for (number, turn) in turns.into_iter().enumerate() {
            self.turn(turn, request).map_err(|error| within("messages", number, error))?;
        }
        let mut messages = self.messages;
        self.seals.attach(&mut messages, self.target);
        for message in &mut messages {
            cache::remove_blanks(&mut message.parts);
        }
        messages.retain(|message| message.role == Role::User || !message.parts.is_empty());
        let is_prefill = |last: &mut Message| may_end_in_prefill && is_assistants_text(last);
        request.prefill = messages.pop_if(is_prefill).map(|last| last.text());
        request.messages = messages;
        Ok(())
    }

    fn turn(&mut self, mut turn: Turn, request: &mut Request) -> Result<()> {
        let role = required(turn.role, "role")?;
        let mut parts = match turn.content {
            None if turn.output_config.is_some() => Vec::new(),
            content => self.parts(required(content, "content")?)?,
        };
        if role == Role::System {
            billing::remove_line(&mut parts);
        }
        if let Some(mut config) = turn.output_config {
            request.reasoning_effort = config.take("effort")?.or(request.reasoning_effort.take());
            self.target.discard("messages[].output_config.", &config);
        }
        if turn.rest.take::<Text>("clear_at")?.is_some_and(|when| &*when != "never") {
            self.target.ignore("messages[].clear_at", "the message stays, so that the prompt's start doesn't change");
        }
        cache::mark_end(&mut parts, cache::take_mark(&mut turn.rest, self.target)?);
        self.target.discard("messages[].", &turn.rest);
        self.messages.push(Message::new(role, parts));
        Ok(())
    }

    fn parts(&mut self, content: Content) -> Result<Vec<Part>> {
        let mut parts = Vec::new();
        match content {
            TextOr::Text(text) => parts.push(text.into()),
            TextOr::Other(blocks) => blocks.into_iter().try_for_each(|block| self.block(block, &mut parts))?,
        }
        Ok(parts)
    }

    fn block(&mut self, mut block: Fields, parts: &mut Vec<Part>) -> Result<()> {
        match &*block.need::<Text>("type")? {
            "thinking" => {
                let signature = block.take::<Text>("signature")?;
                self.reasoning(block.need("thinking")?, signature.as_deref().unwrap_or_default(), parts);
            }
            "redacted_thinking" => self.reasoning(String::new(), &block.need::<Text>("data")?, parts),
            "tool_use" => parts.push(call(&mut block)?),
            "tool_result" => parts.push(result(&mut block, self.target)?),
            "tool_addition" => {
                let name = self.tools.add_later(block.need("tool")?, self.target)?;
                parts.extend(name.map(|name| content::tool_is_available(&name)));
            }
            "tool_removal" => {
                self.target.ignore("tool_removal", "the model is told of it, but the tool stays on offer");
                let name = block.need::<Fields>("tool")?.take::<Text>("name")?;
                parts.extend(name.map(|name| format!("The tool `{}` is no longer available.", &*name).into()));
            }
            _ => return content::push(block, parts, self.target),
        }
        content::finish(block, parts, self.target)
    }

    fn reasoning(&mut self, text: String, signature: &str, parts: &mut Vec<Part>) {
        self.target.check_signature(signature, "signature");
        self.seals.read(text, signature, self.messages.len(), parts);
    }
}

fn call(block: &mut Fields) -> Result<Part> {
    if let Some(caller) = block.peek::<Fields>("caller")?
        && caller.peek::<Text>("type")?.as_deref() == Some("direct")
    {
        block.skip(&["caller"]);
    }
    let arguments = required(block.take_json("input")?, "input")?.into();
    Ok(ToolCall { id: call_id::decode(block.need("id")?), name: block.need("name")?, arguments }.into())
}

fn result(block: &mut Fields, target: &mut Target) -> Result<Part> {
    let id = call_id::decode(block.need("tool_use_id")?);
    let is_error = block.take("is_error")?.unwrap_or(false);
    let output = block.take("content")?.map(|content| content::parts(content, target)).transpose()?;
    tool_result(id, String::new(), is_error, output.unwrap_or_default())
}

/// A last message of the assistant's is the start of the answer. One with more than plain text in it is a paused turn
/// that the client has sent back, even if this provider gets only its text.
fn is_plain_answer(turn: &Turn) -> bool {
    let is_plain = |block: &Fields| {
        block.peek::<Text>("type").is_ok_and(|kind| matches!(kind.as_deref(), Some("text" | "redacted_thinking")))
    };
    turn.role == Some(Role::Assistant)
        && !matches!(&turn.content, Some(TextOr::Other(blocks)) if !blocks.iter().all(is_plain))
}

fn is_assistants_text(message: &Message) -> bool {
    message.role == Role::Assistant && message.parts.iter().all(|part| matches!(part.body, Body::Text(_)))
}
