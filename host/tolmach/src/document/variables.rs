//! Fills in `${NAME}` and `${NAME:-default}`. `$${` stands for `${`, and any other `$` for itself.

use std::collections::BTreeMap;

use super::{
    MAX_PROBLEMS,
    node::{MAX_TEXT_BYTES, Node, Value, join},
    read, shown,
};
use crate::{Environment, Problem};

/// What becomes of a value whose variable is unset.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Unset {
    /// It is a problem, except under something that has `enabled: false`.
    Report,
    /// It is left out.
    Omit,
}

pub(super) struct Expansion<'a> {
    environment: &'a Environment,
    problems: &'a mut Vec<Problem>,
    used: Values,
    added_bytes: usize,
}

/// The variables that were used, by name.
pub(super) struct Values(BTreeMap<String, String>);

impl Values {
    /// Puts the variables' names back in a message, since any of their values may be secret.
    pub fn hide(&self, message: String) -> String {
        let long = self.0.iter().filter(|(_, value)| value.len() >= 8);
        long.fold(message, |message, (name, value)| message.replace(value, &format!("${{{name}}}")))
    }
}

enum Fault {
    Unset(String),
    Other(String),
}

impl<'a> Expansion<'a> {
    pub fn new(environment: &'a Environment, problems: &'a mut Vec<Problem>) -> Self {
        Self { environment, problems, used: Values(BTreeMap::new()), added_bytes: 0 }
    }

    pub fn finish(self) -> Values {
        self.used
    }

    pub fn fill(&mut self, node: &mut Node, path: &str, unset: Unset) {
        let enabled = node.get("enabled").filter(|enabled| enabled.text().is_some());
        let enabled = enabled.and_then(|enabled| read(enabled, "", self.environment, Unset::Omit, &mut Vec::new()));
        let unset = if enabled == Some(false) { Unset::Omit } else { unset };
        match &mut node.value {
            Value::Text(text) if text.contains("${") => match self.expand(text) {
                Ok(expanded) => *text = expanded,
                Err(fault) => {
                    let message = match fault {
                        Fault::Unset(_) if unset == Unset::Omit => None,
                        Fault::Unset(message) | Fault::Other(message) => Some(message),
                    };
                    let message = message.filter(|_| self.problems.len() < MAX_PROBLEMS);
                    let line = Some(node.line);
                    self.problems.extend(message.map(|message| Problem { line, setting: path.into(), message }));
                    node.value = Value::SetAside;
                }
            },
            Value::List(items) => {
                for (position, item) in items.iter_mut().enumerate() {
                    self.fill(item, &format!("{path}[{position}]"), unset);
                }
            }
            Value::Map(entries) => entries.iter_mut().for_each(|(key, item)| self.fill(item, &join(path, key), unset)),
            _ => {}
        }
    }

    fn expand(&mut self, mut rest: &str) -> Result<String, Fault> {
        let (mut expanded, mut unset) = (String::new(), Vec::new());
        while let Some((before, after)) = rest.split_once("${") {
            if let Some(before) = before.strip_suffix('$') {
                expanded.extend([before, "${"]);
                rest = after;
                continue;
            }
            let malformed =
                || Fault::Other("expected `${NAME}` or `${NAME:-default}`; write `$${` for a plain `${`".into());
            let (inside, after) = after.split_once('}').ok_or_else(malformed)?;
            let (name, default) = inside.split_once(":-").map_or((inside, None), |(name, other)| (name, Some(other)));
            if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') || inside.contains("${")
            {
                return Err(malformed());
            }
            expanded.push_str(before);
            match (self.environment.get(name), default) {
                (Some(value), _) => {
                    self.added_bytes += value.len();
                    if self.added_bytes > MAX_TEXT_BYTES {
                        return Err(Fault::Other(format!("variables add more than {} MiB", MAX_TEXT_BYTES >> 20)));
                    }
                    expanded.push_str(&value);
                    self.used.0.insert(name.into(), value);
                }
                (None, Some(default)) => expanded.push_str(default),
                (None, None) => unset.push(shown(name)),
            }
            rest = after;
        }
        match unset.as_slice() {
            [] => Ok(expanded + rest),
            [name] => Err(Fault::Unset(format!("the variable {name} is not set, or is empty"))),
            names => Err(Fault::Unset(format!("the variables {} are not set, or are empty", names.join(", ")))),
        }
    }
}
