//! The end of what an adapter prints.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, PoisonError},
};

use bytes::Bytes;
use tokio::io::AsyncWrite;
use tolmach_core::async_trait;
use tolmach_policy::is_unprintable;
use wasmtime_wasi::{
    cli::{IsTerminal, StdoutStream},
    p2::{OutputStream, Pollable, StreamResult},
};

/// Enough for a panic's message or the end of a stack trace.
const MAX_SHOWN_BYTES: usize = 4096;
/// More is kept than is shown, so that a key is still found whole where the shown part begins inside it.
const MAX_TAIL_BYTES: usize = 4 * MAX_SHOWN_BYTES;

/// Standard output and standard error together.
#[derive(Clone, Default)]
pub struct OutputTail(Arc<Mutex<VecDeque<u8>>>);

impl OutputTail {
    /// Its last lines, after `scrub`, and unable to drive a terminal.
    pub fn shown(&self, scrub: impl FnOnce(&mut [u8])) -> String {
        let mut tail = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if tail.is_empty() {
            return String::new();
        }
        let tail = tail.make_contiguous();
        scrub(tail);
        let text = String::from_utf8_lossy(tail.rchunks(MAX_SHOWN_BYTES).next().unwrap_or_default());
        let mut shown = String::new();
        for line in text.lines() {
            for letter in line.chars() {
                if letter == '\r' || is_unprintable(letter) {
                    shown.extend(letter.escape_default());
                } else {
                    shown.push(letter);
                }
            }
            shown.push('\n');
        }
        shown
    }
}

impl IsTerminal for OutputTail {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for OutputTail {
    /// Only WASI 0.3 asks for it, and that is not linked.
    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        Box::new(tokio::io::sink())
    }

    /// The default would start a task for each stream that the adapter opens.
    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }
}

impl OutputStream for OutputTail {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        let mut tail = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        tail.extend(bytes.rchunks(MAX_TAIL_BYTES).next().unwrap_or_default());
        let excess = tail.len().saturating_sub(MAX_TAIL_BYTES);
        tail.drain(..excess);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(64 * 1024)
    }
}

#[async_trait]
impl Pollable for OutputTail {
    async fn ready(&mut self) {}
}
