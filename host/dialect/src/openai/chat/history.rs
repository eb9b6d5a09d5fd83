//! The messages of a request.

use tolmach_core::{Body, Message, Part, Result, Role, ToolCall};

use super::{
    content::{Piece, part},
    signed::Seals,
};
use crate::{
    billing, cache,
    call::Target,
    read::{Fields, Text, TextOr, invalid, object, required, tool_result, within},
    seal,
};

object! {
    pub struct Turn<'a> {
        role: Text<'a>,
        content: TextOr<Vec<Piece<'a>>>,
        tool_calls: Vec<Call<'a>>,
        tool_call_id: Text<'a>,
    }
}

object! {
    pub struct Call<'a> {
        id: Text<'a>,
        function: Invocation<'a>,
        custom: Invocation<'a>,
    }
}

object! {
    pub struct Invocation<'a> {
        name: String,
        arguments: String,
        input: String,
    }
}

pub fn messages(turns: Vec<Turn>, target: &mut Target) -> Result<Vec<Message>> {
    let mut history = History { messages: Vec::with_capacity(turns.len()), seals: Seals::default(), target };
    for (number, turn) in turns.into_iter().enumerate() {
        history.push(turn).map_err(|error| within("messages", number, error))?;
    }
    Ok(history.messages)
}

struct History<'a> {
    messages: Vec<Message>,
    seals: Seals,
    target: &'a mut Target,
}

impl History<'_> {
    fn push(&mut self, mut turn: Turn) -> Result<()> {
        let content = turn.content.take().map(|content| content.into_parts(|piece| part(piece, self.target)));
        let content = content.transpose()?;
        let mut message = match &*required(turn.role.take(), "role")? {
            "system" | "developer" => {
                let mut parts = required(content, "content")?;
                billing::remove_line(&mut parts);
                Message::new(Role::System, parts)
            }
            "user" => Message::new(Role::User, required(content, "content")?),
            "assistant" => Message::new(Role::Assistant, self.assistant(&mut turn, content.unwrap_or_default())?),
            "tool" => {
                let call_id = seal::bare_id(&required(turn.tool_call_id.take(), "tool_call_id")?).into();
                let name = turn.rest.take("name")?.unwrap_or_default();
                Message::user(tool_result(call_id, name, false, content.unwrap_or_default())?)
            }
            other => return Err(invalid(format_args!("`{other}` is not a role: use system, user, assistant or tool"))),
        };
        cache::mark_end(&mut message.parts, cache::take_mark(&mut turn.rest, self.target)?);
        self.discard_rest(&turn);
        match self.messages.last_mut() {
            Some(results) if has_results(results) && has_results(&message) => results.parts.extend(message.parts),
            _ if message.role == Role::System && message.parts.is_empty() => {}
            _ => self.messages.push(message),
        }
        Ok(())
    }

    fn discard_rest(&mut self, turn: &Turn) {
        if turn.tool_calls.as_ref().is_some_and(|calls| !calls.is_empty()) {
            self.target.ignore("messages[].tool_calls", "only the assistant makes calls");
        }
        if turn.tool_call_id.is_some() {
            self.target.ignore("messages[].tool_call_id", "only a tool's message answers a call");
        }
        self.target.discard("messages[].", &turn.rest);
    }

    fn assistant(&mut self, turn: &mut Turn, mut content: Vec<Part>) -> Result<Vec<Part>> {
        if turn.tool_calls.is_none() && turn.rest.unread().next().is_none() {
            return Ok(content);
        }
        let fields = &mut turn.rest;
        // Clients send back the whole message that they got, with what their SDK added.
        fields.skip(&["annotations", "parsed"]);
        content.extend(fields.take::<String>("refusal")?.map(Part::from));
        for mut image in fields.take::<Vec<Piece>>("images")?.into_iter().flatten() {
            image.rest.skip(&["index"]);
            content.push(part(image, self.target)?);
        }
        let reasoning = fields.take::<String>("reasoning_content")?.or(fields.take("reasoning")?);

        let mut details = Vec::new();
        for detail in fields.take::<Vec<Fields>>("reasoning_details")?.iter().flatten() {
            let data = detail.peek::<Text>("data")?.or(detail.peek("signature")?);
            let data = data.as_deref().unwrap_or_default();
            self.target.check_signature(data, "reasoning_details");
            details.extend(seal::open(data));
        }
        let calls = turn.tool_calls.take().into_iter().flatten().map(|call| self.call(call));
        let calls = calls.collect::<Result<_>>()?;
        if content.iter().all(seal::is_blank) && !details.is_empty() {
            // The client has made one message of the answer's text, and another of the rest.
            content.extend(self.messages.pop_if(|last| is_unsigned_text(last)).into_iter().flat_map(|last| last.parts));
        }
        Ok(self.seals.rebuild(details, reasoning, content, calls))
    }

    /// The call's id keeps its seal.
    fn call(&mut self, mut call: Call) -> Result<Part> {
        let id = required(call.id, "tool_calls[].id")?.0.into_owned();
        let mut function = required(call.function.or(call.custom), "tool_calls[].function")?;
        let name = required(function.name, "tool_calls[].function.name")?;
        let arguments = function.arguments.or(function.input).unwrap_or_default();
        let inner_mark = cache::take_mark(&mut function.rest, self.target)?;
        let cache = cache::take_mark(&mut call.rest, self.target)?.or(inner_mark);
        // OpenAI's SDKs add it to what they got.
        function.rest.skip(&["parsed_arguments"]);
        self.target.discard("messages[].tool_calls[].function.", &function.rest);
        call.rest.skip(&["type", "index"]);
        self.target.discard("messages[].tool_calls[].", &call.rest);
        Ok(Part { cache, ..ToolCall { id, name, arguments }.into() })
    }
}

fn has_results(message: &Message) -> bool {
    message.parts.first().is_some_and(|part| matches!(part.body, Body::ToolResult(_)))
}

fn is_unsigned_text(message: &Message) -> bool {
    let is_unsigned = |part: &Part| part.replay.is_none() && matches!(part.body, Body::Text(_));
    message.role == Role::Assistant && message.parts.iter().all(is_unsigned)
}
