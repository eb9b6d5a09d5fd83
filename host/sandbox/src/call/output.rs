//! The memory that an adapter's events take in the host.
//!
//! The reader may gather an answer and then write it out, so that is reserved here, where it counts as the adapter's.

use tolmach_core::{BlockKind, Event, Reservation, Result};

/// A text is kept once, and Responses' stream writes it three more times at its end.
const TEXT_COPIES: u64 = 4;
/// Media is kept once, and written once as base64.
const MEDIA_COPIES: u64 = 3;
/// JSON writes a control character as `\u0000`.
const ESCAPE_BYTES: u64 = 6;
/// What an event takes while it waits in a batch.
const EVENT_BYTES: u64 = 128;
/// The call's own reservation covers this much.
const UNCOUNTED_BYTES: u64 = 32 << 10;

pub struct OutputMemory {
    reservation: Reservation,
    batches_ahead: u64,
    /// What stays until the answer ends.
    gathered: u64,
    /// What goes when its batch has been read: of the batch that is being made, and of the largest.
    batch: u64,
    largest_batch: u64,
    form: Form,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Undecided {
        is_relayed: bool,
    },
    /// A vendor's own event stream, whose bytes are passed on and not kept.
    RelayedStream,
    Gathered,
}

impl OutputMemory {
    pub fn new(reservation: Reservation, batches_ahead: usize) -> Self {
        let form = Form::Undecided { is_relayed: false };
        Self { reservation, batches_ahead: batches_ahead as u64, gathered: 0, batch: 0, largest_batch: 0, form }
    }

    /// Counts an event, which took `lifted_bytes` to lift.
    #[inline]
    pub fn count(&mut self, event: &Event, lifted_bytes: u64) {
        self.decide(event);
        self.batch += EVENT_BYTES;
        match event {
            Event::Bytes { .. } if self.form == Form::RelayedStream => self.batch += lifted_bytes,
            Event::Bytes { bytes, .. } => self.gathered += MEDIA_COPIES * bytes.len() as u64,
            Event::Text { text, .. } | Event::Reasoning { text, .. } | Event::Arguments { text, .. } => {
                let escapes = text.bytes().filter(|byte| *byte < b' ').count() as u64;
                self.gathered += TEXT_COPIES * (text.len() as u64 + ESCAPE_BYTES * escapes);
            }
            Event::Embedding { .. } => self.gathered += lifted_bytes,
            Event::Usage(_) | Event::Progress(_) => self.batch += lifted_bytes,
            _ => self.gathered += TEXT_COPIES * (EVENT_BYTES + lifted_bytes),
        }
    }

    /// Reserves for the events that have been counted, before they are passed on.
    pub fn end_batch(&mut self) -> Result<()> {
        self.largest_batch = self.largest_batch.max(self.batch);
        self.batch = 0;
        let bytes = self.gathered + self.batches_ahead * self.largest_batch;
        self.reservation.grow_to(bytes.saturating_sub(UNCOUNTED_BYTES))
    }

    pub fn is_empty(&self) -> bool {
        self.reservation.bytes() == 0
    }

    /// The event that begins the answer settles its form, as it does for a dialect's reply.
    fn decide(&mut self, event: &Event) {
        let Form::Undecided { is_relayed } = self.form else { return };
        self.form = match event {
            Event::Relayed(_) => Form::Undecided { is_relayed: true },
            Event::BlockStart { kind: BlockKind::Media { media_type, .. }, .. }
                if is_relayed && media_type == "text/event-stream" =>
            {
                Form::RelayedStream
            }
            Event::BlockStart { .. } => Form::Gathered,
            _ if event.is_content() => Form::Gathered,
            _ => return,
        };
    }
}
