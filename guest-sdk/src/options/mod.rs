//! An adapter's options, from the operator's JSON.

mod schema;

pub use schema::{Options, Property, write_object};
use serde::{
    Deserializer,
    de::{DeserializeOwned, Visitor, value},
    forward_to_deserialize_any,
};

use crate::{Config, Error, ErrorCode, Problem, Result, json};

pub(crate) fn parse<A: DeserializeOwned>(config: &Config) -> Result<A> {
    read(&config.options).map_err(|cause| Error::new(ErrorCode::InvalidConfig, format!("options: {cause}")))
}

/// Tries each option alone, so that one bad value doesn't hide the next.
pub(crate) fn problems<A: DeserializeOwned>(options: &str) -> Vec<Problem> {
    let Some(given) = json::fields(options) else {
        return vec![Problem::new("options", "must be a mapping")];
    };
    let mut known = None;
    let _ = A::deserialize(FieldNames(&mut known));
    let problem = |(name, value): &(json::Str, &json::RawValue)| {
        let name = &**name;
        let message = match known {
            Some([]) => "unknown option; this adapter has none".into(),
            Some(known) if !known.contains(&name) => format!("unknown option; there are {}", known.join(", ")),
            _ => read::<A>(&format!("{{{}:{value}}}", json::to_string(name)))
                .err()
                .filter(|cause| !cause.starts_with("missing field") || read::<A>("{}").is_ok())?,
        };
        Some(Problem::new(format!("options.{name}"), message))
    };
    let mut problems: Vec<_> = given.iter().filter_map(problem).collect();
    if problems.is_empty() {
        problems.extend(read::<A>(options).err().map(|cause| whole_problem(cause, known.unwrap_or_default(), &given)));
    }
    problems
}

/// What is wrong with options of which each is fine alone: usually that one is missing.
fn whole_problem(cause: String, known: &[&str], given: &json::Fields) -> Problem {
    let is_missing = |name: &&str| known.contains(name) && given.iter().all(|(other, _)| &**other != *name);
    match cause.strip_prefix("missing field `").and_then(|rest| rest.strip_suffix('`')).filter(is_missing) {
        Some(name) => Problem::new(format!("options.{name}"), "this option is required"),
        None => Problem::new("options", cause),
    }
}

/// The error leaves out the position, since the operator never saw this text.
fn read<A: DeserializeOwned>(options: &str) -> Result<A, String> {
    serde_json::from_str(options).map_err(|error| {
        let cause = error.to_string();
        cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause).into()
    })
}

/// Learns the names of a struct's fields from its derived `Deserialize`.
struct FieldNames<'a>(&'a mut Option<&'static [&'static str]>);

impl<'de> Deserializer<'de> for FieldNames<'_> {
    type Error = value::Error;

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        *self.0 = Some(fields);
        self.deserialize_any(visitor)
    }

    fn deserialize_any<V: Visitor<'de>>(self, _visitor: V) -> Result<V::Value, Self::Error> {
        Err(serde::de::Error::custom("there is no value"))
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;

    #[derive(Deserialize)]
    #[expect(dead_code, reason = "only parsed")]
    struct Acme {
        region: String,
        retries: Option<u8>,
    }

    fn found(options: &str) -> Vec<String> {
        problems::<Acme>(options).into_iter().map(|it| format!("{}: {}", it.setting.unwrap(), it.message)).collect()
    }

    #[test]
    fn every_problem_is_listed_with_its_option() {
        let expected = [
            "options.regoin: unknown option; there are region, retries",
            "options.retries: invalid type: string \"2\", expected u8",
        ];
        assert_eq!(found(r#"{"regoin":"eu","retries":"2"}"#), expected);
    }

    #[test]
    fn a_required_option_is_missed_once() {
        assert_eq!(found(r#"{"retries":2}"#), ["options.region: this option is required"]);
        assert!(found(r#"{"retries":2,"region":"eu"}"#).is_empty());
        assert_eq!(found("[]"), ["options: must be a mapping"]);
    }
}
