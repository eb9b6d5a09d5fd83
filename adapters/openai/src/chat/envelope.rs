//! The fields that a stream repeats before the choices of each chunk, such as its id and its model. They are most of
//! a token's chunk, and are of no use once the answer has started.
//!
//! Skipping them saves 35% of the fuel for a burst of 2,000 of OpenAI's one-token chunks, and 33% with its random padding
//! after the choices. A server that varied them in every chunk would cost 15% more.

use memchr::memmem;

use super::wire::Chunk;

const CHOICES: &str = ",\"choices\":";
/// In a longer chunk the envelope costs less to read than the rest does to copy.
const MAX_CHUNK_BYTES: usize = 1024;

#[derive(Default)]
pub struct Envelope {
    /// How the last chunk began, up to the value of its choices.
    start: String,
    /// Whether whole fields stand before them, none of which matters. It is worked out when it first comes again.
    is_ignorable: Option<bool>,
    stripped: String,
}

impl Envelope {
    /// The chunk, without its envelope if that is a repeat.
    pub fn strip<'a>(&'a mut self, chunk: &'a str) -> &'a str {
        if chunk.len() > MAX_CHUNK_BYTES {
            return chunk;
        }
        if !starts_with(chunk.as_bytes(), self.start.as_bytes()) {
            let end = memmem::find(chunk.as_bytes(), CHOICES.as_bytes()).map_or(0, |at| at + CHOICES.len());
            chunk[..end].clone_into(&mut self.start);
            self.is_ignorable = None;
            return chunk;
        }
        let comma = self.start.len() - CHOICES.len();
        if !*self.is_ignorable.get_or_insert_with(|| is_ignorable(&chunk[..comma])) {
            return chunk;
        }
        self.stripped.clear();
        self.stripped.push('{');
        self.stripped.push_str(&chunk[comma + 1..]);
        &self.stripped
    }
}

/// In wasm the standard comparison goes a byte at a time. This gives `false` for a start of under sixteen.
fn starts_with(text: &[u8], start: &[u8]) -> bool {
    let same = |(ours, theirs): (&[u8; 16], &[u8; 16])| u128::from_ne_bytes(*ours) == u128::from_ne_bytes(*theirs);
    text.get(..start.len()).is_some_and(|text| {
        text.last_chunk().zip(start.last_chunk()).is_some_and(same)
            && text.as_chunks().0.iter().zip(start.as_chunks().0).all(same)
    })
}

fn is_ignorable(start: &str) -> bool {
    let closed = format!("{start}}}");
    serde_json::from_str::<Chunk>(&closed).is_ok_and(|chunk| chunk.choices.is_none() && chunk.has_only_choices())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn second_time(first: &str, second: &str) -> String {
        let mut envelope = Envelope::default();
        assert_eq!(envelope.strip(first), first);
        envelope.strip(second).into()
    }

    #[test]
    fn a_repeated_envelope_is_left_out() {
        let chunk = |text| format!(r#"{{"id":"a","created":1,"choices":[{{"delta":{{"content":"{text}"}}}}],"x":2}}"#);
        assert_eq!(second_time(&chunk("a"), &chunk("b")), r#"{"choices":[{"delta":{"content":"b"}}],"x":2}"#);
    }

    #[test]
    fn an_envelope_stays_if_it_differs_matters_or_is_not_one() {
        for (first, second) in [
            (r#"{"id":"a","choices":[]}"#, r#"{"id":"b","choices":[]}"#),
            (r#"{"id":"a","choices":[]}"#, r#"{"id":"a","usage":{},"choices":[]}"#),
            (r#"{"usage":{},"choices":[]}"#, r#"{"usage":{},"choices":[1]}"#),
            (r#"{"x":{"a":1,"choices":[]}}"#, r#"{"x":{"a":1,"choices":[1]}}"#),
            (r#"{"choices":[]}"#, r#","choices":[]}"#),
        ] {
            assert_eq!(second_time(first, second), second);
        }
    }
}
