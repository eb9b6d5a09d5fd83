//! One schema for two that both apply.

use std::{collections::HashSet, mem};

use indexmap::map::Entry;

use super::{
    MAX_DEPTH, Obstacle,
    keywords::is_annotation,
    node::{Node, Object},
    rewriter::Rewriter,
};

impl Rewriter<'_> {
    /// Adds the keywords of `other`. Where the two disagree, the schema's own stands and the other's is described.
    pub(super) fn merge(&mut self, schema: &mut Object, other: Object) {
        // Each closes only its own properties, so the two together allow more.
        let closes = |schema: &Object| schema.contains_key("additionalProperties");
        let lists = |schema: &Object| schema.contains_key("properties");
        if (closes(schema) && lists(&other)) || (closes(&other) && lists(schema)) {
            self.cut.insert("allOf".into());
        }
        let mut disputed = Object::new();
        for (keyword, value) in other {
            let Some(own) = schema.get_mut(&keyword) else {
                schema.insert(keyword, value);
                continue;
            };
            match (keyword.as_str(), own, value) {
                ("properties", Node::Object(own), Node::Object(more)) => merge_properties(own, more),
                ("required" | "allOf", Node::Array(own), Node::Array(more)) => own.extend(more),
                (_, own, value) if *own == value || is_annotation(&keyword) => {}
                (_, _, value) => _ = disputed.insert(keyword, value),
            }
        }
        self.disputed.extend((!disputed.is_empty()).then_some(disputed));
    }

    /// Merges the members of `allOf` into a schema, and its reference's target too if `inlines`.
    pub(super) fn collapse(&mut self, schema: &mut Object, inlines: bool) -> Result<(), Obstacle> {
        for _ in 0..MAX_DEPTH {
            if inlines {
                self.inline(schema)?;
            }
            let Some(members) = schema.shift_remove("allOf") else {
                self.settle(schema);
                return Ok(());
            };
            let members = members.into_items();
            let is_alone = members.len() == 1 && schema.keys().all(|keyword| is_annotation(keyword));
            let outer = self.open.len();
            let mut opened = Vec::new();
            for member in members {
                let mut member = member.into_keywords();
                if !is_alone {
                    self.inline(&mut member)?;
                    opened.extend(self.open.drain(outer..));
                }
                self.merge(schema, member);
            }
            self.open.extend(opened.into_iter().take(MAX_OPENED));
        }
        Err(Obstacle::too_deep())
    }

    /// Finishes a run of merges, at once so that many members take no longer than their size.
    fn settle(&mut self, schema: &mut Object) {
        if let Some(Node::Array(names)) = schema.get_mut("required") {
            let mut seen = HashSet::new();
            names.retain(|name| seen.insert(name.to_string()));
        }
        let disputed = mem::take(&mut self.disputed);
        if !disputed.is_empty() {
            self.cut.insert("allOf".into());
            let members = Node::Array(disputed.into_iter().map(Node::Object).collect());
            super::keywords::describe(schema, &Node::with("allOf", members).to_string());
        }
    }
}

/// How many references of one `allOf` are watched for recursion.
const MAX_OPENED: usize = 8;

fn merge_properties(own: &mut Object, more: Object) {
    for (name, schema) in more {
        match own.entry(name) {
            Entry::Vacant(entry) => _ = entry.insert(schema),
            Entry::Occupied(entry) if *entry.get() == schema => {}
            Entry::Occupied(entry) => {
                let both = entry.into_mut();
                if let Node::Object(keywords) = both
                    && let Node::Array(members) = keywords.entry("allOf".into()).or_insert(Node::Array(Vec::new()))
                {
                    members.push(schema);
                } else if both.is("true") {
                    *both = schema;
                }
            }
        }
    }
}
