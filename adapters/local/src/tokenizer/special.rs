//! Finds the tokens that are written out in a prompt, such as `<|im_end|>`, but not where a user typed them.
//!
//! A template joins its own text with users', so theirs is marked beforehand: [`ESCAPE`] goes before the first
//! character of whatever is, or may with the next text become, a control token.

use std::{cmp::Reverse, collections::BTreeMap, mem};

use super::Kind;

/// Makes the next character plain text. Unicode sets it aside for a program's own use.
const ESCAPE: char = '\u{fdd0}';

/// By their first characters, and the longest first.
#[derive(Default)]
pub struct Specials(BTreeMap<char, Vec<Special>>);

struct Special {
    text: String,
    id: u32,
    is_control: bool,
}

impl Specials {
    pub fn new<'a>(tokens: impl Iterator<Item = (u32, &'a str, Kind)>) -> Self {
        let mut specials = BTreeMap::<_, Vec<_>>::new();
        for (id, text, kind) in tokens.filter(|(.., kind)| matches!(kind, Kind::Control | Kind::Added)) {
            let special = Special { text: text.into(), id, is_control: kind == Kind::Control };
            specials.entry(text.chars().next().unwrap_or(ESCAPE)).or_default().push(special);
        }
        specials.values_mut().for_each(|list| list.sort_by_key(|special| Reverse(special.text.len())));
        Self(specials)
    }

    pub fn escape(&self, text: &str) -> String {
        let mut escaped = String::with_capacity(text.len());
        // A template may trim the text before it adds its own.
        let end = text.trim_end().len();
        for (at, character) in text.char_indices() {
            let may_begin = |token: &str| text[at..].starts_with(token) || token.starts_with(&text[at..end.max(at)]);
            let mut controls = self.starting_with(character).filter(|special| special.is_control);
            if character == ESCAPE || controls.any(|special| may_begin(&special.text)) {
                escaped.push(ESCAPE);
            }
            escaped.push(character);
        }
        escaped
    }

    /// The tokens of a prompt. `encode` adds those of each text between the special ones, with its marks removed.
    pub fn encode(&self, prompt: &str, encode: impl Fn(&str, &mut Vec<u32>)) -> Vec<u32> {
        let mut tokens = Vec::new();
        let mut text = String::new();
        let mut rest = prompt.chars();
        loop {
            let here = rest.as_str();
            let Some(character) = rest.next() else { break };
            match self.starting_with(character).find(|special| here.starts_with(&special.text)) {
                Some(special) => {
                    encode(&mem::take(&mut text), &mut tokens);
                    tokens.push(special.id);
                    rest = here[special.text.len()..].chars();
                }
                None if character == ESCAPE => text.extend(rest.next()),
                None => text.push(character),
            }
        }
        encode(&text, &mut tokens);
        tokens
    }

    fn starting_with(&self, character: char) -> impl Iterator<Item = &Special> {
        self.0.get(&character).into_iter().flatten()
    }
}
