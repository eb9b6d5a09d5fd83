//! Changes a YAML or JSON document in place, so that its comments and layout stay.
//!
//! Each change is read back. One that would mean anything else, as it might beside an anchor, is refused.

mod outline;
#[cfg(test)]
mod tests;

use std::ops::Range;

use serde_json::{Value, json};

use self::outline::{Node, Shape, Style};
use crate::share::ShareError;

const MARK: &str = "\u{feff}";

pub struct Document {
    has_mark: bool,
    /// Whether its lines end with a carriage return alone. They are edited as line feeds.
    has_bare_returns: bool,
    text: String,
    meaning: Value,
}

/// What to put in the place of some text.
type Splice = (Range<usize>, String);

impl Document {
    pub fn parse(text: &str) -> Result<Self, ShareError> {
        let (has_mark, text) = (text.starts_with(MARK), text.trim_start_matches(MARK));
        let meaning = meaning(text).ok_or_else(|| ShareError::Refused("the configuration is not valid YAML".into()))?;
        let has_bare_returns = text.contains('\r') && !text.contains('\n');
        let text = if has_bare_returns { text.replace('\r', "\n") } else { text.into() };
        Ok(Self { has_mark, has_bare_returns, text, meaning })
    }

    pub fn into_text(self) -> String {
        let text = if self.has_bare_returns { self.text.replace('\n', "\r") } else { self.text };
        if self.has_mark { format!("{MARK}{text}") } else { text }
    }

    pub fn get(&self, path: &[&str]) -> &Value {
        path.iter().fold(&self.meaning, |value, key| &value[key])
    }

    pub fn set(&mut self, path: &[&str], value: Value) -> Result<(), ShareError> {
        let splice = match Node::parse(&self.text) {
            Some(root) => self.setting(&root, path, &value),
            None => Some(self.after_line(self.text.len(), &block(path, &value, 0))),
        };
        self.apply(splice, path, value)
    }

    /// Adds an item to a list, which need not exist yet.
    pub fn push(&mut self, path: &[&str], item: Value) -> Result<(), ShareError> {
        let Some(items) = self.get(path).as_array() else { return self.set(path, json!([item])) };
        let longer = items.iter().chain([&item]).cloned().collect();
        let root = Node::parse(&self.text);
        let list = root.as_ref().and_then(|root| path.iter().try_fold(root, |node, key| Some(&node.entry(key)?[1])));
        let splice = list.and_then(|list| match list.shape {
            Shape::List(Style::Flow) => self.within_brackets(list, "", &item),
            _ => {
                let dash = self.text[..list.children.first()?.place.as_ref()?.start].rfind('-')?;
                Some(self.after_line(list.last_end()?, &format!("{:1$}- {item}", "", self.column(dash))))
            }
        });
        self.apply(splice, path, longer)
    }

    fn setting(&self, mapping: &Node, path: &[&str], value: &Value) -> Option<Splice> {
        let (Shape::Mapping(style), [key, rest @ ..]) = (&mapping.shape, path) else { return None };
        let indent = || Some(self.column(mapping.children.first()?.place.as_ref()?.start));
        let Some([name, old]) = mapping.entry(key) else {
            return match style {
                Style::Flow => self.within_brackets(mapping, &format!("{}: ", json!(key)), &nested(rest, value)),
                Style::Block => Some(self.after_line(mapping.last_end()?, &block(path, value, indent()?))),
            };
        };
        if !rest.is_empty() && !old.children.is_empty() {
            return self.setting(old, rest, value);
        }
        let name_end = name.place.as_ref()?.end;
        let colon_end = name_end + self.text[name_end..].find(':')? + 1;
        let written =
            if *style == Style::Block && rest.is_empty() { inline(value) } else { nested(rest, value).to_string() };
        Some(match (old.place.clone(), *style == Style::Block && !rest.is_empty()) {
            (Some(place), false) => (place, written),
            (None, false) => (colon_end..colon_end, format!(" {written}")),
            // An empty value gives way to a block, and the comment beside it stays.
            (place, true) => {
                let end = place.map_or(colon_end, |place| place.end);
                let (line_end, lines) = self.after_line(end, &block(rest, value, indent()? + 2));
                (colon_end..line_end.end, format!("{}{lines}", &self.text[end..line_end.start]))
            }
        })
    }

    /// Adds a last item. It gets lines of its own if the closing bracket has one.
    fn within_brackets(&self, collection: &Node, label: &str, value: &Value) -> Option<Splice> {
        let place = collection.place.as_ref()?;
        let Some(end) = collection.last_end() else {
            return Some((place.start + 1..place.start + 1, format!("{label}{value}")));
        };
        let Some((beside, _)) = self.text[end..place.end].split_once('\n') else {
            return Some((end..end, format!(", {label}{value}")));
        };
        let first = collection.children.first()?.place.as_ref()?.start;
        let before = &self.text[first - self.column(first)..first];
        let indent = before.replace(|letter| letter != '\t', " ");
        let lines = format!("{indent}{label}{value:#}").replace('\n', &format!("\n{indent}"));
        let (line_end, lines) = self.after_line(end, &lines);
        let comma = if beside.trim_start().starts_with(',') { "" } else { "," };
        Some((end..line_end.end, format!("{comma}{}{lines}", &self.text[end..line_end.start])))
    }

    /// Adds lines after the one that has this position.
    fn after_line(&self, position: usize, lines: &str) -> Splice {
        let end = self.text[position..].find('\n').map_or(self.text.len(), |length| position + length + 1);
        let unfinished = if end == 0 || self.text[..end].ends_with('\n') { "" } else { "\n" };
        let newline = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        (end..end, format!("{unfinished}{lines}\n").replace('\n', newline))
    }

    fn column(&self, position: usize) -> usize {
        position - self.text[..position].rfind('\n').map_or(0, |newline| newline + 1)
    }

    fn apply(&mut self, splice: Option<Splice>, path: &[&str], value: Value) -> Result<(), ShareError> {
        let refused = || ShareError::Edit { setting: path.join("."), value: value.to_string() };
        let (place, written) = splice.ok_or_else(refused)?;
        let mut expected = self.meaning.clone();
        let slot =
            path.iter().try_fold(&mut expected, |at, key| (at.is_null() || at.is_object()).then(|| &mut at[key]));
        *slot.ok_or_else(refused)? = value.clone();

        let text = [&self.text[..place.start], &written, &self.text[place.end..]].concat();
        self.meaning = meaning(&text).filter(|meaning| *meaning == expected).ok_or_else(refused)?;
        self.text = text;
        Ok(())
    }
}

/// The value that a text holds. Errors are dropped, since they may quote a key.
fn meaning(text: &str) -> Option<Value> {
    let mut options = serde_saphyr::options! { strict_booleans: true };
    options.budget.iter_mut().for_each(|budget| budget.enforce_alias_anchor_ratio = false);
    serde_saphyr::from_str_with_options(text, options).ok()
}

fn nested(path: &[&str], value: &Value) -> Value {
    path.iter().rev().fold(value.clone(), |inner, key| json!({*key: inner}))
}

fn block(path: &[&str], value: &Value, indent: usize) -> String {
    let keys =
        path.iter().enumerate().map(|(depth, key)| format!("{:1$}{2}:", "", indent + 2 * depth, inline(&json!(key))));
    format!("{} {}", keys.collect::<Vec<_>>().join("\n"), inline(value))
}

/// JSON, which is YAML too, but with no quotes around a word that needs none.
fn inline(value: &Value) -> String {
    let is_plain = |text: &&str| {
        text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./:@".contains(&byte))
            && meaning(text).as_ref() == Some(value)
    };
    value.as_str().filter(is_plain).map_or_else(|| value.to_string(), Into::into)
}
