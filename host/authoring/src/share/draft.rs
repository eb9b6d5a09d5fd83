//! A configuration that is being changed, and the list of what has changed in it.

use std::fmt;

use serde_json::Value;

use crate::share::{ShareError, document::Document};

/// One setting that changes. It displays as the lines of a difference.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    /// Such as `adapters.acme.allow.text`.
    pub setting: String,
    /// The value or the item of a list that goes, if any. Where it may hold a key, it is `…`.
    pub old: Option<String>,
    /// The value or the item that comes, if any.
    pub new: Option<String>,
}

impl fmt::Display for Change {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = |sign: char, value: &Option<String>| Some(format!("{sign} {}: {}", self.setting, value.as_ref()?));
        let lines = Vec::from_iter(line('-', &self.old).into_iter().chain(line('+', &self.new)));
        formatter.write_str(&lines.join("\n"))
    }
}

pub struct Draft {
    pub document: Document,
    pub changes: Vec<Change>,
}

impl Draft {
    pub fn new(text: &str) -> Result<Self, ShareError> {
        Ok(Self { document: Document::parse(text)?, changes: Vec::new() })
    }

    pub fn get(&self, path: &[&str]) -> &Value {
        self.document.get(path)
    }

    pub fn keys(&self, path: &[&str]) -> Vec<String> {
        self.get(path).as_object().into_iter().flat_map(|mapping| mapping.keys().cloned()).collect()
    }

    pub fn items(&self, path: &[&str]) -> &[Value] {
        self.get(path).as_array().map_or(&[], Vec::as_slice)
    }

    pub fn providers_of(&self, adapter: &str) -> Vec<String> {
        let is_user = |name: &String| self.get(&["providers", name, "type"]).as_str().unwrap_or(name) == adapter;
        self.keys(&["providers"]).into_iter().filter(is_user).collect()
    }

    /// A null takes the setting away.
    pub fn set(&mut self, path: &[&str], value: Value) -> Result<(), ShareError> {
        let old = self.get(path);
        if *old == value {
            return Ok(());
        }
        if value.is_null() {
            return self.remove(path);
        }
        let old = (!old.is_null()).then(|| shown(path, old));
        self.changes.push(Change { setting: path.join("."), old, new: Some(value.to_string()) });
        self.document.set(path, value)
    }

    pub fn remove(&mut self, path: &[&str]) -> Result<(), ShareError> {
        self.changes.push(Change { setting: path.join("."), old: Some(shown(path, self.get(path))), new: None });
        self.document.remove(path)
    }

    /// Whether a list has this item. A route may be there in its long form.
    pub fn lists(&self, path: &[&str], item: &str) -> bool {
        self.items(path).iter().any(|known| known == item || known["route"] == item)
    }

    /// Adds an item to a list that lacks it.
    pub fn include(&mut self, path: &[&str], item: &str) -> Result<(), ShareError> {
        if self.lists(path, item) {
            return Ok(());
        }
        let item = Value::from(item);
        self.changes.push(Change { setting: path.join("."), old: None, new: Some(item.to_string()) });
        self.document.push(path, item)
    }

    pub fn remove_item(&mut self, path: &[&str], position: usize) -> Result<(), ShareError> {
        let old = self.items(path).get(position).map(Value::to_string);
        self.changes.push(Change { setting: path.join("."), old, new: None });
        self.document.remove_item(path, position)
    }
}

/// A whole entry, a key or an option may be secret.
fn shown(path: &[&str], value: &Value) -> String {
    match path {
        [_, _] | ["providers", _, "api_key" | "options", ..] => "…".into(),
        _ => value.to_string(),
    }
}

/// The same value, written so that the configuration reads no variable in it.
pub fn literal(value: &Value) -> Value {
    match value {
        Value::String(text) => text.replace("${", "$${").into(),
        Value::Array(items) => items.iter().map(literal).collect(),
        Value::Object(members) => members.iter().map(|(name, member)| (name.clone(), literal(member))).collect(),
        other => other.clone(),
    }
}
