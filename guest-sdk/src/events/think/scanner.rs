//! Finds a `<think>` section at the start of a text that comes in pieces.

use std::mem;

pub const OPEN: &str = "<think>";
pub const CLOSE: &str = "</think>";

/// What has become certain of the text.
#[derive(Debug, PartialEq)]
pub enum Piece {
    Opened,
    Reasoning(String),
    Closed,
    Text(String),
}

#[derive(Debug, Default)]
pub struct Scanner {
    state: State,
    /// White space at the start, which belongs to the text unless the tag follows.
    blanks: String,
    /// What may be the start of a tag.
    held: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum State {
    #[default]
    Start,
    Section,
    /// The white space between the section and the text.
    Gap,
    Text,
}

impl Scanner {
    pub fn is_in_text(&self) -> bool {
        self.state == State::Text
    }

    pub fn push(&mut self, more: &str) -> Vec<Piece> {
        let text = mem::take(&mut self.held) + more;
        let mut rest = text.as_str();
        let mut pieces = Vec::new();
        if self.state == State::Start {
            let start = rest.trim_start();
            if let Some(section) = start.strip_prefix(OPEN) {
                pieces.push(Piece::Opened);
                self.state = State::Section;
                rest = section;
            } else if OPEN.starts_with(start) {
                self.blanks.push_str(&rest[..rest.len() - start.len()]);
                self.held = start.into();
            } else {
                self.state = State::Text;
                return vec![Piece::Text(mem::take(&mut self.blanks) + rest)];
            }
        }
        if self.state == State::Section {
            if let Some((reasoning, after)) = rest.split_once(CLOSE) {
                pieces.extend([Piece::Reasoning(reasoning.into()), Piece::Closed]);
                self.state = State::Gap;
                rest = after;
            } else {
                let certain = rest.rfind('<').filter(|&at| CLOSE.starts_with(&rest[at..])).unwrap_or(rest.len());
                pieces.push(Piece::Reasoning(rest[..certain].into()));
                self.held = rest[certain..].into();
            }
        }
        if self.state == State::Gap && !rest.trim_start().is_empty() {
            self.state = State::Text;
            rest = rest.trim_start();
        }
        if self.state == State::Text {
            pieces.push(Piece::Text(rest.into()));
        }
        pieces
    }

    /// Gives what was held back. Whatever comes later is text.
    pub fn flush(&mut self) -> Vec<Piece> {
        let held = mem::take(&mut self.held);
        match mem::replace(&mut self.state, State::Text) {
            State::Start => vec![Piece::Text(mem::take(&mut self.blanks) + &held)],
            State::Section => vec![Piece::Reasoning(held), Piece::Closed],
            State::Gap | State::Text => Vec::new(),
        }
    }
}
