//! The contents of a request.

use tolmach_core::{Body, Message, Part, Result, Role};

use super::{
    pairing, part,
    proto::{List, Proto},
    signature::{self, Seals},
};
use crate::{
    call::Target,
    read::{Fields, Text, invalid, object, within},
};

object! {
    pub struct Content<'a> {
        role: Text<'a>,
        parts: List<Fields<'a>>,
    }
}

pub fn messages(system: Option<Content>, contents: Vec<Content>, target: &mut Target) -> Result<Vec<Message>> {
    let mut messages = Vec::with_capacity(contents.len() + 1);
    if let Some(system) = system {
        let mut message = Message::new(Role::System, Vec::<Part>::new());
        append(&mut message, &mut Seals::default(), system, target)?;
        messages.push(message);
    }
    let mut seals = Seals::default();
    for (number, content) in contents.into_iter().enumerate() {
        push(&mut messages, &mut seals, content, target).map_err(|error| within("contents", number, error))?;
    }
    end_turn(&mut messages, &mut seals);
    messages.retain(|message| !message.parts.is_empty());
    if messages.iter().all(|message| message.role == Role::System) {
        return Err(invalid("`contents` has no part that holds anything"));
    }
    pairing::pair(&mut messages)?;
    Ok(messages)
}

/// The SDKs keep each chunk of a stream as a content, so a run of the model's contents is one turn.
fn push(messages: &mut Vec<Message>, seals: &mut Seals, content: Content, target: &mut Target) -> Result<()> {
    let role = role(content.role.as_deref().unwrap_or_default())?;
    if let Some(turn) = messages.last_mut().filter(|last| role == Role::Assistant && last.role == role) {
        return append(turn, seals, content, target);
    }
    end_turn(messages, seals);
    let mut turn = Message::new(role, Vec::<Part>::new());
    append(&mut turn, seals, content, target)?;
    messages.push(turn);
    Ok(())
}

fn end_turn(messages: &mut [Message], seals: &mut Seals) {
    let seals = std::mem::take(seals);
    if let Some(turn) = messages.last_mut().filter(|last| last.role == Role::Assistant) {
        seals.restore(&mut turn.parts);
    }
}

fn role(name: &str) -> Result<Role> {
    let is = |known: &str| name.eq_ignore_ascii_case(known);
    if is("model") {
        Ok(Role::Assistant)
    } else if ["user", "", "function", "tool"].into_iter().any(is) {
        Ok(Role::User)
    } else {
        Err(invalid("`role` must be `user` or `model`"))
    }
}

fn append(turn: &mut Message, seals: &mut Seals, content: Content, target: &mut Target) -> Result<()> {
    target.discard("contents[].", &content.rest);
    for mut fields in content.parts.into_iter().flat_map(|parts| parts.0) {
        if let Some(given) = fields.field::<Text>("thoughtSignature")? {
            match signature::open(&given) {
                Some(marks) => seals.add(marks),
                None if signature::is_placeholder(&given) => {}
                None => target.warn("dropped-history", "a `thoughtSignature` of Google's was left out".into()),
            }
        }
        let Some(body) = part::read(fields, target)? else { continue };
        match (turn.parts.last_mut().map(|last| &mut last.body), body) {
            // The pieces of a stream.
            (Some(Body::Text(so_far)), Body::Text(more)) | (Some(Body::Reasoning(so_far)), Body::Reasoning(more))
                if turn.role == Role::Assistant =>
            {
                so_far.push_str(&more);
            }
            (_, body) => turn.parts.push(body.into()),
        }
    }
    Ok(())
}
