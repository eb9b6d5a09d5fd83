//! What is known of one model. The host fits requests by it, and adapters read it in place of the model's name.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Prices;

/// Declares the facts once, so that none is forgotten in `or`.
macro_rules! facts {
    (
        $($(#[$doc:meta])* $fact:ident: $type:ty,)*
        ;
        $($(#[$map_doc:meta])* $map:ident: $key:ty => $value:ty,)*
    ) => {
        /// A model's limits, prices and rules. What is unknown is tried, not refused.
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(default, deny_unknown_fields)]
        pub struct ModelFacts {
            $($(#[$doc])* pub $fact: Option<$type>,)*
            $($(#[$map_doc])* #[serde(skip_serializing_if = "BTreeMap::is_empty")] pub $map: BTreeMap<$key, $value>,)*
        }

        impl ModelFacts {
            /// These facts, with the unknown ones taken from `other`. Maps are joined key by key.
            #[must_use]
            pub fn or(self, other: Self) -> Self {
                Self {
                    $($fact: self.$fact.or(other.$fact),)*
                    $($map: other.$map.into_iter().chain(self.$map).collect(),)*
                }
            }
        }
    };
}

facts! {
    /// The most tokens that it reads.
    context_tokens: u64,
    /// The most tokens that it writes.
    max_output_tokens: u64,
    /// All of its [capabilities](crate::capability). A request that needs another is refused unsent, so the catalogue
    /// gives `supports` in its place.
    capabilities: Vec<String>,
    /// What it costs.
    prices: Prices,
    /// Its family, whoever serves it: `claude`, `gpt` (OpenAI's closed models), `gemini`, `nova` and so on.
    #[serde(skip_serializing_if = "Option::is_none")]
    family: String,
    /// The output limit for a request that has none, where the wire needs one or its default is too low.
    #[serde(skip_serializing_if = "Option::is_none")]
    default_output_tokens: u64,
    /// How it is told to reason.
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning: ReasoningMode,
    /// The efforts that it takes, lowest first, with `none` if it can stop reasoning. Empty if it takes no effort.
    #[serde(skip_serializing_if = "Option::is_none")]
    efforts: Vec<String>,
    /// Its effort when a request names none. That is `none` if it reasons only when asked to.
    #[serde(skip_serializing_if = "Option::is_none")]
    default_effort: String,
    /// The least reasoning budget, other than 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    min_reasoning_budget: u32,
    /// The largest reasoning budget.
    #[serde(skip_serializing_if = "Option::is_none")]
    max_reasoning_budget: u32,
    /// The highest temperature.
    #[serde(skip_serializing_if = "Option::is_none")]
    max_temperature: f64,
    /// The most stop sequences.
    #[serde(skip_serializing_if = "Option::is_none")]
    max_stop_sequences: u32,
    /// Where it follows a system message after the conversation has begun.
    #[serde(skip_serializing_if = "Option::is_none")]
    later_system: LaterSystem,
    /// The media that a tool's result may hold: any of `image`, `audio`, `video` and `document`.
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_result_media: Vec<String>,
    /// Another wire of the same vendor, which some requests need.
    #[serde(skip_serializing_if = "Option::is_none")]
    needs_wire: WireNeed,
    /// The day on which the vendor shuts it down, as `2027-01-14`.
    #[serde(skip_serializing_if = "Option::is_none")]
    end_of_life: String,
    /// The model that the vendor names in its place.
    #[serde(skip_serializing_if = "Option::is_none")]
    successor: String,
    ;
    /// The [capabilities](crate::capability) that it is known to have or lack, such as `prefill`, `json-schema` and
    /// `cache-hints`. A request is fitted by these, and never turned away for them by routing.
    supports: String => bool,
    /// The settings that it refuses, and when.
    refuses: Setting => Refused,
    /// Details of one wire's spelling, which only its adapter reads.
    switches: String => Value,
}

impl ModelFacts {
    /// Whether it has a [capability](crate::capability), if that is known. `capabilities` wins over `supports`.
    pub fn can(&self, capability: &str) -> Option<bool> {
        match &self.capabilities {
            Some(all) => Some(all.iter().any(|has| has == capability)),
            None => self.supports.get(capability).copied(),
        }
    }

    /// Whether it is one of Anthropic's models, whoever serves it.
    pub fn is_claude(&self) -> bool {
        self.family.as_deref() == Some("claude")
    }

    /// When it refuses a setting.
    pub fn refused(&self, setting: Setting) -> Refused {
        self.refuses.get(&setting).copied().unwrap_or(Refused::Never)
    }

    /// Whether it can answer without reasoning, if that is known.
    pub fn can_stop_reasoning(&self) -> Option<bool> {
        match self.reasoning {
            Some(ReasoningMode::None) => Some(true),
            _ => Some(self.efforts.as_ref()?.iter().any(|effort| effort == "none")),
        }
    }

    /// Whether it reasons when a request says nothing of that, if that is known.
    pub fn reasons_by_default(&self) -> Option<bool> {
        match &self.default_effort {
            _ if self.reasoning == Some(ReasoningMode::None) => Some(false),
            Some(effort) => Some(effort != "none"),
            None => (self.can_stop_reasoning() == Some(false)).then_some(true),
        }
    }
}

/// How a model is told to reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ReasoningMode {
    /// It never reasons, and takes neither an effort nor a budget.
    None,
    /// By an effort, which Gemini calls a level.
    Effort,
    /// By a budget of tokens. An effort has to be turned into one.
    Budget,
    /// It decides for itself once that is switched on, and an effort guides it.
    Adaptive,
}

/// A setting that some models refuse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Setting {
    /// The sampling temperature.
    Temperature,
    /// The share of probability to sample from.
    TopP,
    /// The number of tokens to sample from.
    TopK,
    /// The least probability of a token.
    MinP,
    /// The presence and frequency penalties.
    Penalties,
    /// The factor against repeated tokens.
    RepetitionPenalty,
    /// Biases for single tokens.
    LogitBias,
    /// Asking for tokens' probabilities.
    Logprobs,
    /// Stop sequences.
    Stop,
    /// The seed for sampling.
    Seed,
    /// Saying whether it may call several tools in one turn.
    ParallelToolCalls,
    /// A budget for reasoning.
    ReasoningBudget,
    /// A tool choice that makes it call a tool, named or not.
    ForcedTool,
}

/// When a model refuses a [`Setting`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Refused {
    /// It takes the setting. This overrides a broader rule.
    Never,
    /// It takes the setting, but to no effect. A relayed request keeps it.
    Ignored,
    /// In any request.
    Always,
    /// While it reasons, be that by default.
    WhileReasoning,
    /// While it reasons on a budget.
    WithBudget,
    /// Beside a temperature, and also while it reasons.
    WithTemperatureOrReasoning,
}

/// Where a model follows a system message that is not at the start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LaterSystem {
    /// It has to become the user's text.
    Nowhere,
    /// After the user's turn, right before an answer.
    BeforeAnswer,
    /// Wherever it stands.
    Anywhere,
}

/// A wire without which a model refuses some requests.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct WireNeed {
    /// The kind of adapter that speaks it, such as `openai-responses`.
    pub wire: String,
    /// It is needed if any of these holds.
    pub when: Vec<WireCondition>,
}

/// What makes a request need another wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WireCondition {
    /// Any request for text.
    Always,
    /// It has function tools, and the model reasons, be that by default.
    ToolsWhileReasoning,
    /// Its effort is `max`.
    MaxEffort,
}

#[cfg(test)]
mod tests {
    use serde_json::{from_str, from_value, json, to_string};

    use super::*;

    fn facts(written: Value) -> ModelFacts {
        from_value(written).unwrap()
    }

    #[test]
    fn facts_go_through_json_both_ways() {
        let prices = json!({"input": 1.25, "output": 10, "cache_read": 0.125});
        let written = json!({
            "context_tokens": 9, "max_output_tokens": 3, "capabilities": [], "prices": prices,
            "reasoning": "adaptive", "refuses": {"top_p": "while_reasoning"}, "switches": {"a": [1]},
            "needs_wire": {"wire": "openai-responses", "when": ["max_effort"]},
        });
        for facts in [ModelFacts::default(), facts(written)] {
            assert_eq!(from_value::<ModelFacts>(json!(facts)).unwrap(), facts);
            assert_eq!(from_str::<ModelFacts>(&to_string(&facts).unwrap()).unwrap(), facts);
        }
    }

    #[test]
    fn facts_are_overridden_one_by_one() {
        let known =
            facts(json!({"efforts": ["low"], "context_tokens": 9, "refuses": {"stop": "always", "seed": "always"}}));
        let merged = facts(json!({"efforts": ["none"], "refuses": {"stop": "never"}})).or(known);
        assert_eq!((merged.context_tokens, merged.can_stop_reasoning()), (Some(9), Some(true)));
        assert_eq!([Setting::Stop, Setting::Seed].map(|it| merged.refused(it)), [Refused::Never, Refused::Always]);
    }
}
