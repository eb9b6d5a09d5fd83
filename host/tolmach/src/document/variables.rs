//! Fills in `${NAME}` and `${NAME:-default}`. `$${` stands for `${`, and any other `$` for itself.

use std::collections::BTreeMap;

use super::{MAX_PROBLEMS, Node, Value, node::MAX_TEXT_BYTES, read, redacted};
use crate::{Environment, Problem, ProblemKind};

const SYNTAX: &str = "expected `${NAME}` or `${NAME:-default}`; write `$${` for a plain `${`";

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
    /// The variables that were used, by name.
    used: BTreeMap<String, String>,
    added_bytes: usize,
}

impl<'a> Expansion<'a> {
    pub fn new(environment: &'a Environment) -> Self {
        Self { environment, used: BTreeMap::new(), added_bytes: 0 }
    }

    /// Puts the variables' names back in a message, since any of their values may be secret.
    pub fn hide_values(&self, message: String) -> String {
        let long = self.used.iter().filter(|(_, value)| value.len() >= 8);
        long.fold(message, |message, (name, value)| message.replace(value, &format!("${{{name}}}")))
    }

    pub fn fill(&mut self, node: &mut Node, path: &str, unset: Unset, problems: &mut Vec<Problem>) {
        let enabled = node.get("enabled").filter(|enabled| enabled.text().is_some());
        let enabled = enabled.and_then(|enabled| read(enabled, "", self.environment, Unset::Omit, &mut Vec::new()));
        let unset = if enabled == Some(false) { Unset::Omit } else { unset };
        for (position, child) in node.children.iter_mut().enumerate() {
            self.fill(child, &child.setting(path, position), unset, problems);
        }
        let Value::Text(text) = &node.value else { return };
        node.value = self.expand(text, unset).unwrap_or_else(|problem| {
            if problems.len() < MAX_PROBLEMS {
                problems.push(Problem { setting: path.into(), ..problem }.at(Some(node.line)));
            }
            Value::Skipped
        });
    }

    fn expand(&mut self, mut rest: &str, unset: Unset) -> Result<Value, Problem> {
        let malformed = || Problem::new("", SYNTAX);
        let not_set = |message| Problem { kind: ProblemKind::UnsetVariable, ..Problem::new("", message) };
        let mut expanded = String::new();
        let mut missing = Vec::new();
        while let Some((before, after)) = rest.split_once("${") {
            if let Some(before) = before.strip_suffix('$') {
                expanded.extend([before, "${"]);
                rest = after;
                continue;
            }
            let (inside, after) = after.split_once('}').ok_or_else(malformed)?;
            let (name, default) = inside.split_once(":-").map_or((inside, None), |(name, other)| (name, Some(other)));
            let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            if !is_name || inside.contains("${") {
                return Err(malformed());
            }
            expanded.push_str(before);
            match (self.environment.get(name), default) {
                (Some(value), _) => {
                    self.added_bytes += value.len();
                    if self.added_bytes > MAX_TEXT_BYTES {
                        return Err(Problem::new("", format!("variables add more than {} MiB", MAX_TEXT_BYTES >> 20)));
                    }
                    expanded.push_str(&value);
                    self.used.insert(name.into(), value);
                }
                (None, Some(default)) => expanded.push_str(default),
                (None, None) => missing.push(redacted(name)),
            }
            rest = after;
        }
        match missing.as_slice() {
            [] => Ok(Value::Text(expanded + rest)),
            _ if unset == Unset::Omit => Ok(Value::Skipped),
            [name] => Err(not_set(format!("the variable {name} is not set, or is empty"))),
            names => Err(not_set(format!("the variables {} are not set, or are empty", names.join(", ")))),
        }
    }
}
