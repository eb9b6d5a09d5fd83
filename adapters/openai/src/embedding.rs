//! `POST /embeddings`.

use serde::Deserialize;
use tolmach_sdk::{
    BatchLimit, Config, Embedding, EmbeddingRequest, Error, Events, Job, Result, Vectors,
    json::{self, RawValue, Str},
    media, openai,
};

use crate::OpenAi;

/// OpenAI takes 2,048 inputs and 300,000 tokens.
pub const LIMIT: BatchLimit = BatchLimit { inputs: 2048, bytes: 300_000 };

impl Embedding for OpenAi {
    fn embed(self, config: Config, request: EmbeddingRequest, out: &mut Events) -> Result<Job> {
        out.ignore([("purpose", request.purpose.is_some())]);
        let limit = BatchLimit { inputs: self.embedding_batch.map_or(LIMIT.inputs, Into::into), ..LIMIT };
        let build = move |batch: &EmbeddingRequest| {
            let body = config.json(batch, |body| {
                body.field("model", &batch.model)
                    .field("input", &batch.inputs)
                    .field(self.dimensions_field.as_deref().unwrap_or("dimensions"), batch.dimensions)
                    .field("encoding_format", if self.embedding_floats { "float" } else { "base64" });
                Ok(())
            })?;
            Ok(self.addressed(config.post("/embeddings", body)))
        };
        Ok(Job::batches(request, limit, build, decode))
    }
}

#[derive(Deserialize)]
struct List<'a> {
    #[serde(borrow)]
    data: Vec<Entry<'a>>,
    model: Option<String>,
    usage: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Entry<'a> {
    index: Option<usize>,
    /// Base64 or numbers: a server may ignore what was asked for.
    #[serde(borrow)]
    embedding: &'a RawValue,
}

fn decode(body: &str) -> Result<Vectors> {
    let list: List = json::parse(body)?;
    let mut vectors = vec![Vec::new(); list.data.len()];
    for (position, entry) in list.data.into_iter().enumerate() {
        let slot = vectors.get_mut(entry.index.unwrap_or(position)).filter(|slot| slot.is_empty());
        *slot.ok_or_else(|| Error::bad_response("the vendor's vectors are numbered wrongly"))? =
            vector(entry.embedding)?;
    }
    let usage = list.usage.map(openai::usage).unwrap_or_default();
    Ok(Vectors { model: list.model, vectors, input_tokens: usage.input_tokens, cost_usd: usage.cost_usd })
}

fn vector(embedding: &RawValue) -> Result<Vec<f32>> {
    let values: Vec<f32> = if embedding.get().starts_with('"') {
        match media::decode_base64(&json::parse::<Str>(embedding.get())?)?.as_chunks() {
            (floats, []) => floats.iter().copied().map(f32::from_le_bytes).collect(),
            _ => Vec::new(),
        }
    } else {
        json::parse(embedding.get())?
    };
    if values.is_empty() {
        return Err(Error::bad_response("the vendor sent a vector that is empty or cut"));
    }
    Ok(values)
}
