//! Finding a key in JSON without parsing it.

use memchr::memmem::Finder;
use serde::Deserialize;

/// The name of a field, to search JSON text for at any depth. That takes a fraction of the fuel that parsing does.
///
/// A quotation mark inside a string is escaped, so only real keys are found. A key that is itself written with escapes
/// is missed, which no vendor or SDK does.
#[derive(Clone, Debug)]
pub struct JsonKey(Finder<'static>);

impl JsonKey {
    /// Takes the name with its quotation marks, as in `JsonKey::new("\"usage\"")`.
    pub fn new(quoted: &'static str) -> Self {
        Self(Finder::new(quoted))
    }

    /// Whether such a field has a value other than `null`, `false` or an empty string, list or object.
    pub fn is_set_in(&self, json: &str) -> bool {
        self.set_in(json).next().is_some()
    }

    /// Those values that are [set](Self::is_set_in) and have this type, in order.
    pub fn values<'a, T: Deserialize<'a>>(&self, json: &'a str) -> impl Iterator<Item = T> {
        self.set_in(json).filter_map(|rest| T::deserialize(&mut serde_json::Deserializer::from_str(rest)).ok())
    }

    /// The text from the start of each value that is set.
    pub fn set_in<'a>(&self, json: &'a str) -> impl Iterator<Item = &'a str> {
        let mut rest = json;
        std::iter::from_fn(move || {
            loop {
                let start = self.0.find(rest.as_bytes())?;
                // The end of a longer key that holds a quotation mark.
                let is_escaped = rest[..start].ends_with('\\');
                rest = &rest[start + self.0.needle().len()..];
                if let Some(value) = rest.trim_ascii_start().strip_prefix(':').map(str::trim_ascii_start)
                    && !is_escaped
                    && !is_blank(value)
                {
                    return Some(value);
                }
            }
        })
    }
}

fn is_blank(value: &str) -> bool {
    match value.as_bytes() {
        [b'[' | b'{', rest @ ..] => matches!(rest.trim_ascii_start(), [b']' | b'}', ..]),
        other => matches!(other, [b'n' | b'f', ..] | [b'"', b'"', ..]),
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};
    use serde_json::{Value, json};

    use super::*;

    fn any_json() -> impl Strategy<Value = Value> {
        let word = || select(vec!["", "k", "kk", "\"k\":1", "a\"k", "\\", "é"]);
        let plain = select(vec![json!(null), json!(false), json!(true), json!(0)]);
        prop_oneof![plain, word().prop_map(Value::from)].prop_recursive(4, 32, 3, move |inner| {
            prop_oneof![
                vec(inner.clone(), 0..3).prop_map(Value::from),
                vec((word(), inner), 0..4).prop_map(Value::from_iter),
            ]
        })
    }

    fn walk(value: &Value, found: &mut Vec<Value>) {
        let blanks = [json!(null), json!(false), json!(""), json!([]), json!({})];
        for (name, inner) in value.as_object().into_iter().flatten() {
            found.extend((name == "k" && !blanks.contains(inner)).then(|| inner.clone()));
            walk(inner, found);
        }
        value.as_array().into_iter().flatten().for_each(|inner| walk(inner, found));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn it_finds_what_a_parser_finds(value in any_json()) {
            let mut expected = Vec::new();
            walk(&value, &mut expected);
            for text in [format!("{value}"), format!("{value:#}")] {
                prop_assert_eq!(&JsonKey::new("\"k\"").values::<Value>(&text).collect::<Vec<_>>(), &expected);
            }
        }
    }
}
