//! An option's value, from the text that a person types.

use std::ptr;

use serde_json::Value;
use tolmach_core::Result;
use tolmach_sandbox::Description;

use super::invalid;

/// The most parts of a schema that are read for one option.
const MAX_RULES: usize = 256;

/// Reads text as the type that the adapter's schema gives this option. With no type, it is JSON or else text.
///
/// Whether the value makes sense is left to the adapter.
pub fn option_value(description: &Description, name: &str, text: &str) -> Result<Value> {
    let schema = description.options_schema.as_ref().unwrap_or(&Value::Null);
    let known = Vec::from_iter(description.options().into_iter().map(|option| option.name));
    let takes_others = schema.get("additionalProperties").is_some_and(|rule| rule != false)
        || schema.get("patternProperties").is_some()
        || schema.get("properties").is_none();
    if !takes_others && !known.iter().any(|known| known == name) {
        let known = if known.is_empty() { "none".into() } else { known.join(", ") };
        return Err(invalid(format!("the adapter has no option `{name}`; it has {known}")));
    }
    let value = OptionRules::of(description, name).read(text);
    value.map_err(|types| invalid(format!("the option `{name}` must be of the type {types}")))
}

/// An option's part of the schema, and then every part that it combines or refers to.
pub(super) struct OptionRules<'a>(Vec<&'a Value>);

impl<'a> OptionRules<'a> {
    pub fn of(description: &'a Description, name: &str) -> Self {
        let schema = description.options_schema.as_ref().unwrap_or(&Value::Null);
        let mut rules = vec![&schema["properties"][name]];
        let mut next = 0;
        while let Some(&rule) = rules.get(next) {
            let combined = ["anyOf", "oneOf", "allOf"].into_iter().flat_map(|keyword| list(rule.get(keyword)));
            let referred = rule["$ref"].as_str().and_then(|target| schema.pointer(target.strip_prefix('#')?));
            for part in combined.chain(referred) {
                // References may go round in a circle.
                if rules.len() < MAX_RULES && !rules.iter().any(|known| ptr::eq(*known, part)) {
                    rules.push(part);
                }
            }
            next += 1;
        }
        Self(rules)
    }

    /// The value, or else the types that it must have.
    pub fn read(&self, text: &str) -> Result<Value, String> {
        if let Some(choice) = self.choices().into_iter().flatten().find(|choice| as_text(choice) == text) {
            return Ok(choice.clone());
        }
        let types = self.types();
        let takes = |kind: &str| types.is_empty() || types.contains(&kind);
        // Brackets are read as YAML, which spares the quotes that a shell would take away.
        let value = match text.trim_start().starts_with(['[', '{']) {
            true => serde_saphyr::from_str_with_options(text, serde_saphyr::options! { strict_booleans: true }).ok(),
            false => serde_json::from_str::<Value>(text).ok(),
        };
        let fits = |value: &Value| match type_of(value) {
            "string" => types.is_empty(),
            "null" => false,
            "integer" => takes("integer") || takes("number"),
            kind => takes(kind),
        };
        value.filter(fits).or_else(|| takes("string").then(|| text.into())).ok_or_else(|| types.join(" or "))
    }

    /// The JSON types that they name, or that their values have.
    pub fn types(&self) -> Vec<&'static str> {
        let has = |rule: &Value, kind: &str| {
            list(rule.get("type")).iter().any(|named| named == kind) || values(rule).any(|value| type_of(value) == kind)
        };
        let all = ["string", "integer", "number", "boolean", "array", "object"];
        all.into_iter().filter(|kind| self.0.iter().any(|rule| has(rule, kind))).collect()
    }

    /// Every value that the option takes, if they are all listed. Any option can be left out, so `null` is not one.
    pub fn choices(&self) -> Option<Vec<&'a Value>> {
        let is_open =
            |rule: &&Value| values(rule).next().is_none() && list(rule.get("type")).iter().any(|it| it != "null");
        let choices = Vec::from_iter(self.0.iter().flat_map(|rule| values(rule)).filter(|value| !value.is_null()));
        // The first rule's type only narrows those that it combines.
        (!choices.is_empty() && !self.0.iter().skip(1).any(is_open)).then_some(choices)
    }

    /// The first text under this keyword.
    pub fn text(&self, keyword: &str) -> Option<&'a str> {
        self.0.iter().find_map(|rule| rule.get(keyword)?.as_str())
    }
}

/// A value as a person would type it.
pub(super) fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}

fn values(rule: &Value) -> impl Iterator<Item = &Value> {
    list(rule.get("enum")).iter().chain(rule.get("const"))
}

fn list(value: Option<&Value>) -> &[Value] {
    match value {
        Some(Value::Array(items)) => items,
        other => other.map(std::slice::from_ref).unwrap_or_default(),
    }
}

fn type_of<'a>(value: &Value) -> &'a str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(rule: Value, text: &str) -> Result<Value, String> {
        let definitions = json!({"count": {"type": "integer"}, "circle": {"$ref": "#/$defs/circle"}});
        let schema = json!({"properties": {"it": rule}, "$defs": definitions});
        let description = Description { options_schema: Some(schema), ..Description::default() };
        option_value(&description, "it", text).map_err(|error| error.message.clone())
    }

    #[test]
    fn text_is_read_as_the_declared_type() {
        for (rule, text, expected) in [
            (json!({"type": "string"}), "0123", json!("0123")),
            (json!({"type": ["string", "null"]}), "4.10", json!("4.10")),
            (json!({"enum": ["1", "true"]}), "true", json!("true")),
            (json!({"type": "number"}), "2", json!(2)),
            (json!({"type": "boolean"}), "false", json!(false)),
            (json!({"anyOf": [{"$ref": "#/$defs/count"}, {"type": "null"}]}), "7", json!(7)),
            (json!({"type": "array"}), "[no, 2]", json!(["no", 2])),
            (json!({"type": "object"}), r#"{"a":1}"#, json!({"a": 1})),
            (json!({"$ref": "#/$defs/circle"}), "7", json!(7)),
            (json!(true), "eu-1", json!("eu-1")),
            (json!(true), r#""7""#, json!("7")),
        ] {
            assert_eq!(read(rule, text), Ok(expected), "{text}");
        }
    }

    #[test]
    fn another_type_or_an_unknown_name_is_refused() {
        for (kind, text) in [("integer", "1.5"), ("integer", ""), ("boolean", "maybe"), ("array", "a"), ("array", "[a")]
        {
            assert_eq!(read(json!({"type": kind}), text), Err(format!("the option `it` must be of the type {kind}")));
        }
        let mut description = Description::default();
        assert_eq!(option_value(&description, "regoin", "eu").unwrap(), "eu");
        description.options_schema = Some(json!({"properties": {"region": true}}));
        let refusal = option_value(&description, "regoin", "eu").unwrap_err();
        assert_eq!(refusal.message, "the adapter has no option `regoin`; it has region");
    }

    #[test]
    fn a_text_option_is_kept_to_the_letter() {
        let mut random = fastrand::Rng::with_seed(3);
        let letters = Vec::from_iter("[]{}\"':,#&*-. 01etrunl\n".chars());
        for _ in 0..2000 {
            let text: String = (0..random.usize(..8)).map(|_| *random.choice(&letters).unwrap()).collect();
            assert_eq!(read(json!({"type": "string"}), &text), Ok(json!(text)));
        }
    }
}
