//! What an adapter gives in `extra` and `custom`: the values that have types, and the rest.

use serde::de::DeserializeOwned;
use tolmach_core::{Event, Extra, ExtraOf, Logprob, Result, Span, Word, keys};

use super::{ITEM_BYTES, Lifter, amount, count};
use crate::{contract::wit::common, events::violation};

impl Lifter {
    #[inline]
    pub(super) fn extra_event(&mut self, of: ExtraOf, extra: common::Extra) -> Result<Option<Event>> {
        if extra.is_empty() {
            return Ok(None);
        }
        Ok(Some(Event::Extra { of, extra: self.extra(extra)? }))
    }

    pub(super) fn logprobs(&mut self, json: &str) -> Result<Event> {
        let tokens: Vec<Logprob> = self.typed(keys::LOGPROBS, json)?;
        Ok(Event::Logprobs { tokens })
    }

    pub(super) fn ranking(&mut self, json: &str) -> Result<Event> {
        Ok(Event::Ranking { results: self.typed(keys::RANKING, json)? })
    }

    pub(super) fn take_count(&mut self, extra: &mut common::Extra, name: &str) -> Result<Option<u64>> {
        let given = extra.extract_if(.., |(key, _)| key == name).last();
        given.map(|(_, json)| self.typed(name, &json)).transpose().map(count)
    }

    pub(super) fn span(&mut self, extra: &mut Extra) -> Result<Option<Span>> {
        let Some(json) = extra.remove(keys::SPAN) else { return Ok(None) };
        let span: Span = self.typed(keys::SPAN, json.as_str())?;
        Ok((span.start <= span.end).then_some(span))
    }

    pub(super) fn words(&mut self, extra: &mut common::Extra) -> Result<Vec<Word>> {
        let mut words: Vec<Word> = Vec::new();
        for (_, json) in extra.extract_if(.., |(key, _)| key == keys::WORDS) {
            words.extend(self.typed::<Vec<Word>>(keys::WORDS, &json)?);
        }
        for word in &mut words {
            word.start_seconds = amount(Some(word.start_seconds)).unwrap_or(0.0);
            word.end_seconds = amount(Some(word.end_seconds)).unwrap_or(0.0);
            word.speaker = self.line_if(word.speaker.take());
        }
        Ok(words)
    }

    /// It is charged before it is read, since a record takes more memory than its shortest text.
    fn typed<T: DeserializeOwned>(&mut self, key: &str, json: &str) -> Result<T> {
        let records = memchr::memchr2_iter(b'[', b'{', json.as_bytes()).count();
        self.charge(json.len() + records * ITEM_BYTES);
        self.within_budget()?;
        serde_json::from_str(json).map_err(|_| violation(format_args!("its `{key}` does not have the agreed form")))
    }
}
