//! The items of a request's `input`.

mod calls;
mod content;
mod settings;
mod vendor;

use std::{borrow::Cow, mem};

pub use content::{cache_mark, mark_last};
use tolmach_core::{Message, Part, Request, Result, Role};

use super::{ItemStore, OWN, References, tools::Toolbox};
use crate::{
    call::Target,
    read::{self, Fields, Text, TextOr, invalid, keep, non_empty, within},
    seal::{self, LooseSeals},
    write::record,
};

/// A request as its items build it up. Beside messages, they can hold tools and settings.
pub struct Conversation<'a> {
    pub request: Request,
    pub toolbox: Toolbox,
    /// Whether the client asks for a compaction and not for an answer.
    pub compacts: bool,
    target: &'a mut Target,
    references: References<'a>,
    seals: LooseSeals,
}

/// An item's `type`, which messages and references may leave out.
pub fn kind<'a>(item: &Fields<'a>) -> Result<Cow<'a, str>> {
    let implied =
        || if item.has("id") && !item.has("role") && !item.has("content") { "item_reference" } else { "message" };
    Ok(item.peek::<Text>("type")?.map_or_else(|| implied().into(), |kind| kind.0))
}

impl<'a> Conversation<'a> {
    pub fn new(target: &'a mut Target, store: Option<&'a ItemStore>) -> Self {
        Self {
            request: Request::default(),
            toolbox: Toolbox::default(),
            compacts: false,
            target,
            references: References::new(store),
            seals: LooseSeals::default(),
        }
    }

    pub fn read(&mut self, instructions: Option<String>, input: TextOr<Vec<Fields>>) -> Result<()> {
        self.request.messages.extend(instructions.filter(|text| !text.is_empty()).map(Message::system));
        match input {
            TextOr::Text(text) => self.request.messages.push(Message::user(text)),
            TextOr::Other(items) => {
                let count = items.len();
                for (number, item) in items.into_iter().enumerate() {
                    self.push(item, number + 1 == count).map_err(|error| within("input", number, error))?;
                }
            }
        }
        let mut messages = mem::take(&mut self.request.messages);
        mem::take(&mut self.seals).attach(&mut messages, self.target);
        for message in messages.iter_mut().filter(|message| message.role == Role::Assistant) {
            message.parts.retain(|part| !seal::is_blank(part));
        }
        messages.retain(|message| !message.parts.is_empty());
        self.request.messages = non_empty(messages, "input")?;
        Ok(())
    }

    /// Adds tools, and gives the names by which the model knows them.
    pub fn declare(&mut self, definitions: Vec<Fields>) -> Result<Vec<String>> {
        self.toolbox.declare(definitions, self.target)
    }

    fn push(&mut self, mut item: Fields, is_last: bool) -> Result<()> {
        let kind = kind(&item)?;
        if let Some(whole) = self.references.expand(&item, &kind)? {
            return self.push(read::body(whole.get().as_bytes())?, is_last);
        }
        // These only matter to a server that stores items, or were added by an SDK.
        item.skip(&["type", "id", "status", "parsed_arguments"]);
        match &*kind {
            "message" => self.message(&mut item)?,
            "reasoning" => self.reasoning(&mut item)?,
            "additional_tools" => {
                item.skip(&["role"]);
                self.declare(item.need("tools")?)?;
            }
            "configuration_update" => self.update(&mut item)?,
            "current_time_reminder" => {
                let time: Text = item.need("current_time")?;
                self.request.messages.push(Message::system(format!("The time is {}.", &*time)));
            }
            "compaction_trigger" if is_last => self.compacts = true,
            "compaction_trigger" => return Err(invalid("`compaction_trigger` must be the last item")),
            "agent_message" if !content::has_ciphertext(&item)? => {
                // Its text names both agents.
                item.skip(&["author", "recipient"]);
                let parts = content::parts(item.need("content")?, self.target)?;
                self.request.messages.push(Message::new(Role::User, parts));
            }
            "image_generation_call" if item.peek::<Text>("id")?.is_some_and(|id| id.contains(OWN)) => {
                let picture = content::picture(&mut item)?;
                self.turn(Role::Assistant).push(picture);
            }
            other => {
                if !self.call_or_result(other, &mut item)? {
                    return self.vendor_item(other, &item, is_last);
                }
            }
        }
        self.target.discard("input[].", &item);
        Ok(())
    }

    /// The parts of the last message if it has this role, or else of a new one: one turn is many items.
    fn turn(&mut self, role: Role) -> &mut Vec<Part> {
        let messages = &mut self.request.messages;
        if messages.last().is_none_or(|last| last.role != role) {
            messages.push(Message::new(role, Vec::<Part>::new()));
        }
        let last = messages.len() - 1;
        &mut messages[last].parts
    }

    fn message(&mut self, item: &mut Fields) -> Result<()> {
        let role = match &*item.need::<Text>("role")? {
            "system" | "developer" => Role::System,
            "user" => Role::User,
            "assistant" => Role::Assistant,
            other => return Err(invalid(format_args!("`{other}` is not a role: use developer, user or assistant"))),
        };
        let mut parts = content::parts(item.need("content")?, self.target)?;
        mark_last(&mut parts, item)?;
        if role != Role::Assistant {
            self.request.messages.push(Message::new(role, parts));
            return Ok(());
        }
        // No other wire has phases. The adapter writes each text as an item of its own.
        if self.target.is_native()
            && let Some(phase) = item.take::<Text>("phase")?
        {
            read::check_name_length(&phase, "phase")?;
            let fields = keep(&record! { "phase": &*phase })?;
            for part in &mut parts {
                part.extra.insert(self.target.profile.provider_type.clone(), fields.clone());
            }
        }
        self.turn(role).extend(parts);
        Ok(())
    }

    fn reasoning(&mut self, item: &mut Fields) -> Result<()> {
        let mut texts = Vec::new();
        for name in ["summary", "content"] {
            for mut piece in item.take::<Vec<Fields>>(name)?.into_iter().flatten() {
                texts.push(piece.need::<String>("text")?);
            }
        }
        let signature = item.take::<Text>("encrypted_content")?;
        let signature = signature.as_deref().unwrap_or_default();
        self.target.check_signature(signature, "encrypted_content");
        let mut parts = mem::take(self.turn(Role::Assistant));
        let number = self.request.messages.len() - 1;
        self.seals.read(texts.join("\n\n"), signature, number, &mut parts);
        self.request.messages[number].parts = parts;
        Ok(())
    }
}
