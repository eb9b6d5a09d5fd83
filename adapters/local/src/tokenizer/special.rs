//! Finds the tokens that are written out in a prompt, such as `<|im_end|>`, but not where a user typed them.
//!
//! A template joins its own text with users', so theirs is marked beforehand: [`ESCAPE`] goes before the first
//! character of whatever is, or may with the next text become, a control token.

use std::{cmp::Reverse, collections::BTreeMap};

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

pub enum Fragment<'a> {
    Text(&'a str),
    Token(u32),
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

    /// Gives the tokens, and the texts between them with their marks removed.
    pub fn split(&self, prompt: &str, mut each: impl FnMut(Fragment)) {
        let mut text = String::new();
        let mut rest = prompt.chars();
        loop {
            let here = rest.as_str();
            let character = rest.next();
            let special =
                character.and_then(|it| self.starting_with(it).find(|special| here.starts_with(&special.text)));
            if (special.is_some() || character.is_none()) && !text.is_empty() {
                each(Fragment::Text(&text));
                text.clear();
            }
            match (character, special) {
                (None, _) => return,
                (_, Some(special)) => {
                    each(Fragment::Token(special.id));
                    rest = here[special.text.len()..].chars();
                }
                (Some(ESCAPE), _) => text.extend(rest.next()),
                (Some(character), _) => text.push(character),
            }
        }
    }

    fn starting_with(&self, character: char) -> impl Iterator<Item = &Special> {
        self.0.get(&character).into_iter().flatten()
    }
}
