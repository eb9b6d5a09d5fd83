//! Tool names that a vendor would reject.

use std::collections::{BTreeMap, BTreeSet};

use super::call_ids::{NEW_LENGTH, fresh};
use crate::{Body, Events, TextRequest, ToolChoice, ToolKind};

/// The tool names that a vendor accepts. It must accept ASCII letters, digits and `_`, and 16 of them.
#[derive(Clone, Copy, Debug)]
pub struct ToolNames {
    /// The greatest length.
    pub max_length: usize,
    /// What may appear besides ASCII letters, digits and `_`.
    pub punctuation: &'static str,
    /// Whether the first character must be a letter or `_`.
    pub starts_with_letter: bool,
}

impl ToolNames {
    /// Up to 64 letters, digits, `_` and `-`.
    pub const USUAL: Self = Self { max_length: 64, punctuation: "-", starts_with_letter: false };

    /// Whether a name has the right length and characters.
    pub fn accepts(&self, name: &str) -> bool {
        name.len() <= self.max_length && name.chars().all(|c| self.allows(c)) && self.starts_well(name)
    }

    fn allows(&self, c: char) -> bool {
        c.is_ascii_alphanumeric() || c == '_' || self.punctuation.contains(c)
    }

    fn starts_well(&self, name: &str) -> bool {
        !self.starts_with_letter || name.chars().next().is_none_or(|c| c.is_ascii_alphabetic() || c == '_')
    }

    /// As much of a name as leaves room for a hash. The middle goes, since a long name usually has a server's name at
    /// its start and the tool's own at its end.
    fn stem(&self, name: &str) -> String {
        let mut stem: String = name.chars().map(|c| if self.allows(c) { c } else { '_' }).collect();
        if !self.starts_well(&stem) {
            stem.insert(0, '_');
        }
        stem.push('_');
        let room = self.max_length - NEW_LENGTH;
        let excess = stem.len().saturating_sub(room);
        if excess > 0 {
            stem.drain(room / 3..room / 3 + excess);
        }
        stem
    }
}

impl TextRequest {
    /// Replaces the tool names that the vendor would reject, alike in the tools, the choice, and earlier calls and
    /// results. The calls that are written to `out` get the caller's names back.
    ///
    /// A new name follows from the old one, so it is the same in every turn, and it never equals another name.
    pub fn rewrite_tool_names(&mut self, rule: ToolNames, out: &mut Events) {
        if self.tool_names().all(|name| rule.accepts(name)) {
            return;
        }
        let offered = self.tools.iter().filter(|tool| matches!(tool.kind, ToolKind::Function(_))).count();
        let legal = self.tool_names().take(offered).filter(|name| rule.accepts(name));
        let mut sent: BTreeMap<_, _> = legal.map(|name| (name.clone(), name.clone())).collect();
        let mut taken: BTreeSet<_> = sent.keys().cloned().collect();
        for name in self.tool_names() {
            let new = sent.entry(name.clone()).or_insert_with(|| {
                let keep = rule.accepts(name) && taken.insert(name.clone());
                if keep { name.clone() } else { fresh(&rule.stem(name), name, 0, &mut taken) }
            });
            name.clone_from(new);
        }
        out.restore_tool_names(sent.into_iter().filter(|(old, new)| old != new).map(|(old, new)| (new, old)).collect());
    }

    /// Every mention of a function, with those on offer first.
    fn tool_names(&mut self) -> impl Iterator<Item = &mut String> {
        let offered = self.tools.iter_mut().filter_map(|tool| match &mut tool.kind {
            ToolKind::Function(function) => Some(&mut function.name),
            ToolKind::Custom(_) => None,
        });
        let parts = self.messages.iter_mut().flat_map(|message| &mut message.parts);
        let used = parts.filter_map(|part| match &mut part.body {
            Body::ToolCall(call) => Some(&mut call.name),
            Body::ToolResult(result) => Some(&mut result.name),
            _ => None,
        });
        let chosen = if let Some(ToolChoice::Named(name)) = &mut self.tool_choice { Some(name) } else { None };
        offered.chain(used).chain(chosen)
    }
}
