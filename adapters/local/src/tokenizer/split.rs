//! Cuts a text into the words within which tokens are joined.
//!
//! Models publish these rules as regular expressions that look ahead, and the tests hold this code to those. An engine
//! for them would double the component, and compile its Unicode classes anew in every call.

use tolmach_sdk::{Error, Result};
use unicode_general_category::{GeneralCategory::*, get_general_category};

const CONTRACTIONS: [&str; 7] = ["s", "t", "re", "ve", "m", "ll", "d"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Splitter {
    Gpt2,
    /// Each digit alone, and what is between them as GPT-2 cuts it.
    SmolLm,
    Llama3,
    /// As Llama 3, but each digit alone.
    Qwen2,
}

impl Splitter {
    pub fn named(name: &str) -> Result<Self> {
        match name {
            "gpt-2" => Ok(Self::Gpt2),
            "smollm" => Ok(Self::SmolLm),
            "llama-bpe" | "llama3" | "llama-v3" => Ok(Self::Llama3),
            "qwen2" => Ok(Self::Qwen2),
            _ => Err(Error::unsupported(format!(
                "the model's pre-tokenizer is {name:.40?}; those of GPT-2, SmolLM, Llama 3 and Qwen 2 can be run"
            ))),
        }
    }

    pub fn words(self, mut text: &str) -> impl Iterator<Item = &str> {
        std::iter::from_fn(move || {
            let first = text.chars().next()?;
            let length = match self {
                Self::SmolLm if first.is_numeric() => first.len_utf8(),
                Self::SmolLm | Self::Gpt2 => gpt2(text, self == Self::Gpt2),
                Self::Llama3 => llama3(text, first, 3),
                Self::Qwen2 => llama3(text, first, 1),
            };
            let (word, rest) = text.split_at(length);
            text = rest;
            Some(word)
        })
    }
}

/// The length of the first word. Without `numbers`, a digit counts as the end of the text.
fn gpt2(text: &str, numbers: bool) -> usize {
    let is_number = |character: char| numbers && character.is_numeric();
    let space = usize::from(text.starts_with(' '));
    contraction(text, |one, other| one == other)
        .or_else(|| run(text, space, is_letter))
        .or_else(|| run(text, space, is_number))
        .or_else(|| run(text, space, is_symbol))
        .unwrap_or_else(|| spaces(text, |next| numbers || !next.is_numeric()))
}

fn llama3(text: &str, first: char, digits: usize) -> usize {
    let is_break = |character| matches!(character, '\r' | '\n');
    let lead = if is_letter(first) || first.is_numeric() || is_break(first) { 0 } else { first.len_utf8() };
    let number = || text.chars().take(digits).take_while(|it| it.is_numeric()).map(char::len_utf8).reduce(|a, b| a + b);
    let symbols = || run(text, usize::from(first == ' '), is_symbol);
    // The long s is an s to a pattern that ignores case.
    contraction(text, |one, other| one.to_ascii_lowercase() == other || (one, other) == ('ſ', 's'))
        .or_else(|| run(text, lead, is_letter))
        .or_else(number)
        .or_else(|| symbols().map(|end| run(text, end, is_break).unwrap_or(end)))
        .or_else(|| Some(text[..run(text, 0, char::is_whitespace)?].rfind(is_break)? + 1))
        .unwrap_or_else(|| spaces(text, |_| true))
}

fn contraction(text: &str, same: impl Fn(char, char) -> bool) -> Option<usize> {
    let rest = text.strip_prefix('\'')?;
    CONTRACTIONS.iter().find_map(|ending| {
        let mut given = rest.chars();
        let matches = ending.chars().all(|wanted| given.next().is_some_and(|it| same(it, wanted)));
        matches.then(|| text.len() - given.as_str().len())
    })
}

/// The end of the characters of one class that start at `from`, if there are any.
fn run(text: &str, from: usize, class: impl Fn(char) -> bool) -> Option<usize> {
    Some(text.len() - text[from..].trim_start_matches(class).len()).filter(|&end| end > from)
}

/// White space leaves its last character to a word that follows, unless that is all of it.
fn spaces(text: &str, is_word: impl Fn(char) -> bool) -> usize {
    let end = run(text, 0, char::is_whitespace).unwrap_or(text.len());
    let last = text.floor_char_boundary(end - 1);
    if last > 0 && text[end..].starts_with(is_word) { last } else { end }
}

fn is_letter(character: char) -> bool {
    matches!(
        get_general_category(character),
        UppercaseLetter | LowercaseLetter | TitlecaseLetter | ModifierLetter | OtherLetter
    )
}

fn is_symbol(character: char) -> bool {
    !(character.is_whitespace() || character.is_numeric() || is_letter(character))
}
