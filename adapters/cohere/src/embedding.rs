//! `POST /v2/embed`.

use serde::Deserialize;
use tolmach_sdk::{json::RawValue, *};

use crate::{Cohere, usage};

/// Cohere takes 96 texts, and states no limit on their size.
const LIMIT: BatchLimit = BatchLimit { inputs: 96, bytes: 8 << 20 };

#[derive(Deserialize)]
struct Embedded<'a> {
    embeddings: ByType,
    #[serde(borrow)]
    meta: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct ByType {
    float: Vec<Vec<f32>>,
}

impl Embedding for Cohere {
    fn embed(self, config: Config, request: EmbeddingRequest, out: &mut Events) -> Result<Job> {
        let input_type = input_type(request.purpose.as_deref(), out);
        let build = move |batch: &EmbeddingRequest| {
            let body = config.json(batch, |body| {
                body.field("model", batch.required_model()?).field("texts", &batch.inputs);
                body.field("input_type", input_type).field("output_dimension", batch.dimensions);
                // By default the vendor cuts an over-long text and says nothing.
                body.field("truncate", "NONE").array("embedding_types").item("float");
                Ok(())
            })?;
            Ok(config.post("/v2/embed", body))
        };
        Ok(Job::batches(request, LIMIT, build, |body| {
            let Embedded { embeddings, meta } = json::parse(body)?;
            let input_tokens = meta.and_then(usage::input_tokens);
            Ok(Vectors { vectors: embeddings.float, input_tokens, ..Vectors::default() })
        }))
    }
}

/// The vendor requires one.
fn input_type(purpose: Option<&str>, out: &mut Events) -> &'static str {
    match purpose {
        None | Some("document") => "search_document",
        Some("query") => "search_query",
        Some("classification") => "classification",
        Some("clustering") => "clustering",
        Some(other) => {
            out.warn("changed-setting", format!("this vendor has no purpose `{other}`, so it got `document`"));
            "search_document"
        }
    }
}
