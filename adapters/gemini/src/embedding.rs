//! `POST /models/{model}:batchEmbedContents`.

use serde::Deserialize;
use tolmach_sdk::{
    BatchLimit, Config, Embedding, EmbeddingRequest, Events, Job, JobRequest, Result, Vectors,
    http::{Payload, Request},
    json,
};

use crate::{Gemini, models::ModelName, wire::Counts};

const LIMIT: BatchLimit = BatchLimit { inputs: 100, bytes: 4 << 20 };

impl Embedding for Gemini {
    fn embed(self, config: Config, request: EmbeddingRequest, out: &mut Events) -> Result<Job> {
        config.vendor_fields(&request)?;
        let purpose = request.purpose.as_deref();
        let task = purpose.and_then(task_type);
        if let (Some(purpose), None) = (purpose, task) {
            out.warn("ignored-setting", format!("this vendor has no purpose `{purpose}`, so it was left out"));
        }
        Ok(Job::batches(request, LIMIT, move |batch| build(&config, batch, task), decode))
    }
}

fn task_type(purpose: &str) -> Option<&'static str> {
    Some(match purpose {
        "query" => "RETRIEVAL_QUERY",
        "document" => "RETRIEVAL_DOCUMENT",
        "similarity" => "SEMANTIC_SIMILARITY",
        "classification" => "CLASSIFICATION",
        "clustering" => "CLUSTERING",
        _ => return None,
    })
}

/// The words with which a model was trained that ignores `taskType`, and reads the purpose from the start of the text.
fn prefix(purpose: &str, title: Option<&str>) -> Option<String> {
    let task = match purpose {
        "document" => return Some(format!("title: {} | text: ", title.unwrap_or("none"))),
        "query" => "search result",
        "similarity" => "sentence similarity",
        "classification" | "clustering" => purpose,
        _ => return None,
    };
    Some(format!("task: {task} | query: "))
}

/// A batch has no settings of its own, so the caller's fields go to each of its requests.
fn build(config: &Config, batch: &EmbeddingRequest, task: Option<&str>) -> Result<Request> {
    let model = ModelName::of(batch)?;
    let resource = model.resource();
    let fields = config.vendor_fields(batch)?;
    let title = fields.iter().find(|(name, _)| &**name == "title").and_then(|(_, title)| json::plain(title));
    let purpose = batch.purpose.as_deref().filter(|_| batch.model_facts().switch("purpose_in_text") == Some(true));
    let prefix = purpose.and_then(|purpose| prefix(purpose, title.as_deref()));
    let task = task.filter(|_| prefix.is_none());
    // The vendor takes a `title` only beside a `taskType`.
    let fields = fields.into_iter().filter(|(name, _)| &**name != "title" || purpose != Some("document"));
    let fields = json::object(|object| object.fields(fields));
    let body = json::object(|body| {
        let mut requests = body.array("requests");
        for input in &batch.inputs {
            let mut request = requests.object();
            request.merge(&fields);
            request.field("model", &resource).field("taskType", task).field("outputDimensionality", batch.dimensions);
            let text = json::Joined([prefix.as_deref().unwrap_or_default(), input], "");
            request.object("content").array("parts").object().field("text", text);
        }
    });
    Ok(config.post(&model.path("batchEmbedContents"), Payload::bytes("application/json", body.into())))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Batch {
    embeddings: Vec<Values>,
    usage_metadata: Option<Counts>,
}

#[derive(Deserialize)]
struct Values {
    values: Vec<f32>,
}

fn decode(body: &str) -> Result<Vectors> {
    let batch: Batch = json::parse(body)?;
    Ok(Vectors {
        vectors: batch.embeddings.into_iter().map(|embedding| embedding.values).collect(),
        input_tokens: batch.usage_metadata.and_then(|counts| counts.prompt_token_count),
        ..Vectors::default()
    })
}
