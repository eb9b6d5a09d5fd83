//! The messages of a request.

use tolmach_core::{Body, Media, Message, Part, Result, Role, ToolCall};

use super::signed;
use crate::{
    call::Target,
    openai::settings,
    read::{
        CacheControl, Fields, Text, TextOr, cache_hint, invalid, media, object, required, tool_result, unsupported,
        within,
    },
    seal::{self, Mark},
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
    pub struct Piece<'a> {
        r#type: Text<'a>,
        text: String,
        cache_control: CacheControl<'a>,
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
    let mut messages: Vec<Message> = Vec::with_capacity(turns.len());
    let mut after_tool = false;
    for (number, turn) in turns.into_iter().enumerate() {
        let from_tool = turn.role.as_deref() == Some("tool");
        let message = message(turn, target).map_err(|error| within("messages", number, error))?;
        match messages.last_mut() {
            Some(results) if from_tool && after_tool => results.parts.extend(message.parts),
            _ => messages.push(message),
        }
        after_tool = from_tool;
    }
    Ok(messages)
}

fn message(mut turn: Turn, target: &mut Target) -> Result<Message> {
    let content = turn.content.take().map(|content| content.into_parts(|piece| part(piece, target)));
    let content = content.transpose()?;
    let (role, parts) = match &*required(turn.role.take(), "role")? {
        "system" | "developer" => (Role::System, required(content, "content")?),
        "user" => (Role::User, required(content, "content")?),
        "assistant" => (Role::Assistant, assistant(&mut turn, content.unwrap_or_default(), target)?),
        "tool" => {
            let call_id = seal::bare_id(&required(turn.tool_call_id, "tool_call_id")?).into();
            let name = turn.rest.take("name")?.unwrap_or_default();
            target.discard("messages[].", &turn.rest);
            return Ok(Message::user(tool_result(call_id, name, false, content.unwrap_or_default())?));
        }
        other => return Err(invalid(format_args!("`{other}` is not a role: use system, user, assistant or tool"))),
    };
    Ok(Message { role, parts, extra: target.forward("messages[].", &turn.rest)? })
}

fn assistant(turn: &mut Turn, mut content: Vec<Part>, target: &mut Target) -> Result<Vec<Part>> {
    if turn.tool_calls.is_none() && turn.rest.unread().next().is_none() {
        return Ok(content);
    }
    let fields = &mut turn.rest;
    // Clients send back the whole message that they got, with what their SDK added.
    fields.skip(&["annotations", "parsed"]);
    content.extend(fields.take::<String>("refusal")?.map(Part::from));
    for mut image in fields.take::<Vec<Piece>>("images")?.into_iter().flatten() {
        image.rest.skip(&["index"]);
        content.push(part(image, target)?);
    }
    let reasoning = fields.take::<String>("reasoning_content")?.or(fields.take("reasoning")?);

    let mut marks = Vec::new();
    for detail in fields.take::<Vec<Fields>>("reasoning_details")?.iter().flatten() {
        marks.extend(detail.peek::<Text>("data")?.iter().flat_map(|data| seal::open(data)));
    }
    let from_ids = marks.is_empty();
    let mut calls = Vec::new();
    for mut call in turn.tool_calls.take().into_iter().flatten() {
        let id = required(call.id, "tool_calls[].id")?;
        let function = required(call.function.or(call.custom), "tool_calls[].function")?;
        if from_ids {
            let sealed = seal::from_id(&id);
            let plain = sealed.is_empty().then(|| Mark::Call(seal::bare_id(&id).to_owned().into(), None));
            marks.extend(sealed.into_iter().chain(plain));
        }
        let name = required(function.name, "tool_calls[].function.name")?;
        let arguments = function.arguments.or(function.input).unwrap_or_default();
        let body = ToolCall { id: seal::bare_id(&id).into(), name, arguments };
        call.rest.skip(&["type", "index"]);
        calls.push(Part { extra: target.forward("messages[].tool_calls[].", &call.rest)?, ..body.into() });
    }
    Ok(signed::rebuild(marks, reasoning, content, calls))
}

fn part(mut piece: Piece, target: &mut Target) -> Result<Part> {
    let fields = &mut piece.rest;
    let body = match &*required(piece.r#type, "content[].type")? {
        "text" => required(piece.text, "text")?.into(),
        "refusal" => fields.need::<String>("refusal")?.into(),
        "image_url" => match fields.need("image_url")? {
            TextOr::Text(url) => media::from_url(&url, "image/*")?.into(),
            TextOr::Other(mut image) => {
                let media = settings::image(&mut image, "url", target)?;
                Media { extra: target.forward("image_url.", &image)?, ..media }.into()
            }
        },
        "input_audio" => {
            let mut audio: Fields = fields.need("input_audio")?;
            let Some(media_type) = media::audio_type(&audio.need::<Text>("format")?) else {
                return Err(invalid("`input_audio.format` must be such as `wav` or `mp3`"));
            };
            media::from_base64(media_type, &audio.need::<Text>("data")?)?.into()
        }
        "file" => {
            let mut file = fields.need("file")?;
            let media = settings::file(&mut file, target)?;
            target.discard("file.", &file);
            Body::from(media)
        }
        other => return Err(unsupported(format_args!("content of type `{other}` is not supported"))),
    };
    let extra = target.forward("messages[].content[].", fields)?;
    Ok(Part { cache: cache_hint(piece.cache_control)?, extra, ..body.into() })
}
