//! The items of a request's `input`.

use tolmach_core::{Body, Media, Message, Part, Result, Role, ToolCall};

use super::{stateless, tools};
use crate::{
    call::Target,
    openai::settings,
    read::{Fields, Text, TextOr, invalid, non_empty, tool_result, unsupported, within},
    seal,
};

pub fn messages(instructions: Option<String>, input: TextOr<Vec<Fields>>, target: &mut Target) -> Result<Vec<Message>> {
    let mut messages = Vec::from_iter(instructions.filter(|text| !text.is_empty()).map(Message::system));
    match input {
        TextOr::Text(text) => messages.push(Message::user(text)),
        TextOr::Other(items) => {
            for (number, item) in items.into_iter().enumerate() {
                push(&mut messages, item, target).map_err(|error| within("input", number, error))?;
            }
        }
    }
    for message in messages.iter_mut().filter(|message| message.role == Role::Assistant) {
        message.parts.retain(|part| !seal::is_blank(part));
    }
    messages.retain(|message| !message.parts.is_empty());
    non_empty(messages, "input")
}

fn push(messages: &mut Vec<Message>, mut item: Fields, target: &mut Target) -> Result<()> {
    // These only matter to a server that stores items, or were added by an SDK.
    item.skip(&["id", "status", "parsed_arguments"]);
    let kind = item.take::<Text>("type")?;
    let (role, part) = match kind.as_deref().unwrap_or("message") {
        "message" => return message(messages, item, target),
        "reasoning" => return reasoning(turn(messages, Role::Assistant), item),
        "item_reference" => return Err(stateless("item_reference")),
        "function_call" => {
            let arguments = item.need("arguments")?;
            (Role::Assistant, call(&mut item, arguments, target)?)
        }
        "custom_tool_call" if !target.is_native() => {
            let arguments = tools::wrap(&item.need::<Text>("input")?);
            (Role::Assistant, call(&mut item, arguments, target)?)
        }
        "function_call_output" => (Role::User, result(&mut item, target)?),
        "custom_tool_call_output" if !target.is_native() => (Role::User, result(&mut item, target)?),
        other => {
            let role =
                if other.ends_with("_output") || other.ends_with("_response") { Role::User } else { Role::Assistant };
            turn(messages, role).push(Body::Custom(target.custom("item", item.whole_json()?)).into());
            return Ok(());
        }
    };
    turn(messages, role).push(Part { extra: target.forward("input[].", &item)?, ..part });
    Ok(())
}

/// The parts of the last message if it has this role, or else of a new one: one turn is many items.
fn turn(messages: &mut Vec<Message>, role: Role) -> &mut Vec<Part> {
    if messages.last().is_none_or(|last| last.role != role) {
        messages.push(Message::new(role, Vec::<Part>::new()));
    }
    let last = messages.len() - 1;
    &mut messages[last].parts
}

fn message(messages: &mut Vec<Message>, mut item: Fields, target: &mut Target) -> Result<()> {
    let role = match &*item.need::<Text>("role")? {
        "system" | "developer" => Role::System,
        "user" => Role::User,
        "assistant" => Role::Assistant,
        other => return Err(invalid(format_args!("`{other}` is not a role: use developer, user or assistant"))),
    };
    let mut parts = content(item.need("content")?, target)?;
    let extra = target.forward("input[].", &item)?;
    if role != Role::Assistant {
        messages.push(Message { role, parts, extra });
        return Ok(());
    }
    // Each of the model's texts is an item of its own.
    if let Some(first) = parts.first_mut() {
        first.extra.extend(extra);
    }
    turn(messages, role).extend(parts);
    Ok(())
}

fn reasoning(parts: &mut Vec<Part>, mut item: Fields) -> Result<()> {
    let mut texts = Vec::new();
    for name in ["summary", "content"] {
        for mut piece in item.take::<Vec<Fields>>(name)?.into_iter().flatten() {
            texts.push(piece.need::<String>("text")?);
        }
    }
    let signature = item.take::<Text>("encrypted_content")?;
    seal::restore(parts, texts.join("\n\n"), signature.as_deref().unwrap_or_default());
    Ok(())
}

fn call(item: &mut Fields, arguments: String, target: &Target) -> Result<Part> {
    let namespace = if target.is_native() { None } else { item.take::<Text>("namespace")? };
    let name = tools::flat_name(namespace.as_deref(), item.need("name")?);
    Ok(ToolCall { id: item.need("call_id")?, name, arguments }.into())
}

fn result(item: &mut Fields, target: &mut Target) -> Result<Part> {
    item.skip(&["name", "namespace"]);
    tool_result(item.need("call_id")?, String::new(), false, content(item.need("output")?, target)?)
}

fn content(content: TextOr<Vec<Fields>>, target: &mut Target) -> Result<Vec<Part>> {
    const PLACE: &str = "input[].content[].";
    content.into_parts(|mut piece| {
        piece.skip(&["annotations", "logprobs", "parsed"]);
        let media = match &*piece.need::<Text>("type")? {
            "input_image" => settings::image(&mut piece, "image_url", target)?,
            "input_file" => settings::file(&mut piece, target)?,
            kind @ ("input_text" | "output_text" | "text" | "refusal") => {
                let text: String = piece.need(if kind == "refusal" { kind } else { "text" })?;
                return Ok(Part { extra: target.forward(PLACE, &piece)?, ..text.into() });
            }
            other => return Err(unsupported(format_args!("content of type `{other}` is not supported"))),
        };
        Ok(Media { extra: target.forward(PLACE, &piece)?, ..media }.into())
    })
}
