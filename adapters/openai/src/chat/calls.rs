//! Tool calls, from fragments.
//!
//! OpenAI keys fragments by `index`. Other servers leave it out, give every call index 0, repeat the id or the name,
//! send empty ones, or make up an id for each fragment.

use std::{collections::BTreeMap, mem};

use tolmach_sdk::{
    BlockKind, CallIds, Error, Events, Result,
    json::{self, Str},
};

use super::{
    replay::{self, CallReplay},
    wire::Call,
};
use crate::options::IdRule;

#[derive(Default)]
pub struct Calls {
    rule: IdRule,
    /// A call's place here is its block's key.
    calls: Vec<CallState>,
    by_index: BTreeMap<i64, usize>,
    by_id: BTreeMap<String, usize>,
}

#[derive(Default)]
struct CallState {
    id: String,
    named: bool,
    /// Arguments that came before the name, without which no block can start.
    early: String,
    /// The arguments so far end with a closing brace.
    closed: bool,
    replay: CallReplay,
}

impl Calls {
    pub fn new(rule: IdRule) -> Self {
        Self { rule, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.calls.is_empty()
    }

    /// Takes a fragment, or a call that is `whole`.
    pub fn add(&mut self, call: Call, whole: bool, out: &mut Events) -> Result<()> {
        let custom = call.function.is_none() && call.custom.is_some();
        let function = call.function.or(call.custom).unwrap_or_default();
        let id = call.id.unwrap_or_default();
        let name = function.name.unwrap_or_default();
        let arguments = match function.arguments.map(|raw| raw.get()) {
            Some(text) if text.starts_with('"') => json::parse(text)?,
            other => Str(other.unwrap_or_default().into()),
        };
        let place = match self.continued(call.index, &id, &name, &arguments).filter(|_| !whole) {
            Some(place) => place,
            None if id.is_empty() && name.is_empty() && arguments.is_empty() => return Ok(()),
            None => {
                self.calls.push(CallState::default());
                self.by_index.extend(call.index.map(|index| (index, self.calls.len() - 1)));
                self.calls.len() - 1
            }
        };
        let state = &mut self.calls[place];
        let key = place as u32;
        // An id that an earlier call has is left for the host to replace.
        if !state.named && state.id.is_empty() && !id.is_empty() && self.by_id.insert(id.to_string(), place).is_none() {
            state.id = id.into();
        }
        let opens = !state.named && !name.is_empty();
        if opens {
            state.named = true;
            out.open(key, BlockKind::tool_call(Some(&state.id), &name));
            out.append(key, &mem::take(&mut state.early))?;
        }
        state.closed = arguments.trim_end().bytes().last().map_or(state.closed, |last| last == b'}');
        state.replay.custom |= custom;
        state.replay.extra_content = call.extra_content.map(ToOwned::to_owned).or(state.replay.extra_content.take());
        if !state.named {
            state.early.push_str(&arguments);
            return Ok(());
        }
        let odd_id = !state.id.is_empty() && !CallIds::from(self.rule).accepts(&state.id);
        if (opens || call.extra_content.is_some()) && (odd_id || custom || state.replay.extra_content.is_some()) {
            out.ending(key)?.replay = replay::write(&state.replay);
        }
        out.append(key, &arguments)
    }

    /// Fails if a call never got its name.
    pub fn check(&self) -> Result<()> {
        let named = self.calls.iter().all(|call| call.named);
        if named { Ok(()) } else { Err(Error::bad_response("the vendor sent a tool call with no name")) }
    }

    /// The call that a fragment belongs to, unless it starts one.
    fn continued(&self, index: Option<i64>, id: &str, name: &str, arguments: &str) -> Option<usize> {
        let with_id = self.by_id.get(id).copied();
        let place = match index {
            Some(index) => *self.by_index.get(&index)?,
            None => with_id.or(self.calls.len().checked_sub(1))?,
        };
        let state = &self.calls[place];
        let other_id = !id.is_empty() && with_id != Some(place);
        let other_object =
            state.closed && (arguments.starts_with('{') || (arguments.is_empty() && id.is_empty() && index.is_none()));
        let starts = state.named && !name.is_empty() && (other_id || other_object);
        (!starts).then_some(place)
    }
}
