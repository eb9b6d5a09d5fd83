//! Text in one plain spelling, with the way back to the original.

use std::ops::Range;

use icu_normalizer::ComposingNormalizerBorrowed;
use icu_properties::{
    CodePointMapData,
    props::{GeneralCategory, GeneralCategoryGroup},
};

use super::escapes;

/// Text in NFKC with its escapes decoded, ASCII's digits and dashes, and no invisible characters. A run of white space
/// is one space, or one line feed if it has a line break.
pub(super) struct Normalised {
    pub text: String,
    /// The pieces that differ from the original, in order.
    changes: Vec<Change>,
}

struct Change {
    original: Range<usize>,
    normalised: Range<usize>,
}

impl Normalised {
    pub fn of(original: &str) -> Self {
        let mut text = String::with_capacity(original.len());
        let mut changes = Vec::new();
        let mut is_in_query = false;
        let mut at = 0;
        while let Some(first) = original[at..].chars().next() {
            let rest = &original[at..];
            let start = text.len();
            is_in_query = first == '=' || is_in_query && !first.is_whitespace();
            let (character, mut length) = match first {
                '+' if is_in_query => (' ', 1),
                _ => escapes::decode(rest).unwrap_or((first, first.len_utf8())),
            };
            let marks = rest[length..].chars().take_while(|mark| is_mark(*mark));
            length += marks.clone().map(char::len_utf8).sum::<usize>();
            if character.is_ascii() && marks.clone().next().is_none() {
                push(&mut text, character);
            } else {
                let nfkc = ComposingNormalizerBorrowed::new_nfkc().normalize_iter([character].into_iter().chain(marks));
                nfkc.filter_map(fold).for_each(|plain| push(&mut text, plain));
            }
            if text[start..] != rest[..length] {
                changes.push(Change { original: at..at + length, normalised: start..text.len() });
            }
            at += length;
        }
        Self { text, changes }
    }

    pub fn is_changed(&self) -> bool {
        !self.changes.is_empty()
    }

    /// The part of the original that a range of this text comes from.
    pub fn original(&self, range: Range<usize>) -> Range<usize> {
        self.source_of(range.start).start..self.source_of(range.end - 1).end
    }

    fn source_of(&self, byte: usize) -> Range<usize> {
        let before = self.changes.partition_point(|change| change.normalised.start <= byte);
        let at = match self.changes[..before].last() {
            Some(change) if change.normalised.contains(&byte) => return change.original.clone(),
            Some(change) => change.original.end + (byte - change.normalised.end),
            None => byte,
        };
        at..at + 1
    }

    /// A range of the original, less any part of an escape at its ends, such as the `n` of `\n`.
    pub fn without_split_escapes(&self, range: Range<usize>) -> Range<usize> {
        let around = |at: usize| {
            let before = self.changes.partition_point(|change| change.original.start < at);
            self.changes[..before].last().map(|change| &change.original).filter(|original| at < original.end)
        };
        let start = around(range.start).map_or(range.start, |escape| escape.end);
        let end = around(range.end).map_or(range.end, |escape| escape.start);
        if start < end { start..end } else { range }
    }
}

fn push(text: &mut String, character: char) {
    let is_break = matches!(character, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}');
    if !character.is_whitespace() {
        text.push(character);
    } else if !text.ends_with([' ', '\n']) {
        text.push(if is_break { '\n' } else { ' ' });
    } else if is_break {
        text.pop();
        text.push('\n');
    }
}

fn fold(character: char) -> Option<char> {
    match category(character) {
        GeneralCategory::Format => None,
        GeneralCategory::DashPunctuation => Some('-'),
        GeneralCategory::DecimalNumber => {
            // Unicode keeps each script's digits in a row, from zero to nine.
            let lower = ('\0'..character).rev().take_while(|lower| category(*lower) == GeneralCategory::DecimalNumber);
            char::from_digit(lower.count() as u32 % 10, 10)
        }
        _ => match character {
            '\u{2212}' | '\u{2043}' => Some('-'),
            '\u{2018}' | '\u{2019}' => Some('\''),
            '\u{201c}' | '\u{201d}' => Some('"'),
            // Variation selectors, and the frame that makes a digit a keycap.
            '\u{fe00}'..='\u{fe0f}' | '\u{20e3}' => None,
            _ => Some(character),
        },
    }
}

fn is_mark(character: char) -> bool {
    !character.is_ascii() && GeneralCategoryGroup::Mark.contains(category(character))
}

fn category(character: char) -> GeneralCategory {
    CodePointMapData::<GeneralCategory>::new().get(character)
}
