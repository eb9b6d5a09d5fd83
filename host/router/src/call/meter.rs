//! What an attempt has consumed: the vendor's counts, and an estimate for when the last of those never comes.

use bytes::Bytes;
use memchr::memchr2;
use tolmach_core::{BlockKind, Delivery, Event, JobKind, Usage};

const BYTES_PER_TOKEN: u64 = 4;
/// Of a relayed stream, the first so many chunks are read, and then one in so many.
const SAMPLE_EVERY: u64 = 8;
/// The most of a short answer that is kept unread.
const MAX_UNREAD_BYTES: usize = 64 << 10;
/// The fields in which the wires' events carry what the model writes.
const TEXT_FIELDS: [&str; 9] =
    ["content", "text", "delta", "thinking", "reasoning", "reasoning_content", "refusal", "arguments", "partial_json"];

pub(super) struct Meter {
    pub usage: Usage,
    pub vectors: usize,
    job: JobKind,
    rough_input: u64,
    has_content: bool,
    text_bytes: u64,
    /// Present if the answer is a vendor's own event stream or JSON.
    relayed: Option<Relayed>,
}

/// Most answers end with the vendor's counts, so one that comes in a few chunks is read only if it doesn't.
#[derive(Default)]
struct Relayed {
    unread: Vec<Bytes>,
    sample: Sample,
}

/// How much text a relayed stream holds, judged by some of its chunks.
#[derive(Default)]
struct Sample {
    chunks: u64,
    /// The text of the first chunk, which is kept apart since its opening events are unlike the rest.
    opening_text: u64,
    bytes: u64,
    read_bytes: u64,
    read_text: u64,
}

impl Meter {
    pub fn new(job: JobKind, rough_input: u64) -> Self {
        Self { usage: Usage::default(), vectors: 0, job, rough_input, has_content: false, text_bytes: 0, relayed: None }
    }

    pub fn count(&mut self, event: &Event) {
        self.has_content = self.has_content || event.is_content() || matches!(event, Event::Accepted { .. });
        match event {
            Event::Text { text, .. } | Event::Reasoning { text, .. } | Event::Arguments { text, .. } => {
                self.text_bytes += text.len() as u64;
            }
            Event::Bytes { bytes, .. } => self.relayed.iter_mut().for_each(|relayed| relayed.add(bytes)),
            Event::BlockStart { kind: BlockKind::Media { media_type, .. }, .. }
                if media_type == "text/event-stream"
                    || (media_type == "application/json" && self.job == JobKind::Text) =>
            {
                self.relayed = Some(Relayed::default());
            }
            Event::Embedding { .. } => self.vectors += 1,
            Event::Usage(usage) => self.usage = usage.or(self.usage),
            _ => {}
        }
    }

    /// Fills in the usage of an attempt that has failed, if the vendor may have done more than it has counted.
    pub fn estimate(&mut self, delivery: Delivery) -> bool {
        // Each part of a split request comes with its count.
        let is_counted = self.job == JobKind::Embedding && self.usage.input_tokens.is_some();
        if delivery == Delivery::NotTaken && (!self.has_content || is_counted) {
            return false;
        }
        self.usage.input_tokens.get_or_insert(self.rough_input);
        let text_bytes = self.text_bytes + self.relayed.as_mut().map_or(0, Relayed::text_bytes);
        if self.job == JobKind::Text || text_bytes > 0 {
            self.usage.output_tokens = self.usage.output_tokens.max(Some(text_bytes.div_ceil(BYTES_PER_TOKEN)));
        }
        true
    }

    /// Fills in the usage of a text that has ended well, if its vendor counted nothing or only half.
    pub fn estimate_uncounted(&mut self) -> bool {
        // No request is empty, so some servers' 0 is no count.
        let input = self.usage.input_tokens.filter(|&tokens| tokens > 0);
        if self.job != JobKind::Text || (input.is_some() && self.usage.output_tokens.is_some()) {
            return false;
        }
        self.usage.input_tokens = input;
        self.estimate(Delivery::MaybeDone)
    }
}

impl Relayed {
    fn add(&mut self, chunk: &Bytes) {
        let bytes = self.unread.iter().map(Bytes::len).sum::<usize>() + chunk.len();
        if self.sample.chunks == 0 && self.unread.len() < SAMPLE_EVERY as usize && bytes <= MAX_UNREAD_BYTES {
            return self.unread.push(chunk.clone());
        }
        self.catch_up();
        self.sample.add(chunk);
    }

    fn text_bytes(&mut self) -> u64 {
        self.catch_up();
        self.sample.text_bytes()
    }

    fn catch_up(&mut self) {
        self.unread.drain(..).for_each(|chunk| self.sample.add(&chunk));
    }
}

impl Sample {
    fn add(&mut self, chunk: &[u8]) {
        self.chunks += 1;
        if self.chunks == 1 {
            self.opening_text = text_bytes(chunk);
            return;
        }
        self.bytes += chunk.len() as u64;
        if self.chunks < SAMPLE_EVERY || self.chunks.is_multiple_of(SAMPLE_EVERY) {
            self.read_bytes += chunk.len() as u64;
            self.read_text += text_bytes(chunk);
        }
    }

    fn text_bytes(&self) -> u64 {
        let share = self.read_text as f64 / self.read_bytes.max(1) as f64;
        self.opening_text + (share * self.bytes as f64).round() as u64
    }
}

/// The length of what the model wrote in some server-sent events.
fn text_bytes(mut events: &[u8]) -> u64 {
    let mut total = 0;
    let mut previous: &[u8] = &[];
    let mut is_repeat = false;
    while let Some(start) = memchr2(b'"', b'\n', events) {
        let (between, rest) = events.split_at(start);
        events = &rest[1..];
        if rest[0] == b'\n' {
            is_repeat = false;
            continue;
        }
        let string = &events[..string_length(events)];
        events = events.get(string.len() + 1..).unwrap_or_default();
        if between.trim_ascii() == b":" {
            // The Responses wire repeats each finished part.
            is_repeat |= previous == b"type" && string.ends_with(b".done");
            if !is_repeat && TEXT_FIELDS.iter().any(|field| field.as_bytes() == previous) {
                total += string.len() as u64;
            }
        }
        previous = string;
    }
    total
}

/// Where a JSON string ends, from just after its opening quote.
fn string_length(text: &[u8]) -> usize {
    let mut length = 0;
    while let Some(step) = text.get(length..).and_then(|rest| memchr2(b'"', b'\\', rest)) {
        length += step;
        if text[length] == b'"' {
            return length;
        }
        length += 2;
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_text_of_each_wire_is_measured_whatever_it_holds_and_wherever_it_is_cut() {
        let mut random = fastrand::Rng::with_seed(50);
        for _ in 0..500 {
            let pieces = ["a", " ", "\"", "\\", "\n", "é", "\"text\":\""];
            let text: String = (0..random.usize(..12)).map(|_| random.choice(pieces).unwrap()).collect();
            let events = [
                json!({"id": "text", "choices": [{"delta": {"role": "assistant", "content": text}}]}),
                json!({"type": "content_block_delta", "delta": {"type": "text_delta", "text": text}}),
                json!({"type": "response.output_text.delta", "delta": text}),
                json!({"candidates": [{"content": {"parts": [{"text": text}]}}]}),
            ];
            let mut stream = format!("data: {{\"type\":\"response.output_text.done\",\"text\":{}}}\n\n", json!(text));
            stream.extend(events.map(|event| format!("data: {event}\n\n")));
            let whole = 4 * (json!(text).to_string().len() as u64 - 2);
            assert_eq!(text_bytes(stream.as_bytes()), whole, "{stream}");
            assert!(text_bytes(&stream.as_bytes()[..random.usize(..stream.len())]) <= whole);
        }
    }

    #[test]
    fn a_long_stream_is_judged_by_a_sample() {
        for words in [0, 3, 1000] {
            let mut relayed = Relayed::default();
            relayed.add(&format!("data: {}\n\n", json!({"instructions": "x".repeat(50_000)})).into());
            (0..words).for_each(|_| relayed.add(&"data: {\"delta\": \"word\"}\n\n".into()));
            assert_eq!(relayed.text_bytes(), 4 * words);
        }
    }
}
