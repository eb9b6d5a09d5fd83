//! Path templates.
//!
//! | Segment | Matches |
//! |---|---|
//! | `chat` | itself, to the letter |
//! | `{id}`, `{model}:count` | one segment, with at least one character in place of the braces |
//! | `{model+}`, `{model+}:count` | the same, over one or more segments |
//! | `**` | the rest of the path |

use percent_encoding::percent_decode_str;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct PathTemplate(Vec<Segment>);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Segment {
    Literal(String),
    Variable { before: String, after: String, spans: bool },
    Rest,
}

impl PathTemplate {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let segments = text.strip_prefix('/').ok_or("the path must start with `/`")?;
        if text.contains(['?', '#']) {
            return Err("a route has no query: any query is allowed");
        }
        if !is_plain(text) {
            return Err("the path must be ASCII, with no dot segments or backslashes");
        }
        let segments = segments.split('/').map(Segment::parse).collect::<Result<Vec<_>, _>>()?;
        if segments.iter().rev().skip(1).any(|segment| *segment == Segment::Rest) {
            return Err("`**` must come last");
        }
        // With one at most, matching never has to search.
        if segments.iter().filter(|segment| segment.spans()).count() > 1 {
            return Err("only one part of a path may span segments");
        }
        Ok(Self(segments))
    }

    /// Whether a path that [`is_plain`] fits.
    pub fn matches(&self, path: &str) -> bool {
        let Some(mut rest) = path.strip_prefix('/') else { return false };
        let Some(spare) = rest.split('/').count().checked_sub(self.0.len()) else { return false };
        for segment in &self.0 {
            let end = rest.match_indices('/').nth(if segment.spans() { spare } else { 0 });
            let (text, next) = rest.split_at(end.map_or(rest.len(), |(at, _)| at));
            if !segment.matches(text) {
                return false;
            }
            rest = next.strip_prefix('/').unwrap_or(next);
        }
        spare == 0 || self.0.iter().any(Segment::spans)
    }
}

impl Segment {
    fn parse(text: &str) -> Result<Self, &'static str> {
        let is_literal = |text: &str| !text.contains(['{', '}', '*']);
        let variable = text.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?)));
        match variable {
            None if text == "**" => Ok(Self::Rest),
            None if is_literal(text) => Ok(Self::Literal(text.into())),
            Some((before, (name, after))) if [before, name, after].into_iter().all(is_literal) => {
                Ok(Self::Variable { before: before.into(), after: after.into(), spans: name.ends_with('+') })
            }
            _ => Err("a segment is plain text, text with one `{name}` in it, or `**`"),
        }
    }

    fn spans(&self) -> bool {
        matches!(self, Self::Rest | Self::Variable { spans: true, .. })
    }

    fn matches(&self, text: &str) -> bool {
        match self {
            Self::Literal(literal) => literal == text,
            // A server that takes `;` to start parameters would read `keys;x:count` as `keys`.
            Self::Variable { before, after, .. } => {
                text.strip_prefix(before).and_then(|text| text.strip_suffix(after)).is_some_and(|value| {
                    !value.is_empty() && !percent_decode_str(value).any(|byte| b";?#".contains(&byte))
                })
            }
            Self::Rest => true,
        }
    }
}

/// Whether a path names the same place to every server, however that decodes and tidies it.
pub(crate) fn is_plain(path: &str) -> bool {
    let Ok(decoded) = percent_decode_str(path).decode_utf8() else { return false };
    let is_dots = |segment: &str| {
        let name = segment.split(';').next().unwrap_or_default();
        !segment.is_empty() && name.chars().all(|letter| matches!(letter, '.' | ' '))
    };
    path.is_ascii()
        && !decoded.contains(|letter: char| letter.is_control() || matches!(letter, '\\' | '%'))
        && !decoded.contains("//")
        && !decoded.split('/').any(is_dots)
}
