//! The answer that a case expects.

use serde_json::{Map, Value, json};
use tolmach_core::ErrorCode;

use crate::kit::{
    answer::{Outcome, is_empty},
    pattern::check_match,
};

const KEYS: &str = "text, reasoning, tool_calls, media, parts, finish, usage, warnings, model, id, job_id, language, \
                    segments, words, logprobs, custom, extra, embeddings, ranking, models, tokens, relayed, \
                    error, problems";

#[derive(Clone, Debug)]
pub struct Expect {
    pattern: Map<String, Value>,
    /// The settings that validation must refuse.
    pub problems: Vec<String>,
}

impl Expect {
    pub fn read(mut pattern: Map<String, Value>) -> Result<Self, String> {
        let problems = pattern.remove("problems").map(serde_json::from_value).transpose();
        let problems = problems.map_err(|error| format!("problems: {error}"))?.unwrap_or_default();
        for (key, value) in &mut pattern {
            match (key.as_str(), &mut *value) {
                (key, _) if !KEYS.split(", ").any(|known| known == key) => {
                    return Err(format!("unknown key `{key}`; there are {KEYS}"));
                }
                (_, empty) if is_empty(empty) => *value = Value::Null,
                ("error", Value::String(code)) if ErrorCode::from_name(code).is_none() => {
                    return Err(format!("`{code}` is not the code of an error"));
                }
                ("error", Value::String(code)) => *value = json!({"code": code}),
                ("finish", Value::String(reason)) => *value = json!({"reason": reason}),
                ("parts", Value::Array(parts)) => {
                    parts.iter_mut().filter(|part| part.is_string()).for_each(|part| *part = json!({"text": part}));
                }
                _ => {}
            }
        }
        Ok(Self { pattern, problems })
    }

    pub fn is_empty(&self) -> bool {
        self.pattern.is_empty() && self.problems.is_empty()
    }

    pub fn wants_error(&self) -> bool {
        self.pattern.get("error").is_some_and(|error| !error.is_null())
    }

    pub fn check(&self, outcome: &Outcome) -> Result<(), String> {
        if let Some(failure) = outcome.failure().filter(|_| !self.wants_error()) {
            return Err(failure);
        }
        let view = outcome.view();
        let mismatch = self.pattern.iter().try_for_each(|(key, pattern)| check_match(pattern, &view[key], key));
        mismatch.map_err(|why| outcome.failure().map_or_else(|| why.clone(), |failure| format!("{why} ({failure})")))
    }
}
