//! One object in place of whatever stands at the root.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::{
    Obstacle,
    keywords::{describe, distinct, has_type, union},
    node::{Node, Object},
    rewriter::Rewriter,
    rules::Root,
};

/// How deeply unions may nest at the root.
const MAX_UNIONS: usize = 16;

impl Rewriter<'_> {
    /// Makes the root one object with every property of its alternatives, and returns those in words.
    pub(super) fn flatten_root(&mut self, root: &mut Object) -> Result<Option<String>, Obstacle> {
        let forms = self.flatten(root, 0)?;
        let is_object = has_type(root, "object") || (!root.contains_key("type") && root.contains_key("properties"));
        let is_unknown = self.rules.root == Root::Arguments && !root.contains_key("type");
        if !is_object && !is_unknown {
            return Err(Obstacle::Inexpressible("a root that is not an object"));
        }
        self.move_to_description(root, |keyword, _| matches!(keyword, "not" | "enum" | "const"));
        root.insert("type".into(), Node::string("object"));
        if self.rules.needs_root_properties {
            root.entry("properties".into()).or_insert_with(Node::empty);
        }
        Ok(forms)
    }

    fn flatten(&mut self, schema: &mut Object, depth: usize) -> Result<Option<String>, Obstacle> {
        if depth > MAX_UNIONS {
            return Err(Obstacle::Inexpressible("so many nested unions at the root"));
        }
        self.collapse(schema, true)?;
        let mut forms = Vec::new();
        for (keyword, how_many) in [("anyOf", "at least"), ("oneOf", "exactly")] {
            let Some(alternatives) = schema.shift_remove(keyword) else { continue };
            let mut branches = Vec::new();
            for alternative in alternatives.into_items() {
                let outer = self.open.len();
                let mut branch = alternative.into_keywords();
                self.flatten(&mut branch, depth + 1)?;
                self.open.truncate(outer);
                if !branch.contains_key("type") || has_type(&branch, "object") {
                    branches.push(branch);
                } else if self.rules.root == Root::Object {
                    return Err(Obstacle::Inexpressible("a root that is not an object"));
                }
            }
            self.cut.insert(keyword.into());
            absorb(schema, &mut branches);
            let branches = Node::Array(branches.into_iter().map(Node::Object).collect());
            let words = format!("It must fit {how_many} one of: {branches}");
            self.grow(words.len())?;
            forms.push(words);
        }
        let forms = (!forms.is_empty()).then(|| forms.join("\n"));
        if let Some(forms) = &forms {
            describe(schema, forms);
        }
        Ok(forms)
    }
}

/// Gives a schema its branches' properties, and leaves in each branch only what tells it from the others.
fn absorb(schema: &mut Object, branches: &mut [Object]) {
    let mut variants: IndexMap<String, Vec<Node>> = IndexMap::new();
    let mut demands: HashMap<String, usize> = HashMap::new();
    for branch in &*branches {
        for (name, property) in branch.get("properties").and_then(Node::as_object).into_iter().flatten() {
            variants.entry(name.clone()).or_default().push(property.clone());
        }
        for name in distinct(required(branch).to_vec()) {
            *demands.entry(name.to_string()).or_default() += 1;
        }
    }
    let of_first = branches.first().map_or(&[][..], required).iter();
    let of_all = of_first.filter(|name| demands.get(&name.to_string()) == Some(&branches.len()));
    let names = distinct(required(schema).iter().chain(of_all).cloned().collect());

    schema.entry("type".into()).or_insert_with(|| Node::string("object"));
    let Node::Object(properties) = schema.entry("properties".into()).or_insert_with(Node::empty) else { return };
    for (name, variants) in variants {
        properties.entry(name).or_insert_with(|| union(variants));
    }
    for branch in branches {
        branch.retain(|keyword, value| keyword != "type" && !(keyword == "additionalProperties" && value.is("false")));
        let Some(Node::Object(own)) = branch.get_mut("properties") else { continue };
        for (name, property) in own {
            if properties.get(name) == Some(property) {
                *property = Node::empty();
            }
        }
    }
    if !names.is_empty() {
        schema.insert("required".into(), Node::Array(names));
    }
}

pub fn required(schema: &Object) -> &[Node] {
    schema.get("required").map_or(&[], Node::items)
}
