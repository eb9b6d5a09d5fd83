//! Cache hints. They only save money, so none may cost the caller a refusal.

use crate::{CacheHint, Events, Part, Role, TextRequest};

impl TextRequest {
    /// Whether any tool or part has a hint.
    pub fn has_cache_hints(&self) -> bool {
        let mut parts = self.messages.iter().flat_map(|message| &message.parts);
        self.tools.iter().any(|tool| tool.cache.is_some()) || parts.any(|part| part.cache.is_some())
    }

    /// Moves each hint that its part can't carry to the nearest earlier part that can. With no such part, it goes.
    pub fn move_cache_hints(&mut self, can_carry: impl Fn(Role, &Part) -> bool) {
        let mut moving = None;
        for message in self.messages.iter_mut().rev() {
            for part in message.parts.iter_mut().rev() {
                moving = part.cache.take().or(moving);
                if moving.is_some() && can_carry(message.role, part) {
                    part.cache = moving.take();
                }
            }
        }
    }

    /// Keeps only the last cache hints, which cover the most. Each lasts as long as any after it, since vendors refuse
    /// a longer life after a shorter one. Call it when the parts are in their final order.
    pub fn limit_cache_hints(&mut self, max_hints: usize, out: &mut Events) {
        let mut longest = None;
        for (later, hint) in self.cache_hints().rev().filter(|hint| hint.is_some()).enumerate() {
            longest = longest.max(hint.and_then(|hint| hint.ttl_seconds));
            *hint = (later < max_hints).then_some(CacheHint { ttl_seconds: longest });
            if later == max_hints {
                let message = format!("this vendor takes {max_hints} cache hints, so the earlier ones were left out");
                out.warn("changed-setting", message);
            }
        }
    }

    /// The place for a hint on each tool and part, in the order of a prompt.
    pub fn cache_hints(&mut self) -> impl DoubleEndedIterator<Item = &mut Option<CacheHint>> {
        let parts = self.messages.iter_mut().flat_map(|message| &mut message.parts).map(|part| &mut part.cache);
        self.tools.iter_mut().map(|tool| &mut tool.cache).chain(parts)
    }
}
