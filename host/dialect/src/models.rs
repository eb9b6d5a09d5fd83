//! Lists of models.

use serde_json::value::RawValue;
use tolmach_core::{Error, ErrorCode, Model, Result, capability::REASONING};

use crate::{
    Dialect,
    write::{self, raw, record},
};

/// Google's clients choose models by their methods. Which of them a model has is not known, so each is listed.
const GEMINI_METHODS: [&str; 4] = ["generateContent", "countTokens", "embedContent", "batchEmbedContents"];

impl Dialect {
    /// The JSON body of `GET /v1/models/{id}`. With an empty id it is that of `GET /v1/models`: all, on one page.
    pub fn models_body(self, models: &[Model], id: &str) -> Result<Vec<u8>> {
        if !id.is_empty() {
            let model = models.iter().find(|model| model.id == id);
            let model = model.ok_or_else(|| Error::new(ErrorCode::ModelNotFound, "no such model is listed"))?;
            return Ok(self.model(model).get().into());
        }
        let data: Vec<_> = models.iter().map(|model| self.model(model)).collect();
        Ok(match self {
            Self::OpenAi => write::to_vec(&record! { "object": "list", "data": data }),
            Self::Anthropic => write::to_vec(&record! {
                "data": data,
                "has_more": false,
                "first_id": models.first().map(|model| &model.id),
                "last_id": models.last().map(|model| &model.id),
            }),
            Self::Gemini => write::to_vec(&record! { "models": data }),
        })
    }

    /// OpenAI and Anthropic require a date, and the epoch is the custom for an unknown one.
    fn model(self, model: &Model) -> Box<RawValue> {
        let extra = Some(&model.extra).filter(|extra| !extra.is_empty());
        match self {
            Self::OpenAi => raw(&record! {
                "id": &model.id,
                "object": "model",
                "created": 0,
                "owned_by": model.id.split_once('/').map_or("tolmach", |(provider, _)| provider),
                "context_length"?: model.facts.context_tokens,
                "extra"?: extra,
            }),
            Self::Anthropic => raw(&record! {
                "type": "model",
                "id": &model.id,
                "display_name": model.name.as_ref().unwrap_or(&model.id),
                "created_at": "1970-01-01T00:00:00Z",
                "lifecycle": "active",
                "max_input_tokens": model.facts.context_tokens,
                "max_tokens": model.facts.max_output_tokens,
                "extra"?: extra,
            }),
            Self::Gemini => raw(&record! {
                "name": format!("models/{}", model.id),
                "displayName": model.name.as_ref().unwrap_or(&model.id),
                "inputTokenLimit"?: model.facts.context_tokens,
                "outputTokenLimit"?: model.facts.max_output_tokens,
                "supportedGenerationMethods": GEMINI_METHODS,
                "thinking"?: model.facts.capabilities.as_ref().map(|known| known.iter().any(|has| has == REASONING)),
                "extra"?: extra,
            }),
        }
    }
}
