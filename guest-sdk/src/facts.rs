//! What the host knows of a request's model, so that an adapter need not compare names.

use std::collections::BTreeMap;

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::value::RawValue;

use crate::{Extra, LaterSystem, RelayRequest};

pub(crate) const KEY: &str = "tolmach/model";

/// A model's facts, from the catalogue and the operator. Any may be unknown, and an older host gives none.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ModelFacts {
    /// Its family, whoever serves it: `claude`, `gpt` (OpenAI's closed models), `gemini`, `nova` and so on.
    pub family: Option<String>,
    /// The most tokens that it reads.
    pub context_tokens: Option<u64>,
    /// The most tokens that it writes.
    pub max_output_tokens: Option<u64>,
    /// The output limit for a request that has none, where the wire needs one or its default is too low.
    pub default_output_tokens: Option<u64>,
    /// How it is told to reason.
    pub reasoning: Option<ReasoningMode>,
    /// The efforts that it takes, lowest first, with `none` if it can stop reasoning.
    pub efforts: Option<Vec<String>>,
    /// Its effort when a request names none.
    pub default_effort: Option<String>,
    /// The least reasoning budget, other than 0.
    pub min_reasoning_budget: Option<u32>,
    /// The largest reasoning budget.
    pub max_reasoning_budget: Option<u32>,
    /// The media that a tool's result may hold: any of `image`, `audio`, `video` and `document`.
    pub tool_result_media: Option<Vec<String>>,
    // These stay words, so that one from a newer host can't make the rest unreadable.
    later_system: Option<String>,
    capabilities: Option<Vec<String>>,
    supports: BTreeMap<String, bool>,
    refuses: BTreeMap<String, String>,
    switches: BTreeMap<String, Box<RawValue>>,
}

/// How a model is told to reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ReasoningMode {
    /// It never reasons.
    None,
    /// By an effort, or level.
    Effort,
    /// By a budget of tokens.
    Budget,
    /// It decides for itself once that is switched on, and an effort guides it.
    Adaptive,
    /// In a way that is newer than this SDK.
    #[serde(other)]
    Other,
}

impl ModelFacts {
    pub(crate) fn within(extra: &Extra) -> Self {
        let text = extra.iter().find(|(key, _)| key == KEY);
        text.and_then(|(_, text)| serde_json::from_str(text).ok()).unwrap_or_default()
    }

    /// Whether it is one of Anthropic's models, whoever serves it.
    pub fn is_claude(&self) -> bool {
        self.family.as_deref() == Some("claude")
    }

    /// Whether it is one of OpenAI's closed models, whoever serves it.
    pub fn is_gpt(&self) -> bool {
        self.family.as_deref() == Some("gpt")
    }

    /// Whether it has a capability such as `prefill` or `cache-hints`, if that is known.
    pub fn can(&self, capability: &str) -> Option<bool> {
        match &self.capabilities {
            Some(all) => Some(all.iter().any(|has| has == capability)),
            None => self.supports.get(capability).copied(),
        }
    }

    /// Whether it refuses a setting such as `temperature` or `reasoning_budget` in any request.
    pub fn always_refuses(&self, setting: &str) -> bool {
        self.refuses.get(setting).is_some_and(|when| when == "always")
    }

    /// Where it follows a system message after the conversation has begun, if that is known.
    pub fn later_system(&self) -> Option<LaterSystem> {
        match self.later_system.as_deref()? {
            "nowhere" => Some(LaterSystem::Nowhere),
            "before_answer" => Some(LaterSystem::BeforeAnswer),
            "anywhere" => Some(LaterSystem::Anywhere),
            _ => None,
        }
    }

    /// A detail of the wire's spelling, if it is set and has this type.
    pub fn switch<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_str(self.switches.get(name)?.get()).ok()
    }
}

impl RelayRequest {
    /// What the host knows of the model. Each call reads it anew.
    pub fn model_facts(&self) -> ModelFacts {
        ModelFacts::within(&self.extra)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_newer_host_adds_leaves_the_rest_readable() {
        let text = r#"{"capabilities":null,"new":1,"reasoning":"new","later_system":"anywhere",
            "supports":{"prefill":false},"refuses":{"stop":"always","new":"new"},"switches":{"field":"a"}}"#;
        let facts = ModelFacts::within(&vec![(KEY.into(), text.into())]);
        assert_eq!((facts.reasoning, facts.later_system()), (Some(ReasoningMode::Other), Some(LaterSystem::Anywhere)));
        assert_eq!((facts.can("prefill"), facts.can("tools")), (Some(false), None));
        assert!(facts.always_refuses("stop") && !facts.always_refuses("new"));
        assert_eq!((facts.switch("field"), facts.switch::<bool>("field")), (Some("a".to_owned()), None));
    }
}
