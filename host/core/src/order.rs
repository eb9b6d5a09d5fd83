//! The rules for the order of events.

#![deny(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

use crate::{BlockKind, Event};

/// The most blocks in one answer. Agents' longest turns have a few hundred.
const MAX_BLOCKS: usize = 65_536;

/// Checks that a stream keeps the order that [`Event`] describes.
#[derive(Debug, Default)]
pub struct EventOrder {
    started: bool,
    ended: bool,
    blocks: Vec<Block>,
    open: usize,
}

/// Which deltas a block takes.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Block {
    Text,
    Reasoning,
    ToolCall,
    Media,
    Complete,
    Ended,
}

/// The rule that a stream broke.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
#[non_exhaustive]
pub enum OrderError {
    #[error("an event followed the terminal one")]
    AfterTerminal,
    #[error("`started` came twice")]
    StartedTwice,
    #[error("the answer began before `started`")]
    NotStarted,
    #[error("block {0} started out of turn")]
    OutOfTurn(u32),
    #[error("the answer has more than {MAX_BLOCKS} blocks")]
    TooManyBlocks,
    #[error("block {0} is not open")]
    NotOpen(u32),
    #[error("block {0} got a delta of the wrong kind")]
    WrongDelta(u32),
    #[error("`done` came while a block was open")]
    LeftOpen,
}

impl EventOrder {
    /// Takes the next event.
    pub fn check(&mut self, event: &Event) -> Result<(), OrderError> {
        if self.ended {
            return Err(OrderError::AfterTerminal);
        }
        match event {
            Event::Accepted { .. } | Event::Progress(_) | Event::Usage(_) | Event::Warning(_) => {}
            Event::Custom(_) | Event::Extra { .. } | Event::Relayed(_) => {}
            Event::Error(_) => self.ended = true,
            Event::Started(_) if self.started => return Err(OrderError::StartedTwice),
            Event::Started(_) => self.started = true,
            _ if !self.started => return Err(OrderError::NotStarted),
            Event::BlockStart { index, kind } => self.start(*index, kind)?,
            Event::Text { index, .. } => self.expect(*index, Block::Text)?,
            Event::Reasoning { index, .. } => self.expect(*index, Block::Reasoning)?,
            Event::Arguments { index, .. } => self.expect(*index, Block::ToolCall)?,
            Event::Bytes { index, .. } => self.expect(*index, Block::Media)?,
            Event::BlockEnd(end) => {
                *self.open_block(end.index)? = Block::Ended;
                self.open -= 1;
            }
            Event::Transcript(_) | Event::Embedding { .. } | Event::Ranking { .. } | Event::Logprobs { .. } => {}
            Event::Done(_) if self.open > 0 => return Err(OrderError::LeftOpen),
            Event::Done(_) => self.ended = true,
        }
        Ok(())
    }

    /// The event that appends text to a block, whichever kind of text that block holds.
    pub fn text_delta(&self, index: u32, text: String) -> Event {
        match self.blocks.get(index as usize) {
            Some(Block::Reasoning) => Event::Reasoning { index, text },
            Some(Block::ToolCall) => Event::Arguments { index, text },
            _ => Event::Text { index, text },
        }
    }

    fn start(&mut self, index: u32, kind: &BlockKind) -> Result<(), OrderError> {
        if index as usize != self.blocks.len() {
            return Err(OrderError::OutOfTurn(index));
        }
        if self.blocks.len() == MAX_BLOCKS {
            return Err(OrderError::TooManyBlocks);
        }
        self.open += 1;
        self.blocks.push(match kind {
            BlockKind::Text => Block::Text,
            BlockKind::Reasoning => Block::Reasoning,
            BlockKind::ToolCall { .. } => Block::ToolCall,
            BlockKind::Media { url: None, .. } => Block::Media,
            BlockKind::Media { url: Some(_), .. } | BlockKind::Custom(_) => Block::Complete,
        });
        Ok(())
    }

    fn expect(&mut self, index: u32, kind: Block) -> Result<(), OrderError> {
        if *self.open_block(index)? == kind { Ok(()) } else { Err(OrderError::WrongDelta(index)) }
    }

    fn open_block(&mut self, index: u32) -> Result<&mut Block, OrderError> {
        self.blocks.get_mut(index as usize).filter(|block| **block != Block::Ended).ok_or(OrderError::NotOpen(index))
    }
}
