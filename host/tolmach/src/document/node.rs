//! A YAML document as a tree that knows its lines.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{IgnoredAny, MapAccess, SeqAccess, Visitor, value::SeqAccessDeserializer},
};
use serde_saphyr::{MessageFormatter, NonFiniteFloatPolicy, Span, Spanned, UserMessageFormatter};

use super::redacted;
use crate::Problem;

/// The most values in a document once its aliases are expanded.
const MAX_VALUES: usize = 200_000;
/// The most text in a document once its aliases are expanded, and the most that its variables add.
pub(super) const MAX_TEXT_BYTES: usize = 16 << 20;

/// A value and where it stands. It may hold keys, so it has no `Debug`.
#[derive(Clone, Default)]
pub(crate) struct Node {
    /// Its key, if it is in a mapping.
    pub(super) key: Option<String>,
    /// In a mapping, the line of its key.
    pub(super) line: u64,
    span: Option<Span>,
    pub(super) value: Value,
    pub(super) children: Vec<Node>,
}

#[derive(Clone, Default)]
pub(super) enum Value {
    #[default]
    Null,
    Text(String),
    /// A number or a truth value, and its spelling, since `default_model: 4.10` doesn't mean `4.1`.
    Literal(serde_json::Value, String),
    List,
    Map,
    /// Found to be wrong, and from then on read as if it weren't there.
    Skipped,
}

impl Node {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let text = text.trim_start_matches('\u{feff}');
        // In YAML's plain and single-quoted text, a backslash starts no escape.
        let is_json = serde_json::from_str::<IgnoredAny>(text).is_ok();
        let text = &*if is_json { tolmach_core::lenient::well_formed_str(text) } else { text.into() };
        let mut options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
        // A key or a digest can look like `12e345`.
        options.non_finite_float_policy = NonFiniteFloatPolicy::PassThrough;
        options.alias_limits.max_total_replayed_events = MAX_VALUES;
        if let Some(budget) = &mut options.budget {
            budget.max_nodes = MAX_VALUES;
            budget.max_total_scalar_bytes = MAX_TEXT_BYTES;
            // Many providers that merge one anchor are honest use, and the limits above bound the rest.
            budget.enforce_alias_anchor_ratio = false;
        }
        let mut root: Self = serde_saphyr::from_str_with_options(text, options).map_err(|error| {
            let line = error.location().map(|location| location.line());
            let message = UserMessageFormatter.format_message(error.without_snippet());
            // The parser often notices a line late.
            let end = line.unwrap_or(0) as usize;
            let cause = text.lines().take(end).skip(end.saturating_sub(2)).find_map(likely_cause);
            Problem::new("", cause.map_or_else(|| message.to_string(), |cause| format!("{message}; {cause}"))).at(line)
        })?;
        root.restore_spellings(text);
        Ok(root)
    }

    fn restore_spellings(&mut self, source: &str) {
        let written = |span: Span| source.get(span.byte_offset()? as usize..)?.get(..span.byte_len()? as usize);
        if let Value::Literal(_, spelling) = &mut self.value
            && let Some(written) = self.span.and_then(written)
        {
            *spelling = written.into();
        }
        self.children.iter_mut().for_each(|child| child.restore_spellings(source));
    }

    /// The keys of a mapping; none for any other value.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.children.iter().filter_map(|child| child.key.as_deref())
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.children.iter().find(|child| child.key.as_deref() == Some(key))
    }

    /// The same mapping without these keys.
    pub fn without(mut self, keys: &[&str]) -> Self {
        self.children.retain(|child| child.key.as_deref().is_none_or(|key| !keys.contains(&key)));
        self
    }

    /// The line of a setting such as `providers.gpt.options`, or of the nearest one around it that is there.
    pub fn line_of(&self, setting: &str) -> Option<u64> {
        // Names may hold dots, so the longest that fits is the one meant.
        let (child, rest) = (self.children.iter())
            .filter_map(|child| Some((child, setting.strip_prefix(child.key.as_deref()?)?)))
            .filter(|(_, rest)| rest.is_empty() || rest.starts_with(['.', '[']))
            .min_by_key(|(_, rest)| rest.len())?;
        child.line_of(rest.trim_start_matches('.')).or(Some(child.line))
    }

    /// A single value as it is written.
    pub(super) fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Text(text) | Value::Literal(_, text) => Some(text),
            _ => None,
        }
    }

    pub(super) fn is_skipped(&self) -> bool {
        matches!(self.value, Value::Skipped)
    }

    /// Its name as a setting, given its parent's name and its position there.
    pub(super) fn setting(&self, parent: &str, position: usize) -> String {
        match &self.key {
            Some(key) if parent.is_empty() => redacted(key),
            Some(key) => format!("{parent}.{}", redacted(key)),
            None => format!("{parent}[{position}]"),
        }
    }

    /// The node that these positions lead to, and its name as a setting under `path`.
    pub(super) fn descend(&mut self, path: &str, positions: &[usize]) -> (String, &mut Node) {
        positions.iter().fold((path.into(), self), |(path, node), &position| {
            let child = &mut node.children[position];
            (child.setting(&path, position), child)
        })
    }
}

/// What people often do that makes a line unreadable, and that the parser has no words for.
fn likely_cause(line: &str) -> Option<&'static str> {
    if line.contains('\u{a0}') {
        Some("there is a no-break space here or on the line before, where YAML needs a plain one")
    } else if line.trim_start().starts_with("//") {
        Some("a comment starts with #")
    } else if line.split_once(" ${").is_some_and(|(before, _)| before.replace("${", "").contains(['{', '['])) {
        Some("between brackets a variable needs quotes, as in \"${NAME}\"")
    } else {
        None
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Spanned { value: Content(value, children), referenced, defined, .. } = Spanned::deserialize(deserializer)?;
        Ok(Self { key: None, line: referenced.line(), span: Some(defined.span()), value, children })
    }
}

/// A node's value and children. It is its own visitor.
#[derive(Default)]
struct Content(Value, Vec<Node>);

impl<'de> Deserialize<'de> for Content {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

macro_rules! visit_literals {
    ($($method:ident: $kind:ty $(as $wider:ty)?),*) => {$(
        fn $method<E>(self, value: $kind) -> Result<Self, E> {
            Ok(Self(Value::Literal((value $(as $wider)?).into(), value.to_string()), Vec::new()))
        }
    )*};
}

impl<'de> Visitor<'de> for Content {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a YAML value")
    }

    visit_literals!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_u128: u128 as f64, visit_f64: f64);

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_str<E>(self, text: &str) -> Result<Self, E> {
        Ok(Self(Value::Text(text.into()), Vec::new()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self, A::Error> {
        Ok(Self(Value::List, Vec::deserialize(SeqAccessDeserializer::new(list))?))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self, A::Error> {
        let mut entries = Vec::new();
        while let Some((key, node)) = map.next_entry::<Spanned<String>, Node>()? {
            entries.push(Node { key: Some(key.value), line: key.referenced.line(), ..node });
        }
        Ok(Self(Value::Map, entries))
    }
}
