//! The keywords of one schema, apart from those of the schemas in it.

use std::collections::HashSet;

use super::{
    Obstacle,
    node::{Node, Object},
    rewriter::Rewriter,
    root::required,
    rules::{Objects, Root},
};

/// Whether a keyword says nothing of which values fit.
pub fn is_annotation(keyword: &str) -> bool {
    matches!(keyword, "title" | "description" | "default" | "examples" | "deprecated" | "readOnly" | "writeOnly")
        || matches!(keyword, "$schema" | "$id" | "$comment" | "discriminator" | "contentEncoding" | "contentMediaType")
}

pub fn has_type(schema: &Object, name: &str) -> bool {
    let is_it = |node: &Node| node.as_scalar().is_some_and(|text| text.trim_matches('"') == name);
    schema.get("type").is_some_and(|kind| is_it(kind) || kind.items().iter().any(is_it))
}

/// Adds a paragraph to a schema's description.
pub fn describe(schema: &mut Object, paragraph: &str) {
    let text = match schema.get("description").and_then(Node::to_text) {
        Some(text) if !text.is_empty() => format!("{text}\n\n{paragraph}"),
        _ => paragraph.into(),
    };
    schema.insert("description".into(), Node::string(&text));
}

pub fn distinct(mut nodes: Vec<Node>) -> Vec<Node> {
    let mut seen = HashSet::new();
    nodes.retain(|node| seen.insert(node.to_string()));
    nodes
}

/// A schema that any of these fits.
pub fn union(schemas: Vec<Node>) -> Node {
    match <[Node; 1]>::try_from(distinct(schemas)) {
        Ok([only]) => only,
        Err(none) if none.is_empty() => Node::empty(),
        Err(several) => Node::with("anyOf", Node::Array(several)),
    }
}

/// Gives a keyword another name, in its place.
fn rename(schema: &mut Object, from: &str, to: &str) {
    if !schema.contains_key(to)
        && let Some((index, _, value)) = schema.shift_remove_full(from)
    {
        schema.shift_insert(index, to.into(), value);
    }
}

/// Writes the tuples and exclusive bounds of older drafts as 2020-12 has them.
fn modernise(schema: &mut Object) {
    if matches!(schema.get("items"), Some(Node::Array(_))) {
        rename(schema, "items", "prefixItems");
        rename(schema, "additionalItems", "items");
    }
    for (exclusive, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        let is_flag = schema.get(exclusive).is_some_and(|flag| flag.is("true") || flag.is("false"));
        if is_flag && schema.shift_remove(exclusive).is_some_and(|flag| flag.is("true")) {
            rename(schema, bound, exclusive);
        }
    }
}

impl Rewriter<'_> {
    /// Says in other keywords what the vendor has no keyword for, and the rest in words.
    pub(super) fn fit_keywords(&mut self, schema: &mut Object) -> Result<(), Obstacle> {
        let rules = self.rules;
        modernise(schema);
        if rules.lacks("oneOf") && schema.contains_key("oneOf") {
            self.cut.insert("oneOf".into());
            rename(schema, "oneOf", "anyOf");
        }
        if rules.lacks("const")
            && let Some(value) = schema.shift_remove("const")
        {
            schema.insert("enum".into(), Node::Array(vec![value]));
        }
        if let Some(Node::Array(members)) = schema.get("prefixItems").filter(|_| rules.lacks("prefixItems")) {
            let rest = schema.get("items").filter(|rest| rest.as_object().is_some());
            let any_member = union(members.iter().chain(rest).cloned().collect());
            self.grow(any_member.to_string().len())?;
            self.move_to_description(schema, |keyword, _| matches!(keyword, "prefixItems" | "items"));
            schema.insert("items".into(), any_member);
        }
        if rules.needs_items && has_type(schema, "array") {
            schema.entry("items".into()).or_insert_with(Node::empty);
        }
        self.move_to_description(schema, |keyword, value| match (keyword, value) {
            ("patternProperties", Node::Object(by_pattern)) if !rules.lacks(keyword) => {
                !by_pattern.keys().all(|pattern| rules.takes_pattern(pattern))
            }
            // Nearly every object says it, and a model adds no properties unasked.
            ("additionalProperties", Node::Scalar(_)) => false,
            _ => rules.refuses(keyword, value.as_scalar()),
        });
        Ok(())
    }

    /// Gives up a keyword that would refuse more values because a schema in it was loosened.
    pub(super) fn avoid_tightening(&mut self, schema: &mut Object, keyword: &str) -> Result<(), Obstacle> {
        let affected: &[&str] = match keyword {
            "oneOf" => {
                rename(schema, "oneOf", "anyOf");
                &["oneOf"]
            }
            "not" => &["not"],
            "if" => &["if", "then", "else"],
            "contains" => &["maxContains"],
            _ => return Ok(()),
        };
        // Descriptions within descriptions double their escapes at each level.
        self.grow(affected.iter().filter_map(|it| schema.get(*it)).map(|value| value.to_string().len()).sum())?;
        self.move_to_description(schema, |keyword, _| affected.contains(&keyword));
        Ok(())
    }

    pub(super) fn move_to_description(&mut self, schema: &mut Object, is_refused: impl Fn(&str, &Node) -> bool) {
        let mut moved: Object = schema.extract_if(.., |keyword, value| is_refused(keyword, value)).collect();
        if moved.contains_key("patternProperties") {
            // Left behind, it would forbid the properties that the patterns allow.
            moved.extend(schema.shift_remove_entry("additionalProperties"));
        }
        moved.retain(|keyword, _| keyword != "$schema" && keyword != "discriminator");
        self.cut.extend(moved.keys().filter(|keyword| !is_annotation(keyword)).cloned());
        if !moved.is_empty() {
            describe(schema, &Node::Object(moved).to_string());
        }
    }

    /// Closes an object, for a vendor that enforces only those. It fails where that would shut out a value's content.
    pub(super) fn close(&self, schema: &mut Object, is_root: bool) -> Result<(), Obstacle> {
        if schema.contains_key("properties") {
            schema.entry("type".into()).or_insert_with(|| Node::string("object"));
        }
        if !["type", "$ref", "anyOf", "enum", "const"].iter().any(|keyword| schema.contains_key(*keyword)) {
            return Err(Obstacle::Inexpressible("a value of any type"));
        }
        if !has_type(schema, "object") {
            return Ok(());
        }
        let none = Object::new();
        let properties = schema.get("properties").and_then(Node::as_object).unwrap_or(&none);
        let is_closable = match schema.get("additionalProperties") {
            Some(others) => others.is("false"),
            // The alternatives may have properties of their own.
            None if schema.contains_key("anyOf") => false,
            None => !properties.is_empty() || (is_root && self.rules.root == Root::Arguments),
        };
        let names: HashSet<_> = required(schema).iter().filter_map(Node::to_text).collect();
        if !is_closable || !names.iter().all(|name| properties.contains_key(name)) {
            return Err(Obstacle::Inexpressible("an object with properties that are not listed"));
        }
        if self.rules.objects == Objects::Complete && names.len() < properties.len() {
            return Err(Obstacle::Inexpressible("an optional property"));
        }
        schema.entry("properties".into()).or_insert_with(Node::empty);
        schema.insert("additionalProperties".into(), Node::Scalar("false".into()));
        Ok(())
    }
}
