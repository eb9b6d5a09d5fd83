//! YAML with variables, read into any `Deserialize` type so that every problem is found, each with its line.
//!
//! The text is parsed first and variables are filled in afterwards, so a variable can never add structure.

mod failure;
mod node;
mod reader;
mod variables;

use serde::de::DeserializeOwned;

pub(crate) use self::{
    failure::{nearest, shown},
    node::Node,
    variables::Unset,
};
use self::{node::Value, reader::Reader, variables::Expansion};
use crate::{Environment, Problem};

/// The most problems to list. Each costs one more pass over the document.
const MAX_PROBLEMS: usize = 100;

/// Reads as much of a node as is right, and adds the rest to `problems`, whose settings are named from `path`.
///
/// Serde stops at its first error. So the value that caused it is set aside and the reading starts again.
pub(crate) fn read<T: DeserializeOwned>(
    node: &Node,
    path: &str,
    environment: &Environment,
    unset: Unset,
    problems: &mut Vec<Problem>,
) -> Option<T> {
    let mut node = node.clone();
    let mut expansion = Expansion::new(environment, problems);
    expansion.fill(&mut node, path, unset);
    let values = expansion.finish();

    while problems.len() < MAX_PROBLEMS && !node.is_set_aside() {
        let failure = match T::deserialize(Reader::new(&node)) {
            Ok(value) => return Some(value),
            Err(failure) => failure,
        };
        let (setting, culprit) = node.follow(path, failure.trail.iter().rev().copied());
        // A setting that is missing because it was set aside has been reported already.
        if !failure.missing.and_then(|key| culprit.get(key)).is_some_and(Node::is_set_aside) {
            let mut message = values.hide(failure.message);
            if let Some(word) = culprit.text().filter(|text| !text.is_empty() && !text.contains([' ', '/'])) {
                message = message.replace(word, &shown(word));
            }
            problems.push(Problem { line: Some(culprit.line), setting, message });
        }
        culprit.value = Value::SetAside;
    }
    None
}
