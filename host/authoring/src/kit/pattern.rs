//! JSON as a pattern: a mapping needs only the keys that it names, and `null` means absent.

use serde_json::{Number, Value};

/// The most of a value to quote.
const MAX_QUOTE_BYTES: usize = 300;

/// Says where a value first departs from a pattern. `path` names the value.
pub fn check_match(pattern: &Value, value: &Value, path: &str) -> Result<(), String> {
    match (pattern, value) {
        (Value::Object(wanted), Value::Object(_)) => {
            wanted.iter().try_for_each(|(key, pattern)| check_match(pattern, &value[key], &format!("{path}.{key}")))
        }
        (Value::Array(wanted), Value::Array(items)) if wanted.len() == items.len() => (wanted.iter().zip(items))
            .enumerate()
            .try_for_each(|(index, (pattern, item))| check_match(pattern, item, &format!("{path}[{index}]"))),
        (Value::Object(_) | Value::Array(_), Value::String(text))
            if let Ok(inner @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(text) =>
        {
            check_match(pattern, &inner, path)
        }
        (Value::Number(wanted), Value::Number(number)) if is_close(wanted, number) => Ok(()),
        _ if pattern == value => Ok(()),
        _ => {
            let hint = hidden_difference(pattern, value).unwrap_or_default();
            Err(format!("{path} is {}, not {}{hint}", quoted(value), quoted(pattern)))
        }
    }
}

/// Where two texts part, if their quotes might not show it: past their end, or in letters that look alike.
fn hidden_difference(pattern: &Value, value: &Value) -> Option<String> {
    let (wanted, text) = pattern.as_str().zip(value.as_str())?;
    let same: usize = wanted.chars().zip(text.chars()).map_while(|(a, b)| (a == b).then(|| a.len_utf8())).sum();
    let [wanted, text] = [wanted, text].map(|whole| &whole[same..whole.ceil_char_boundary(same + 12)]);
    (same > MAX_QUOTE_BYTES / 2 || !wanted.is_ascii() || !text.is_ascii()).then(|| {
        format!(": from byte {same} it has \"{}\", not \"{}\"", text.escape_default(), wanted.escape_default())
    })
}

/// Vectors pass through 32 bits on their way.
fn is_close(wanted: &Number, number: &Number) -> bool {
    let floats = wanted.as_f64().zip(number.as_f64()).filter(|_| wanted.is_f64() || number.is_f64());
    floats.is_some_and(|(wanted, number)| (wanted - number).abs() <= wanted.abs() * 1e-6)
}

/// The pattern of what two values have in common, if anything. It leaves out ids that are made up for each call.
pub fn common_pattern(first: &Value, second: &Value) -> Option<Value> {
    match (first, second) {
        (Value::Object(fields), Value::Object(_)) => {
            Some(fields.iter().filter_map(|(key, value)| Some((key, common_pattern(value, &second[key])?))).collect())
        }
        (Value::Array(firsts), Value::Array(seconds)) if firsts.len() == seconds.len() => {
            firsts.iter().zip(seconds).map(|(first, second)| common_pattern(first, second)).collect()
        }
        _ => (first == second).then(|| first.clone()),
    }
}

pub fn quoted(value: &Value) -> String {
    let mut text = if value.is_null() { "absent".into() } else { value.to_string() };
    if text.len() > MAX_QUOTE_BYTES {
        text.replace_range(text.floor_char_boundary(MAX_QUOTE_BYTES).., "…");
    }
    text
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_mismatch_names_its_place() {
        let value = json!({"a": [{"b": 1, "c": "{\"d\":2}"}], "big": 10_000_001, "f": 0.1_f32, "none": []});
        for (pattern, expected) in [
            (json!({"a": [{"c": {"d": 2.0}}], "f": 0.1, "g": null}), None),
            (json!({"a": [{"b": 2}]}), Some("body.a[0].b is 1, not 2")),
            (json!({"a": [{"c": {"e": 2}}]}), Some("body.a[0].c.e is absent, not 2")),
            (json!({"big": 10_000_000}), Some("body.big is 10000001, not 10000000")),
            (json!({"none": null}), Some("body.none is [], not absent")),
            (json!({"none": [1]}), Some("body.none is [], not [1]")),
        ] {
            assert_eq!(check_match(&pattern, &value, "body").err().as_deref(), expected);
        }
    }

    #[test]
    fn texts_that_look_alike_are_told_apart() {
        let long = "a".repeat(400);
        for (pattern, value, expected) in [
            ("a\u{a0}b", "a b", r#"from byte 1 it has " b", not "\u{a0}b""#),
            ("o\u{308}", "ö", r#"from byte 0 it has "\u{f6}", not "o\u{308}""#),
            (&format!("{long}b"), &long, r#"from byte 400 it has "", not "b""#),
            ("cat", "dog", r#"text is "dog", not "cat""#),
        ] {
            let mismatch = check_match(&json!(pattern), &json!(value), "text").unwrap_err();
            assert!(mismatch.ends_with(expected), "{mismatch}");
        }
    }

    #[test]
    fn what_differs_between_two_runs_is_left_out() {
        let run = |id| json!({"calls": [{"id": id, "name": "f"}]});
        assert_eq!(common_pattern(&run(1), &run(2)), Some(json!({"calls": [{"name": "f"}]})));
    }
}
