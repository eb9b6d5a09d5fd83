//! Where each wire keeps the tuning values.

use tolmach_core::{Endpoint, ModelFacts, Profile};

use super::{Fields, Object, Sample, Tuning, sampling::SAMPLING};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wire {
    Chat,
    Responses,
    Messages,
    Gemini,
    Converse,
}

/// Where Converse keeps the fields that only the model knows.
pub(super) const MODEL_FIELDS: &str = "additionalModelRequestFields";

impl Wire {
    pub fn of_adapter(profile: &Profile) -> Option<Self> {
        Some(match profile.kind.as_str() {
            "openai" => Self::Chat,
            "openai-responses" => Self::Responses,
            "anthropic" => Self::Messages,
            "gemini" => Self::Gemini,
            "bedrock" => Self::Converse,
            _ => return None,
        })
    }

    /// Absent if its requests have no tuning values of a chat.
    pub fn of_endpoint(endpoint: &Endpoint) -> Option<Self> {
        Some(match endpoint.name {
            "openai/chat-completions" => Self::Chat,
            "openai/responses" | "openai/responses-input-tokens" | "openai/responses-compact" => Self::Responses,
            "anthropic/messages" | "anthropic/count-tokens" => Self::Messages,
            "gemini/generate-content" | "gemini/stream-generate-content" => Self::Gemini,
            _ => return None,
        })
    }

    /// What a body of this wire says.
    pub fn read(self, body: &Object) -> Tuning {
        let nested = self.holder().map(|name| body.object(name));
        let settings = nested.as_ref().unwrap_or(body);
        let of_model = if self == Self::Converse { body.object(MODEL_FIELDS) } else { Object::default() };
        let sample = |(name, setting)| {
            let json = settings.json(name).or_else(|| of_model.json(name))?;
            Some(Sample { name, setting, json: json.into() })
        };
        let stop = self.stop_name();
        Tuning {
            wire: Some(self),
            effort: self.effort(body, settings),
            thinking: self.thinking(if self == Self::Converse { &of_model } else { settings }),
            limit: self.limit_names().iter().find_map(|name| settings.get(name)),
            sampling: SAMPLING.into_iter().filter_map(sample).collect(),
            stop: settings.get(stop).or_else(|| Some(vec![settings.get(stop)?])).unwrap_or_default(),
            has_tools: body
                .json("tools")
                .is_some_and(|list| !list.trim_start_matches('[').trim_start().starts_with(']')),
            is_forced: self.is_forced(body),
            ..Tuning::default()
        }
    }

    /// Changes the fields in which two tunings differ. Nothing is added but reasoning, and that only if `may_add`.
    pub fn write(self, fields: &mut Fields, old: &Tuning, new: &Tuning, facts: &ModelFacts, may_add: bool) {
        let path = |name| self.path(name);
        let mut replace = |path: String, json: Option<&str>| {
            if fields.has(&path) {
                fields.set(&path, json);
            }
        };
        for sample in old.sampling.iter().filter(|sample| new.sample(sample.name) != Some(sample)) {
            let json = new.sample(sample.name).map(|sample| sample.json.as_str());
            replace(path(sample.name), json);
            replace(format!("{MODEL_FIELDS}.{}", sample.name), json);
        }
        if old.limit != new.limit {
            let limit = new.limit.map(|limit| limit.to_string());
            self.limit_names().iter().for_each(|name| replace(path(name), limit.as_deref()));
        }
        if old.stop != new.stop {
            let stop = serde_json::to_string(&new.stop).ok().filter(|_| !new.stop.is_empty());
            replace(path(self.stop_name()), stop.as_deref());
        }
        if old.effort != new.effort {
            self.write_effort(fields, new.effort.as_deref().filter(|_| may_add));
        }
        if old.thinking != new.thinking {
            self.write_thinking(fields, new.thinking.filter(|_| may_add), facts);
        }
    }

    /// Whether it asks for several answers, which only a relay can give.
    pub fn asks_for_several(self, body: &Object) -> bool {
        let count: Option<u32> =
            if self == Self::Gemini { body.object("generationConfig").get("candidateCount") } else { body.get("n") };
        count > Some(1)
    }

    /// The type of the answer's form, in OpenAI's words.
    pub fn format(self, body: &Object) -> Option<String> {
        match self {
            Self::Chat => body.object("response_format").get("type"),
            Self::Responses => body.object("text").object("format").get("type"),
            Self::Messages => body.object("output_config").object("format").get("type"),
            Self::Gemini => {
                let config = body.object("generationConfig");
                config.json("responseJsonSchema").or(config.json("responseSchema")).map(|_| "json_schema".into())
            }
            Self::Converse => None,
        }
    }

    /// Where a body has the tuning value of this name.
    pub fn path(self, name: &str) -> String {
        self.holder().map_or_else(|| name.into(), |holder| format!("{holder}.{name}"))
    }

    fn holder(self) -> Option<&'static str> {
        match self {
            Self::Gemini => Some("generationConfig"),
            Self::Converse => Some("inferenceConfig"),
            _ => None,
        }
    }

    fn limit_names(self) -> &'static [&'static str] {
        match self {
            Self::Chat => &["max_completion_tokens", "max_tokens"],
            Self::Responses | Self::Gemini => &["max_output_tokens"],
            Self::Messages | Self::Converse => &["max_tokens"],
        }
    }

    fn stop_name(self) -> &'static str {
        if matches!(self, Self::Chat | Self::Responses) { "stop" } else { "stop_sequences" }
    }

    fn is_forced(self, body: &Object) -> bool {
        let mode: Option<String> = match self {
            Self::Gemini => body.object("toolConfig").object("functionCallingConfig").get("mode"),
            _ => body.get("tool_choice").or_else(|| body.object("tool_choice").get("type")),
        };
        matches!(mode.as_deref(), Some("required" | "function" | "any" | "ANY" | "tool"))
    }
}
