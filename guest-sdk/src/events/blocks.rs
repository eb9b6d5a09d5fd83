//! The blocks of an answer, under the vendor's own indexes.

use std::mem;

use super::Events;
use crate::{BlockEnd, BlockKind, BlockStart, BytesDelta, Error, Event, MediaStart, Result, TextDelta, media};

/// The adapter's name for an open block: the vendor's index, a pair of indexes, or one of the two running blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    /// The block that [`Events::text`] writes to.
    Text,
    /// The block that [`Events::reasoning`] writes to.
    Reasoning,
    /// From a `u32`, or from a pair such as an item and its part.
    Index(u32, u32),
}

impl From<u32> for Key {
    fn from(index: u32) -> Self {
        Self::Index(index, 0)
    }
}

impl From<(u32, u32)> for Key {
    fn from((outer, inner): (u32, u32)) -> Self {
        Self::Index(outer, inner)
    }
}

impl Events {
    /// Appends visible text, for a vendor with no blocks of its own. The running block ends when any other starts.
    pub fn text(&mut self, text: &str) {
        self.run(Key::Text, BlockKind::Text, text);
    }

    /// Appends reasoning, in the same way as [`Self::text`].
    pub fn reasoning(&mut self, text: &str) {
        self.run(Key::Reasoning, BlockKind::Reasoning, text);
    }

    /// Starts a block, and gives what its end will carry. A block that is open under that key ends first.
    pub fn open(&mut self, key: impl Into<Key>, kind: BlockKind) -> &mut BlockEnd {
        let key = key.into();
        self.close(key);
        let index = self.start_block(kind);
        self.open.entry(key).or_insert(BlockEnd { index, ..BlockEnd::default() })
    }

    /// As [`Self::open`], but a block that is open under that key stays.
    pub fn ensure(&mut self, key: impl Into<Key>, kind: BlockKind) -> &mut BlockEnd {
        let key = key.into();
        if self.is_open(key) { self.open.entry(key).or_default() } else { self.open(key, kind) }
    }

    /// Whether a block is open under a key.
    pub fn is_open(&self, key: impl Into<Key>) -> bool {
        self.open.contains_key(&key.into())
    }

    /// What an open block's end will carry: set its citations and its replay here.
    ///
    /// # Errors
    /// `bad-response` if no block is open under the key, as for the `append` methods.
    pub fn ending(&mut self, key: impl Into<Key>) -> Result<&mut BlockEnd> {
        let not_open = || Error::bad_response("the vendor added to a block that is not open");
        self.open.get_mut(&key.into()).ok_or_else(not_open)
    }

    /// Appends to a text or reasoning block, or to a tool call's arguments.
    pub fn append(&mut self, key: impl Into<Key>, text: &str) -> Result<()> {
        let index = self.ending(key)?.index;
        self.delta(index, text);
        Ok(())
    }

    /// Appends to a media block.
    pub fn append_bytes(&mut self, key: impl Into<Key>, bytes: Vec<u8>) -> Result<()> {
        let index = self.ending(key)?.index;
        self.bytes_delta(index, bytes);
        Ok(())
    }

    /// The delta that is being gathered for a media block, to write into.
    pub(crate) fn bytes_mut(&mut self, key: impl Into<Key>) -> Result<&mut Vec<u8>> {
        let index = self.ending(key)?.index;
        if !matches!(self.batch.last(), Some(Event::BytesDelta(last)) if last.index == index) {
            self.batch.push(Event::BytesDelta(BytesDelta { index, bytes: Vec::new() }));
        }
        let Some(Event::BytesDelta(delta)) = self.batch.last_mut() else { unreachable!("it was pushed above") };
        Ok(&mut delta.bytes)
    }

    /// Ends the block under a key, if one is open.
    pub fn close(&mut self, key: impl Into<Key>) {
        if let Some(end) = self.open.remove(&key.into()) {
            self.push(Event::BlockEnd(end));
        }
    }

    /// Writes a whole block, such as a tool call that came in one piece. A custom block has no `text`.
    pub fn block(&mut self, kind: BlockKind, text: &str, replay: Option<String>) {
        let index = self.start_block(kind);
        self.delta(index, text);
        self.end_block(index, replay);
    }

    /// Writes a whole media block.
    pub fn media(&mut self, media_type: &str, bytes: Vec<u8>, replay: Option<String>) {
        let index = self.start_block(BlockKind::media(media_type));
        self.bytes_delta(index, bytes);
        self.end_block(index, replay);
    }

    /// Writes a media block that is found at a URL. A `data:` URL becomes bytes of its own media type.
    pub fn media_url(&mut self, media_type: &str, url: &str) -> Result<()> {
        match media::split_data_url(url) {
            Some((media_type, base64)) => self.media(media_type, media::decode_base64(base64)?, None),
            None => {
                let start = MediaStart { media_type: media_type.into(), url: Some(url.into()) };
                self.block(BlockKind::Media(start), "", None);
            }
        }
        Ok(())
    }

    pub(super) fn close_all(&mut self) {
        let mut ends: Vec<_> = mem::take(&mut self.open).into_values().collect();
        ends.sort_unstable_by_key(|end| end.index);
        ends.into_iter().for_each(|end| self.push(Event::BlockEnd(end)));
    }

    fn run(&mut self, key: Key, kind: BlockKind, text: &str) {
        if !text.is_empty() {
            let index = self.open.get(&key).map(|end| end.index).unwrap_or_else(|| self.open(key, kind).index);
            self.delta(index, text);
        }
    }

    fn start_block(&mut self, mut kind: BlockKind) -> u32 {
        self.start(None, None);
        self.close(Key::Text);
        self.close(Key::Reasoning);
        if let BlockKind::ToolCall(call) = &mut kind {
            self.called_tools = true;
            if let Some(name) = self.tool_names.get(&call.name) {
                call.name.clone_from(name);
            }
        }
        let index = self.blocks;
        self.blocks += 1;
        self.push(Event::BlockStart(BlockStart { index, kind }));
        index
    }

    fn end_block(&mut self, index: u32, replay: Option<String>) {
        self.push(Event::BlockEnd(BlockEnd { index, replay, ..BlockEnd::default() }));
    }

    fn delta(&mut self, index: u32, text: &str) {
        match self.batch.last_mut() {
            _ if text.is_empty() => {}
            Some(Event::TextDelta(last)) if last.index == index => last.text.push_str(text),
            _ => self.push(Event::TextDelta(TextDelta { index, text: text.into() })),
        }
    }

    fn bytes_delta(&mut self, index: u32, bytes: Vec<u8>) {
        match self.batch.last_mut() {
            _ if bytes.is_empty() => {}
            Some(Event::BytesDelta(last)) if last.index == index => last.bytes.extend(bytes),
            _ => self.push(Event::BytesDelta(BytesDelta { index, bytes })),
        }
    }
}
