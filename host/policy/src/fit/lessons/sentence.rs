//! A vendor's message as words, and whether they are the vendor's own.

use crate::fit::schema::{Token, Tokens};

/// How many words may lie between a setting's name and the refusal.
const MAX_DISTANCE: usize = 8;

const REFUSALS: [&str; 6] = ["unsupported", "unrecognized", "unrecognised", "unknown", "deprecated", "incompatible"];
/// One of these, and soon after it one of the next. `t` is the end of "doesn't".
const NEGATIONS: [&str; 5] = ["not", "t", "cannot", "no", "only"];
const PERMISSIONS: [&str; 12] = [
    "support",
    "supports",
    "supported",
    "permitted",
    "allowed",
    "enabled",
    "available",
    "accept",
    "accepted",
    "specified",
    "set",
    "used",
];
/// A sentence with one of these is about the conversation or a schema, where any name can stand.
const OTHER_TOPICS: [&str; 7] = ["messages", "content", "contents", "schema", "properties", "role", "file"];

/// Words in lower case, with only their letters and digits, so that `top_p` and `topP` are one.
pub struct Words(pub Vec<String>);

impl Words {
    pub fn of(text: &str) -> Self {
        let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').map(plain);
        Self(words.filter(|word| !word.is_empty()).collect())
    }

    /// The sentences of a message that may be about a setting.
    pub fn sentences(message: &str) -> Vec<Self> {
        // An address is the caller's, and an escape would hide that the text is quoted.
        let texts = message.split(". ").filter(|text| !text.contains("://") && !text.contains('\\'));
        texts.map(Self::of).filter(|words| !words.has(&OTHER_TOPICS)).collect()
    }

    pub fn has(&self, words: &[&str]) -> bool {
        self.find(words).is_some()
    }

    pub fn find(&self, words: &[&str]) -> Option<usize> {
        self.0.iter().position(|word| words.contains(&word.as_str()))
    }

    pub fn is(&self, place: usize, words: &[&str]) -> bool {
        self.0.get(place).is_some_and(|word| words.contains(&word.as_str()))
    }

    /// Whether it refuses a setting of one of these names, in words that the caller did not write.
    pub fn refuses(&self, names: &[&str], callers_json: &[&str]) -> bool {
        let Some(name) = self.find(names) else { return false };
        let near = name.saturating_sub(MAX_DISTANCE)..=name + MAX_DISTANCE;
        let mut refusals = near.filter_map(|start| Some((start, self.end_of_refusal(start)?))).peekable();
        refusals.peek().is_some()
            && refusals.all(|(start, end)| !self.quotes(start.min(name), end.max(name), callers_json))
    }

    /// Whether the words from `first` to `last` are in one of the caller's strings.
    pub fn quotes(&self, first: usize, last: usize, callers_json: &[&str]) -> bool {
        let passage = self.0.get(first..=last).unwrap_or_default().concat();
        let mut tokens = callers_json.iter().flat_map(|json| Tokens::new(json));
        tokens.any(|token| {
            let written = match token {
                Token::Key(text) => text,
                Token::Scalar(text) => {
                    text.strip_prefix('"').and_then(|text| text.strip_suffix('"')).unwrap_or_default()
                }
                _ => return false,
            };
            let decoded = written.contains('\\').then(|| serde_json::from_str::<String>(&format!("\"{written}\"")));
            plain(decoded.and_then(Result::ok).as_deref().unwrap_or(written)).contains(&passage)
        })
    }

    fn end_of_refusal(&self, start: usize) -> Option<usize> {
        if self.is(start, &REFUSALS) {
            return Some(start);
        }
        if self.is(start, &["takes", "accepts"]) && self.is(start + 1, &["no"]) {
            return Some(start + 1);
        }
        (start + 1..=start + 3).find(|end| self.is(start, &NEGATIONS) && self.is(*end, &PERMISSIONS))
    }
}

pub fn plain(text: &str) -> String {
    text.chars().filter(|letter| letter.is_alphanumeric()).map(|letter| letter.to_ascii_lowercase()).collect()
}
