//! Schemas that the vendor can enforce.

use std::borrow::Cow;

use crate::{
    Function,
    json::{self, Object, Raw, RawValue},
};

/// Each level reads its own text again, so the depth bounds the work. Deeper levels are left as they are.
const MAX_DEPTH: u8 = 32;

/// The schema with `"additionalProperties": false` beside every `properties` that says nothing on the matter, as the
/// vendor demands. Whatever fits the result fits the original.
pub fn closed_schema(schema: &str) -> String {
    json::object(|object| close(schema, object, MAX_DEPTH))
}

/// A function's parameters, [closed](closed_schema) if they are to be enforced.
pub fn tool_schema(function: &Function) -> Raw<Cow<'_, str>> {
    let schema = function.object_schema();
    if function.strict == Some(true) { Raw(closed_schema(&schema.0).into()) } else { schema }
}

fn close(schema: &str, out: &mut Object, depth: u8) {
    let fields = json::fields(schema).unwrap_or_default();
    let is_object = |value: &RawValue| value.get().starts_with('{');
    for (name, value) in &fields {
        match &**name {
            "items" if depth > 0 && is_object(value) => close(value.get(), &mut out.object(name), depth - 1),
            "properties" | "$defs" | "definitions" if depth > 0 && is_object(value) => {
                let mut members = out.object(name);
                for (name, member) in json::fields(value.get()).unwrap_or_default() {
                    if is_object(member) {
                        close(member.get(), &mut members.object(&name), depth - 1);
                    } else {
                        members.field(&name, member);
                    }
                }
            }
            "anyOf" | "oneOf" | "prefixItems" if depth > 0 && value.get().starts_with('[') => {
                let mut items = out.array(name);
                for item in json::parse::<Vec<&RawValue>>(value.get()).unwrap_or_default() {
                    if is_object(item) {
                        close(item.get(), &mut items.object(), depth - 1);
                    } else {
                        items.item(item);
                    }
                }
            }
            _ => _ = out.field(name, value),
        }
    }
    let has = |wanted| fields.iter().any(|(name, _)| &**name == wanted);
    if has("properties") && !has("additionalProperties") {
        out.field("additionalProperties", false);
    }
}
