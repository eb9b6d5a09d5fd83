//! YAML with variables, read into any `Deserialize` type so that every problem is found, each with its line.
//!
//! serde-saphyr parses the text into a tree, and variables are filled in afterwards, so a variable can never add
//! structure. Its own typed reading would stop at the first problem, and its variables don't work inside quotes.

mod error;
mod node;
mod reader;
mod variables;

use serde::de::DeserializeOwned;

use self::{error::ReadError, node::Value, variables::Expansion};
pub(crate) use self::{
    error::{nearest, redacted},
    node::Node,
    variables::Unset,
};
use crate::{Environment, Problem};

/// The most problems to list. Each costs one more pass over the document.
const MAX_PROBLEMS: usize = 100;

/// Reads as much of a node as is right, and adds the rest to `problems`, whose settings are named from `path`.
///
/// Serde stops at its first error. So the value that caused it is skipped and the reading starts again.
pub(crate) fn read<T: DeserializeOwned>(
    node: &Node,
    path: &str,
    environment: &Environment,
    unset: Unset,
    problems: &mut Vec<Problem>,
) -> Option<T> {
    let mut root = node.clone();
    let mut expansion = Expansion::new(environment);
    expansion.fill(&mut root, path, unset, problems);

    while problems.len() < MAX_PROBLEMS && !root.is_skipped() {
        let (error, positions) = match reader::read(&root) {
            Ok(value) => return Some(value),
            Err(failure) => failure,
        };
        let (setting, culprit) = root.descend(path, &positions);
        let is_consequence = match error {
            ReadError::Missing(key) => culprit.get(key).is_some_and(Node::is_skipped),
            ReadError::Invalid(_) => culprit.children.iter().any(Node::is_skipped),
            ReadError::Unexpected(_) => false,
        };
        if !is_consequence {
            let mut message = expansion.hide_values(error.to_string());
            if let Some(word) = culprit.text().filter(|text| !text.is_empty() && !text.contains([' ', '/'])) {
                message = message.replace(word, &redacted(word));
            }
            problems.push(Problem::new(setting, message).at(Some(culprit.line)));
        }
        culprit.value = Value::Skipped;
    }
    None
}
