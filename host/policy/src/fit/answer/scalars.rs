//! The keywords that hold no schema.

use std::{
    cmp::Ordering,
    collections::HashSet,
    net::{Ipv4Addr, Ipv6Addr},
};

use serde_json::{Map, Number, Value};

/// Whether a value keeps one keyword of a schema. Any keyword that is unknown, or about another type, is kept.
pub fn keeps(schema: &Map<String, Value>, keyword: &str, rule: &Value, value: &Value) -> bool {
    let at_least = |count: usize| rule.as_f64().is_none_or(|bound| count as f64 >= bound);
    let at_most = |count: usize| rule.as_f64().is_none_or(|bound| count as f64 <= bound);
    // Draft 4 says it with a flag.
    let is_exclusive = |flag| schema.get(flag) == Some(&Value::Bool(true));
    match (keyword, rule, value) {
        ("type", Value::String(name), _) => is_of_type(value, name),
        ("type", Value::Array(names), _) => names.iter().filter_map(Value::as_str).any(|name| is_of_type(value, name)),
        ("const", ..) => are_equal(rule, value),
        ("enum", Value::Array(members), _) => members.iter().any(|member| are_equal(member, value)),
        (_, Value::Number(bound), Value::Number(number)) => match (keyword, compare(number, bound)) {
            ("minimum", Ordering::Equal) => !is_exclusive("exclusiveMinimum"),
            ("maximum", Ordering::Equal) => !is_exclusive("exclusiveMaximum"),
            ("minimum" | "exclusiveMinimum", order) => order.is_gt(),
            ("maximum" | "exclusiveMaximum", order) => order.is_lt(),
            ("multipleOf", _) => is_multiple(number, bound),
            _ => true,
        },
        ("minLength", _, Value::String(text)) => at_least(text.chars().count()),
        ("maxLength", _, Value::String(text)) => at_most(text.chars().count()),
        ("format", Value::String(format), Value::String(text)) => has_format(text, format),
        ("minItems", _, Value::Array(items)) => at_least(items.len()),
        ("maxItems", _, Value::Array(items)) => at_most(items.len()),
        ("uniqueItems", Value::Bool(true), Value::Array(items)) => {
            items.iter().map(canonical).collect::<HashSet<_>>().len() == items.len()
        }
        ("minProperties", _, Value::Object(members)) => at_least(members.len()),
        ("maxProperties", _, Value::Object(members)) => at_most(members.len()),
        _ => true,
    }
}

fn is_of_type(value: &Value, name: &str) -> bool {
    match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(number) => name == "number" || (name == "integer" && float(number).fract() == 0.0),
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    }
}

fn float(number: &Number) -> f64 {
    number.as_f64().unwrap_or_default()
}

fn compare(left: &Number, right: &Number) -> Ordering {
    match left.as_i128().zip(right.as_i128()) {
        Some((left, right)) => left.cmp(&right),
        None => float(left).partial_cmp(&float(right)).unwrap_or(Ordering::Equal),
    }
}

fn is_multiple(number: &Number, step: &Number) -> bool {
    if let Some((number, step)) = number.as_i128().zip(step.as_i128()) {
        return number.checked_rem(step).is_none_or(|rest| rest == 0);
    }
    // Neither 0.07 nor 0.01 is exact in binary.
    let quotient = float(number) / float(step);
    (quotient - quotient.round()).abs() <= 4.0 * f64::EPSILON * quotient.abs()
}

fn are_equal(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Number(left), Value::Number(right)) => compare(left, right).is_eq(),
        (Value::Array(left), Value::Array(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(left, right)| are_equal(left, right))
        }
        (Value::Object(left), Value::Object(right)) => {
            let is_in_right = |(key, left)| right.get::<String>(key).is_some_and(|right| are_equal(left, right));
            left.len() == right.len() && left.iter().all(is_in_right)
        }
        _ => left == right,
    }
}

/// A text that is the same for equal values.
fn canonical(value: &Value) -> String {
    match value {
        Value::Number(number) if number.is_f64() => (float(number) + 0.0).to_string(),
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(canonical)).join(",")),
        Value::Object(members) => {
            let mut members =
                Vec::from_iter(members.iter().map(|(key, value)| format!("{key:?}:{}", canonical(value))));
            members.sort();
            format!("{{{}}}", members.join(","))
        }
        _ => value.to_string(),
    }
}

/// Checks the shape of the usual formats. Any other is only a hint, as JSON Schema has it.
fn has_format(text: &str, format: &str) -> bool {
    let starts_like = |shape: &str| {
        let fits = |(byte, wanted): (u8, u8)| match wanted {
            b'9' => byte.is_ascii_digit(),
            b'f' => byte.is_ascii_hexdigit(),
            _ => byte.eq_ignore_ascii_case(&wanted),
        };
        text.len() >= shape.len() && text.bytes().zip(shape.bytes()).all(fits)
    };
    let is_like = |shape: &str| text.len() == shape.len() && starts_like(shape);
    match format {
        "date" => is_like("9999-99-99"),
        "time" => starts_like("99:99:99"),
        "date-time" => starts_like("9999-99-99T99:99:99"),
        "uuid" => is_like("ffffffff-ffff-ffff-ffff-ffffffffffff"),
        "email" => text.rsplit_once('@').is_some_and(|(user, host)| !user.is_empty() && !host.is_empty()),
        "ipv4" => text.parse::<Ipv4Addr>().is_ok(),
        "ipv6" => text.parse::<Ipv6Addr>().is_ok(),
        "uri" => text.split_once(':').is_some_and(|(scheme, _)| is_scheme(scheme)),
        _ => true,
    }
}

fn is_scheme(text: &str) -> bool {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "+-.".contains(letter);
    text.starts_with(|letter: char| letter.is_ascii_alphabetic()) && text.chars().all(is_allowed)
}
