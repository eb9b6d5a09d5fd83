//! A YAML document as a tree that knows its lines.

use std::{fmt, ops::Range};

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, SeqAccess, Visitor},
};
use serde_saphyr::{MessageFormatter, NonFiniteFloatPolicy, Spanned, UserMessageFormatter};

use super::shown;
use crate::Problem;

/// The most values in a document once its aliases are expanded.
const MAX_VALUES: usize = 200_000;
/// The most text in a document once its aliases are expanded, and the most that its variables add.
pub(super) const MAX_TEXT_BYTES: usize = 16 << 20;

/// A value and where it stands. It may hold keys, so it has no `Debug`.
#[derive(Clone, Default)]
pub(crate) struct Node {
    /// In a mapping, the line of its key.
    pub line: u64,
    pub(super) value: Value,
}

#[derive(Clone, Default)]
pub(super) enum Value {
    #[default]
    Null,
    Text(String),
    /// A number or a truth value. Its spelling is kept, since `default_model: 4.10` doesn't mean `4.1`.
    Literal {
        meaning: serde_json::Value,
        spelling: String,
        place: Option<Range<usize>>,
    },
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
    /// Found to be wrong, and from then on read as if it weren't there.
    SetAside,
}

impl Node {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let text = text.trim_start_matches('\u{feff}');
        let mut options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
        // A key or a digest can look like `12e345`.
        options.non_finite_float_policy = NonFiniteFloatPolicy::PassThrough;
        options.alias_limits.max_total_replayed_events = MAX_VALUES;
        if let Some(budget) = &mut options.budget {
            (budget.max_nodes, budget.max_total_scalar_bytes) = (MAX_VALUES, MAX_TEXT_BYTES);
            // Many providers that merge one anchor are honest use, and the limits above bound the rest.
            budget.enforce_alias_anchor_ratio = false;
        }
        let mut root: Self = serde_saphyr::from_str_with_options(text, options).map_err(|error| {
            let line = error.location().map(|location| location.line());
            let message = UserMessageFormatter.format_message(error.without_snippet());
            // The parser often notices a line late.
            let mut near =
                text.lines().take(line.unwrap_or(0) as usize).skip(line.unwrap_or(0).saturating_sub(2) as usize);
            let message =
                near.find_map(likely_cause).map_or_else(|| message.to_string(), |cause| format!("{message}; {cause}"));
            Problem { line, setting: String::new(), message }
        })?;
        root.restore_spellings(text);
        Ok(root)
    }

    fn restore_spellings(&mut self, source: &str) {
        match &mut self.value {
            Value::Literal { spelling, place, .. } => {
                if let Some(written) = place.take().and_then(|place| source.get(place)) {
                    *spelling = written.into();
                }
            }
            Value::List(items) => items.iter_mut().for_each(|item| item.restore_spellings(source)),
            Value::Map(entries) => entries.iter_mut().for_each(|(_, item)| item.restore_spellings(source)),
            Value::Null | Value::Text(_) | Value::SetAside => {}
        }
    }

    /// The entries of a mapping; none for any other value.
    pub fn entries(&self) -> &[(String, Node)] {
        if let Value::Map(entries) = &self.value { entries } else { &[] }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries().iter().find_map(|(name, node)| (name == key).then_some(node))
    }

    /// The same mapping, with nothing under these keys.
    pub fn emptying(&self, keys: &[&str]) -> Self {
        let mut copy = self.clone();
        if let Value::Map(entries) = &mut copy.value {
            entries.iter_mut().filter(|(key, _)| keys.contains(&&**key)).for_each(|(_, node)| node.value = Value::Null);
        }
        copy
    }

    /// The line of a setting such as `providers.gpt.options`, or of the nearest one around it that is there.
    pub fn line_of(&self, setting: &str) -> Option<u64> {
        // Names may hold dots, so the longest that fits is the one meant.
        let (_, node, rest) = (self.entries().iter())
            .filter_map(|(key, node)| Some((key, node, setting.strip_prefix(key.as_str())?)))
            .filter(|(_, _, rest)| rest.is_empty() || rest.starts_with(['.', '[']))
            .max_by_key(|(key, ..)| key.len())?;
        node.line_of(rest.trim_start_matches('.')).or(Some(node.line))
    }

    /// A single value as it is written.
    pub(super) fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Text(text) | Value::Literal { spelling: text, .. } => Some(text),
            _ => None,
        }
    }

    pub(super) fn is_set_aside(&self) -> bool {
        matches!(self.value, Value::SetAside)
    }

    /// The node that these positions lead to, and its name as a setting under `path`.
    pub(super) fn follow(&mut self, path: &str, mut trail: impl Iterator<Item = usize>) -> (String, &mut Node) {
        let is_container = matches!(self.value, Value::List(_) | Value::Map(_));
        let Some(position) = trail.next().filter(|_| is_container) else { return (path.into(), self) };
        match &mut self.value {
            Value::List(items) => items[position].follow(&format!("{path}[{position}]"), trail),
            Value::Map(entries) => {
                let (key, node) = &mut entries[position];
                node.follow(&join(path, key), trail)
            }
            _ => unreachable!("only containers have positions"),
        }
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

/// The name of the setting `key` under `path`.
pub(super) fn join(path: &str, key: &str) -> String {
    if path.is_empty() { shown(key) } else { format!("{path}.{}", shown(key)) }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Spanned { mut value, referenced, defined, .. } = Spanned::<Value>::deserialize(deserializer)?;
        if let Value::Literal { place, .. } = &mut value {
            let span = defined.span().byte_offset().zip(defined.span().byte_len());
            *place = span.map(|(start, length)| start as usize..(start + length) as usize);
        }
        Ok(Self { line: referenced.line(), value })
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyValue)
    }
}

struct AnyValue;

macro_rules! visit_literals {
    ($($method:ident: $kind:ty,)*) => {$(
        fn $method<E>(self, value: $kind) -> Result<Value, E> {
            Ok(Value::Literal { meaning: value.into(), spelling: value.to_string(), place: None })
        }
    )*};
}

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a YAML value")
    }

    visit_literals! {
        visit_bool: bool,
        visit_i64: i64,
        visit_u64: u64,
        visit_f64: f64,
    }

    fn visit_u128<E>(self, value: u128) -> Result<Value, E> {
        Ok(Value::Literal { meaning: (value as f64).into(), spelling: value.to_string(), place: None })
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(Value::Text(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| list.next_element().transpose()).collect::<Result<_, _>>().map(Value::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut entries = Vec::new();
        while let Some((key, node)) = map.next_entry::<Spanned<String>, Node>()? {
            entries.push((key.value, Node { line: key.referenced.line(), ..node }));
        }
        Ok(Value::Map(entries))
    }
}
