//! Lists of models.

use serde_json::value::RawValue;
use tolmach_core::Model;

use crate::{
    Dialect,
    write::{self, raw, record},
};

impl Dialect {
    /// The JSON body of `GET /v1/models`: every model, on one page.
    pub fn models_body(self, models: &[Model]) -> Vec<u8> {
        let data: Vec<_> = models.iter().map(|model| self.model(model)).collect();
        match self {
            Self::OpenAi => write::to_vec(&record! { "object": "list", "data": data }),
            Self::Anthropic => write::to_vec(&record! {
                "data": data,
                "has_more": false,
                "first_id": models.first().map(|model| &model.id),
                "last_id": models.last().map(|model| &model.id),
            }),
        }
    }

    /// The JSON body of `GET /v1/models/{id}`.
    pub fn model_body(self, model: &Model) -> Vec<u8> {
        self.model(model).get().into()
    }

    /// Both dialects require a date, and the epoch is the custom for an unknown one.
    fn model(self, model: &Model) -> Box<RawValue> {
        match self {
            Self::OpenAi => raw(&record! {
                "id": &model.id,
                "object": "model",
                "created": 0,
                "owned_by": model.id.split_once('/').map_or("tolmach", |(provider, _)| provider),
                "context_length"?: model.facts.context_tokens,
            }),
            Self::Anthropic => raw(&record! {
                "type": "model",
                "id": &model.id,
                "display_name": model.name.as_ref().unwrap_or(&model.id),
                "created_at": "1970-01-01T00:00:00Z",
                "lifecycle": "active",
                "max_input_tokens": model.facts.context_tokens,
                "max_tokens": model.facts.max_output_tokens,
            }),
        }
    }
}
