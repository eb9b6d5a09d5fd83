//! System messages that come after the conversation has begun.
//!
//! They never move to the top: that would change all that the vendor has cached, and all that its signatures cover.

use std::{collections::BTreeSet, mem};

use crate::{Body, Message, Part, Role, TextRequest};

/// Where a model takes a system message after the conversation has begun.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaterSystem {
    /// In any place.
    Anywhere,
    /// After a user's turn, and only if the assistant speaks next. It can't hold media.
    BeforeAnswer,
    /// In no place.
    Nowhere,
}

impl TextRequest {
    /// Leaves each later system message in its place: as it is where the model takes it, and else as the user's text in
    /// `<system>` tags. One that stands between a call and its result follows the result.
    ///
    /// Unless the model takes them anywhere, the leading system messages become one.
    pub fn place_system(&mut self, rule: LaterSystem) {
        let leading = self.leading_system();
        if self.messages[leading..].iter().any(is_system) {
            let later = after_results(self.messages.split_off(leading));
            self.append_placed(later, rule);
        }
        if leading > 1 && rule != LaterSystem::Anywhere {
            let others: Vec<_> = self.messages.drain(1..leading).collect();
            for mut other in others {
                self.messages[0].parts.append(&mut other.parts);
                self.messages[0].extra.append(&mut other.extra);
            }
        }
    }

    /// Removes the leading system messages and gives their parts.
    pub fn take_leading_system(&mut self) -> Vec<Part> {
        self.messages.drain(..self.leading_system()).flat_map(|message| message.parts).collect()
    }

    /// Gives the system prompt, for a vendor that takes it apart from the turns. Later system messages become the
    /// user's text, as in [`Self::place_system`].
    pub fn take_system(&mut self) -> Vec<Part> {
        self.place_system(LaterSystem::Nowhere);
        self.take_leading_system()
    }

    fn leading_system(&self) -> usize {
        self.messages.iter().take_while(|message| is_system(message)).count()
    }

    fn append_placed(&mut self, later: Vec<Message>, rule: LaterSystem) {
        let mut later = later.into_iter().peekable();
        while let Some(message) = later.next() {
            if !is_system(&message) {
                self.messages.push(message);
                continue;
            }
            let mut run = vec![message];
            run.extend(std::iter::from_fn(|| later.next_if(is_system)));
            let follows_user = self.messages.last().is_some_and(is_user);
            let precedes_user = later.peek().is_some_and(is_user);
            let has_media = run.iter().flat_map(|message| &message.parts).any(|part| part.media().next().is_some());
            let stays = match rule {
                LaterSystem::Anywhere => true,
                LaterSystem::BeforeAnswer => follows_user && !precedes_user && !has_media,
                LaterSystem::Nowhere => false,
            };
            if stays {
                self.messages.append(&mut run);
                continue;
            }
            for message in run.into_iter().map(as_users).chain(later.next_if(is_user)) {
                self.join_users_turn(message);
            }
        }
    }

    /// Many chat templates refuse two messages of the user's in a row.
    fn join_users_turn(&mut self, mut message: Message) {
        match self.messages.last_mut() {
            Some(last) if is_user(last) && last.extra == message.extra => last.parts.append(&mut message.parts),
            _ => self.messages.push(message),
        }
    }
}

/// Moves each system message that stands between calls and their results to just after the last result.
fn after_results(messages: Vec<Message>) -> Vec<Message> {
    let mut placed = Vec::with_capacity(messages.len());
    let mut unanswered = BTreeSet::new();
    let mut waiting = Vec::new();
    for mut message in messages {
        match message.role {
            Role::System if !unanswered.is_empty() => {
                waiting.push(message);
                continue;
            }
            Role::System => {}
            Role::Assistant => {
                // The conversation has gone on, so no more results will come.
                if placed.last().is_some_and(is_user) {
                    unanswered.clear();
                    placed.append(&mut waiting);
                }
                unanswered.extend(message.parts.iter().filter_map(Part::tool_call).map(|call| call.id.clone()));
            }
            Role::User => {
                for result in message.parts.iter().filter_map(Part::tool_result) {
                    unanswered.remove(&result.call_id);
                }
                if unanswered.is_empty() && !waiting.is_empty() {
                    let (results, rest) =
                        mem::take(&mut message.parts).into_iter().partition(|part| part.tool_result().is_some());
                    placed.push(Message { role: Role::User, parts: results, extra: message.extra.clone() });
                    placed.append(&mut waiting);
                    message.parts = rest;
                    if message.parts.is_empty() {
                        continue;
                    }
                }
            }
        }
        placed.push(message);
    }
    placed.append(&mut waiting);
    placed
}

fn as_users(mut message: Message) -> Message {
    message.role = Role::User;
    for part in &mut message.parts {
        if let Body::Text(text) = &mut part.body
            && !text.is_empty()
        {
            *text = format!("<system>\n{text}\n</system>");
        }
    }
    message
}

fn is_system(message: &Message) -> bool {
    message.role == Role::System
}

fn is_user(message: &Message) -> bool {
    message.role == Role::User
}
