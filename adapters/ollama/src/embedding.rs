//! Vectors for texts.

use serde::Deserialize;
use tolmach_sdk::*;

use crate::Ollama;

/// The server has no limit, but it is silent until a batch is done. This many are minutes of work for a CPU at most.
const LIMIT: BatchLimit = BatchLimit { inputs: 256, bytes: 256 << 10 };

#[derive(Deserialize)]
struct Embedded {
    model: Option<String>,
    embeddings: Vec<Vec<f32>>,
    prompt_eval_count: Option<u64>,
}

impl Embedding for Ollama {
    fn embed(self, config: Config, request: EmbeddingRequest, out: &mut Events) -> Result<Job> {
        out.ignore([("purpose", request.purpose.is_some())]);
        let build = move |batch: &EmbeddingRequest| {
            let body = config.json(batch, |body| {
                // No model is picked here: stored vectors would stop matching when another was installed.
                body.field("model", batch.required_model()?).field("input", &batch.inputs);
                self.common(body.field("dimensions", batch.dimensions), "{}");
                Ok(())
            })?;
            Ok(config.post("/api/embed", body))
        };
        Ok(Job::batches(request, LIMIT, build, |body| {
            let Embedded { model, embeddings, prompt_eval_count } = json::parse(body)?;
            Ok(Vectors { model, vectors: embeddings, input_tokens: prompt_eval_count, cost_usd: None })
        }))
    }
}
