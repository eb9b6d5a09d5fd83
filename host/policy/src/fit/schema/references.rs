//! `$ref`: finding its target, and writing that out in its place.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;

use super::{
    MAX_DEPTH, Obstacle,
    node::{Node, Object},
    rewriter::Rewriter,
    rules::References,
};

/// The JSON Pointer of a reference within the schema.
pub fn pointer(reference: &str) -> Option<String> {
    let pointer = percent_decode_str(reference.strip_prefix('#')?).decode_utf8().ok()?;
    (pointer.is_empty() || pointer.starts_with('/')).then(|| pointer.into())
}

fn resolve<'a>(root: &'a Node, reference: &str) -> Option<&'a Node> {
    pointer(reference)?.split('/').skip(1).try_fold(root, |node, step| match node {
        Node::Object(object) => object.get(&step.replace("~1", "/").replace("~0", "~")),
        _ => node.items().get(step.parse::<usize>().ok()?),
    })
}

/// Whether a reference leads to the root or a definition, which rewriting doesn't move.
fn is_stable(reference: &str) -> bool {
    let name = reference.strip_prefix("#/$defs/").or_else(|| reference.strip_prefix("#/definitions/"));
    reference == "#" || name.is_some_and(|name| !name.contains('/'))
}

/// Whether following references from a node leads in a circle. `visits` says of each whether it is still open.
pub fn is_recursive(root: &Node, node: &Node, visits: &mut HashMap<String, bool>, depth: usize) -> bool {
    let Node::Object(object) = node else {
        return node.items().iter().any(|item| is_recursive(root, item, visits, depth + 1));
    };
    if let Some(reference) = object.get("$ref").and_then(Node::to_text) {
        match visits.get(&reference) {
            Some(true) => return true,
            Some(false) => {}
            None if depth > MAX_DEPTH => return true,
            None => {
                visits.insert(reference.clone(), true);
                if resolve(root, &reference).is_some_and(|target| is_recursive(root, target, visits, depth + 1)) {
                    return true;
                }
                visits.insert(reference, false);
            }
        }
    }
    object.values().any(|value| is_recursive(root, value, visits, depth + 1))
}

impl Rewriter<'_> {
    /// A copy of a reference's target, which counts toward how much the schema may grow.
    pub(super) fn target(&mut self, reference: &str) -> Result<Object, Obstacle> {
        let missing = || Obstacle::Inexpressible("a `$ref` to something that is not in the schema");
        let target: Object = match resolve(self.root, reference).ok_or_else(missing)? {
            Node::Object(object) => {
                let is_own = |key: &str| !matches!(key, "$defs" | "definitions" | "$schema" | "$id");
                object.iter().filter(|(key, _)| is_own(key)).map(|(key, value)| (key.clone(), value.clone())).collect()
            }
            other => other.clone().into_keywords(),
        };
        let size = target.iter().map(|(key, value)| key.len() + value.to_string().len()).sum::<usize>();
        self.grow(size + reference.len())?;
        Ok(target)
    }

    /// Replaces a schema's reference by its target. One that is being written out already is only named.
    pub(super) fn inline(&mut self, schema: &mut Object) -> Result<(), Obstacle> {
        while let Some(reference) = schema.shift_remove("$ref").as_ref().and_then(Node::to_text) {
            if self.open.len() > MAX_DEPTH {
                return Err(Obstacle::too_deep());
            }
            let mut target = self.target(&reference)?;
            // A reference can be open with no circle, as when one member of `allOf` has another as a property.
            let mention = Node::with("$ref", Node::string(&reference));
            if self.open.contains(&reference) && is_recursive(self.root, &mention, &mut self.visits, 0) {
                target.retain(|key, _| key == "type");
                self.merge(schema, target);
                let name = reference.rsplit_once('/').map_or("whole", |(_, name)| name);
                self.cut.insert("$ref".into());
                super::keywords::describe(schema, &format!("Recursive: it has the form of the enclosing {name}."));
                break;
            }
            self.open.push(reference);
            self.merge(schema, target);
        }
        Ok(())
    }

    /// Points a reference at a definition, and sets it apart from other keywords, if the rules ask for that.
    pub(super) fn normalise_reference(&mut self, schema: &mut Object) {
        let Some(reference) = schema.get("$ref").and_then(Node::to_text) else { return };
        let is_limited = self.rules.references != References::Any;
        if !is_stable(&reference) && (is_limited || reference.starts_with("#/")) {
            self.has_pointers = true;
            if is_limited || self.hoists {
                let (index, _) = self.hoisted.insert_full(reference);
                schema.insert("$ref".into(), Node::string(&format!("#/$defs/{}", self.hoisted_name(index))));
            }
        }
        if is_limited
            && schema.len() > 1
            && let Some(reference) = schema.shift_remove("$ref")
        {
            schema.insert("anyOf".into(), Node::Array(vec![Node::with("$ref", reference)]));
        }
    }

    /// The name of the definition that stands for a pointer into the schema.
    pub(super) fn hoisted_name(&self, index: usize) -> String {
        let taken = self.root.as_object().and_then(|root| root.get("$defs")?.as_object());
        let mut name = format!("shared{index}");
        while taken.is_some_and(|taken| taken.contains_key(&name)) {
            name.push('_');
        }
        name
    }
}
