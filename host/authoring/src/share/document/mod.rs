//! Changes a YAML or JSON document with `yaml-edit`, so that its comments and layout stay.
//!
//! Each change is read back with the host's own parser. One that would mean anything else, as it might beside an
//! anchor, is refused.

#[cfg(test)]
mod tests;

use serde_json::{Map, Value, json};
use yaml_edit::{Mapping, YamlFile, YamlNode};

use crate::share::ShareError;

const BYTE_ORDER_MARK: char = '\u{feff}';

pub struct Document {
    pub text: String,
    meaning: Value,
}

impl Document {
    pub fn parse(text: &str) -> Result<Self, ShareError> {
        let meaning = meaning(text).ok_or_else(|| ShareError::Refused("the configuration is not valid YAML".into()))?;
        Ok(Self { text: text.into(), meaning })
    }

    pub fn get(&self, path: &[&str]) -> &Value {
        path.iter().fold(&self.meaning, |value, key| &value[key])
    }

    pub fn set(&mut self, path: &[&str], value: Value) -> Result<(), ShareError> {
        self.edit(path, &value, |parent, key| {
            parent.set(key_node(parent, key)?, node(&value, parent.is_flow_style())?);
            Some(())
        })
    }

    /// Adds an item to a list, which need not exist yet.
    pub fn push(&mut self, path: &[&str], item: Value) -> Result<(), ShareError> {
        let Some(items) = self.get(path).as_array() else { return self.set(path, json!([item])) };
        let longer = items.iter().chain([&item]).cloned().collect();
        self.edit(path, &longer, |parent, key| {
            let list = parent.get_sequence(key)?;
            list.push(node(&item, list.is_flow_style())?);
            Some(())
        })
    }

    /// Takes away a setting, with the comments inside it.
    pub fn remove(&mut self, path: &[&str]) -> Result<(), ShareError> {
        self.cut(path, |value, key| value.as_object_mut()?.remove(key), |parent, key| parent.remove(key).map(drop))
    }

    pub fn remove_item(&mut self, path: &[&str], position: usize) -> Result<(), ShareError> {
        self.cut(
            path,
            |value, key| {
                let items = value.get_mut(key)?.as_array_mut().filter(|items| position < items.len())?;
                Some(items.remove(position))
            },
            |parent, key| parent.get_sequence(key)?.remove(position).map(drop),
        )
    }

    /// Takes the same thing from the meaning and from the text of the mapping that holds `path`, if they then agree.
    fn cut(
        &mut self,
        path: &[&str],
        from_meaning: impl FnOnce(&mut Value, &str) -> Option<Value>,
        from_text: impl FnOnce(&Mapping, &str) -> Option<()>,
    ) -> Result<(), ShareError> {
        let edited = || {
            let (key, parents) = path.split_last()?;
            let mut expected = self.meaning.clone();
            from_meaning(parents.iter().try_fold(&mut expected, |value, parent| value.get_mut(parent))?, key)?;
            let file: YamlFile = self.text.parse().ok()?;
            let root = file.ensure_document().as_mapping()?;
            from_text(&parents.iter().try_fold(root, |mapping, parent| mapping.get_mapping(parent))?, key)?;
            let text = file.to_string();
            Self::parse(&space_bracket(&self.text, &text).unwrap_or(text))
                .ok()
                .filter(|edited| edited.meaning == expected)
        };
        *self = edited().ok_or_else(|| ShareError::Delete { setting: path.join(".") })?;
        Ok(())
    }

    /// Makes a change to the mapping that holds `path`, and keeps it if it sets `path` to `value` and does nothing else.
    fn edit(
        &mut self,
        path: &[&str],
        value: &Value,
        change: impl FnOnce(&Mapping, &str) -> Option<()>,
    ) -> Result<(), ShareError> {
        let edited = || {
            let (key, parents) = path.split_last()?;
            let mut file: YamlFile = self.text.parse().ok()?;
            if file.ensure_document().as_mapping().is_none() {
                // A `---` with nothing after it is an empty value, which takes no keys until it has a first one.
                file = format!("{}\n{}:\n", self.text.trim_end(), path[0]).parse().ok()?;
            }
            let mut mapping = file.ensure_document().as_mapping()?;
            let mut expected = self.meaning.clone();
            let mut place = &mut expected;
            for parent in parents {
                place = entry(place, parent)?;
                if place.is_null() || *place == json!({}) {
                    let empty =
                        if mapping.is_flow_style() { Mapping::new_flow() } else { Mapping::new_pending_block() };
                    mapping.set(key_node(&mapping, parent)?, empty);
                }
                mapping = mapping.get_mapping(parent)?;
            }
            *entry(place, key)? = value.clone();
            change(&mapping, key)?;
            let text = file.to_string();
            Self::parse(&indent_addition(&self.text, &text).unwrap_or(text))
                .ok()
                .filter(|edited| edited.meaning == expected)
        };
        *self = edited().ok_or_else(|| ShareError::Edit { setting: path.join("."), value: value.to_string() })?;
        Ok(())
    }
}

/// The value that a text holds. Errors are dropped, since they may quote a key.
fn meaning(text: &str) -> Option<Value> {
    let mut options = serde_saphyr::options! { strict_booleans: true };
    if let Some(budget) = &mut options.budget {
        budget.enforce_alias_anchor_ratio = false;
    }
    serde_saphyr::from_str_with_options(text.trim_start_matches(BYTE_ORDER_MARK), options).ok()
}

/// A mapping's entry, which is added if it is not there.
fn entry<'a>(mapping: &'a mut Value, key: &str) -> Option<&'a mut Value> {
    (mapping.is_null() || mapping.is_object()).then(|| &mut mapping[key])
}

/// `yaml-edit` writes a new item on one line, often that of the item before. In indented JSON, this lays it out.
fn indent_addition(old: &str, new: &str) -> Option<String> {
    serde_json::from_str::<Value>(old.trim_start_matches(BYTE_ORDER_MARK)).ok()?;
    let common = common_length(old, new);
    let (before, after) = old.split_at_checked(common)?;
    let added = new.get(common..)?.strip_suffix(after)?.strip_prefix(',')?.trim_start();
    let line_end = ["\r\n", "\n"].into_iter().find(|line_end| after.starts_with(line_end))?;
    let indent: String = before.lines().last()?.chars().take_while(|letter| letter.is_whitespace()).collect();
    let lines = match serde_json::from_str::<Map<_, _>>(&format!("{{{added}}}")) {
        Ok(entry) => entry.iter().map(|(key, value)| format!(",\n{}: {value:#}", json!(key))).collect(),
        Err(_) => format!(",\n{added}"),
    };
    Some([before, &lines.replace('\n', &format!("{line_end}{indent}")), after].concat())
}

/// With a last item, `yaml-edit` takes the white space before the closing bracket. This puts it back.
fn space_bracket(old: &str, new: &str) -> Option<String> {
    let (before, after) = new.split_at_checked(common_length(old, new))?;
    let removed = old.get(before.len()..)?.strip_suffix(after)?;
    let space = &removed[removed.trim_end().len()..];
    (removed.starts_with(',') && after.starts_with(['}', ']'])).then(|| [before, space, after].concat())
}

fn common_length(old: &str, new: &str) -> usize {
    old.bytes().zip(new.bytes()).take_while(|(old, new)| old == new).count()
}

/// Between brackets a key has quotes, so that JSON stays JSON.
fn key_node(mapping: &Mapping, key: &str) -> Option<YamlNode> {
    node(&json!(key), mapping.is_flow_style())
}

/// A value as JSON, which is YAML too. Outside brackets, a word that needs no quotes has none.
fn node(value: &Value, is_in_brackets: bool) -> Option<YamlNode> {
    let is_plain = |text: &&str| {
        text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./:@".contains(&byte))
            && meaning(text).as_ref() == Some(value)
    };
    let plain = value.as_str().filter(|text| !is_in_brackets && is_plain(text));
    let written = plain.map_or_else(|| value.to_string(), Into::into);
    format!("value: {written}").parse::<yaml_edit::Document>().ok()?.get("value")
}
