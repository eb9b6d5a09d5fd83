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

pub struct Calls {
    rule: CallIds,
    /// A call's place here is its block's key.
    calls: Vec<Known>,
    by_index: BTreeMap<i64, usize>,
    by_id: BTreeMap<String, usize>,
}

#[derive(Default)]
struct Known {
    id: String,
    named: bool,
    /// Arguments that came before the name, without which no block can start.
    early: String,
    /// The arguments so far end with a closing brace.
    closed: bool,
    replay: CallReplay,
}

impl Calls {
    pub fn new(rule: CallIds) -> Self {
        Self { rule, calls: Vec::new(), by_index: BTreeMap::new(), by_id: BTreeMap::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.calls.is_empty()
    }

    /// Takes a fragment, or a call that is `whole`.
    pub fn add(&mut self, call: Call, whole: bool, out: &mut Events) -> Result<()> {
        let custom = call.function.is_none() && call.custom.is_some();
        let function = call.function.or(call.custom).unwrap_or_default();
        let (id, name) = (call.id.unwrap_or_default(), function.name.unwrap_or_default());
        let arguments = match function.arguments.map(|raw| raw.get()) {
            Some(text) if text.starts_with('"') => json::parse(text)?,
            other => Str(other.unwrap_or_default().into()),
        };
        let place = match self.continued(call.index, &id, &name, &arguments).filter(|_| !whole) {
            Some(place) => place,
            None if id.is_empty() && name.is_empty() && arguments.is_empty() => return Ok(()),
            None => {
                self.calls.push(Known::default());
                self.by_index.extend(call.index.map(|index| (index, self.calls.len() - 1)));
                self.calls.len() - 1
            }
        };
        let (known, key) = (&mut self.calls[place], place as u32);
        // An id that an earlier call has is left for the host to replace.
        if !known.named && known.id.is_empty() && !id.is_empty() && self.by_id.insert(id.to_string(), place).is_none() {
            known.id = id.into();
        }
        let opens = !known.named && !name.is_empty();
        if opens {
            known.named = true;
            out.open(key, BlockKind::tool_call(Some(&known.id), &name));
            out.append(key, &mem::take(&mut known.early))?;
        }
        known.closed = arguments.trim_end().bytes().last().map_or(known.closed, |last| last == b'}');
        known.replay.custom |= custom;
        known.replay.extra_content = call.extra_content.map(ToOwned::to_owned).or(known.replay.extra_content.take());
        if !known.named {
            known.early.push_str(&arguments);
            return Ok(());
        }
        let odd_id = !known.id.is_empty() && !self.rule.accepts(&known.id);
        if (opens || call.extra_content.is_some()) && (odd_id || custom || known.replay.extra_content.is_some()) {
            out.ending(key)?.replay = replay::write(&known.replay);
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
        let known = &self.calls[place];
        let other_id = !id.is_empty() && with_id != Some(place);
        let other_object =
            known.closed && (arguments.starts_with('{') || (arguments.is_empty() && id.is_empty() && index.is_none()));
        let starts = known.named && !name.is_empty() && (other_id || other_object);
        (!starts).then_some(place)
    }
}
