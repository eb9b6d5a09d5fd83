//! `embedContent` and `batchEmbedContents`.

use tolmach_core::{EmbeddingRequest, Job, Result};

use super::{WIRE, history::Content, proto::Proto};
use crate::{
    Call, Context,
    call::Target,
    extra,
    read::{self, Fields, invalid, unsupported, within},
    reply::{Form, Turn, unusable},
    vectors,
    write::{self, Entries, Record, record},
};

/// Reads a request to `POST /v1beta/models/{model}:embedContent`.
pub fn embed_content(body: &[u8], model: &str, context: &Context) -> Result<Call> {
    let mut body = read::body(body)?;
    let mut target = Target::new(context, WIRE, Some(model.into()))?;
    let extra = extra::take(&mut body)?;
    let request = EmbeddingRequest { extra, ..one(body, "", &mut target)? };
    let form = Form::json(|turn, out| {
        check_count(turn, 1)?;
        write::json(out, &record! { "embedding": record! { "values": &turn.answer.embeddings[0] }, ..accounts(turn) });
        Ok(())
    });
    Ok(target.call(Job::Embedding(request), None, form))
}

/// Reads a request to `POST /v1beta/models/{model}:batchEmbedContents`.
pub fn batch_embed_contents(body: &[u8], model: &str, context: &Context) -> Result<Call> {
    let mut body: Fields = read::body(body)?;
    let mut target = Target::new(context, WIRE, Some(model.into()))?;
    let mut batch = EmbeddingRequest::default();
    for (number, fields) in read::non_empty(body.list("requests")?, "requests")?.into_iter().enumerate() {
        let request = one(fields, "requests[].", &mut target).map_err(|error| within("requests", number, error))?;
        if number == 0 {
            batch = request;
        } else if request.dimensions == batch.dimensions && request.purpose == batch.purpose {
            batch.inputs.extend(request.inputs);
        } else {
            return Err(unsupported("a batch that mixes `taskType` or `outputDimensionality` needs a Gemini provider"));
        }
    }
    batch.extra = extra::take(&mut body)?;
    body.skip(&["model"]);
    target.discard("", &body);
    let count = batch.inputs.len();
    let form = Form::json(move |turn, out| {
        check_count(turn, count)?;
        let empty_list = write::to_vec(&record! { "embeddings": [(); 0], ..accounts(turn) });
        vectors::write(turn, empty_list, |_, values, out| write::json(out, &record! { "values": values }), out);
        Ok(())
    });
    Ok(target.call(Job::Embedding(batch), None, form))
}

fn one(mut fields: Fields, place: &str, target: &mut Target) -> Result<EmbeddingRequest> {
    // The path names the model.
    fields.skip(&["model"]);
    let inputs = vec![text(fields.required("content")?, target)?];
    let mut config: Fields = fields.field("embedContentConfig")?.unwrap_or_default();
    let dimensions = config.field("outputDimensionality")?.or(fields.field("outputDimensionality")?);
    let task = config.variant("taskType")?.or(fields.variant("taskType")?);
    let purpose = task.as_deref().and_then(purpose);
    if task.is_some() && purpose.is_none() {
        target.ignore(&format!("{place}taskType"), "the task is not known");
    }
    target.discard(&format!("{place}embedContentConfig."), &config);
    target.discard(place, &fields);
    Ok(EmbeddingRequest { inputs, dimensions, purpose: purpose.map(Into::into), ..EmbeddingRequest::default() })
}

/// A content gets one vector, however many parts it has.
fn text(content: Content, target: &mut Target) -> Result<String> {
    target.discard("content.", &content.rest);
    let mut texts = Vec::new();
    for mut part in content.parts.into_iter().flat_map(|parts| parts.0) {
        let text = part.field::<String>("text")?;
        texts.push(text.ok_or_else(|| unsupported("embedding anything but text needs a Gemini provider"))?);
        target.discard("content.parts[].", &part);
    }
    if texts.is_empty() { Err(invalid("`content.parts` is empty")) } else { Ok(texts.join("\n")) }
}

fn purpose(task: &str) -> Option<&'static str> {
    Some(match task {
        "RETRIEVAL_QUERY" | "CODE_RETRIEVAL_QUERY" | "QUESTION_ANSWERING" | "FACT_VERIFICATION" => "query",
        "RETRIEVAL_DOCUMENT" => "document",
        "SEMANTIC_SIMILARITY" => "similarity",
        "CLASSIFICATION" => "classification",
        "CLUSTERING" => "clustering",
        _ => return None,
    })
}

fn check_count(turn: &Turn, count: usize) -> Result<()> {
    if turn.answer.embeddings.len() != count {
        return Err(unusable("the provider did not give one vector for each input"));
    }
    Ok(())
}

fn accounts(turn: &Turn) -> Record<impl Entries> {
    let usage = turn.answer.usage.input_tokens.map(|count| record! { "promptTokenCount": count });
    record! { "usageMetadata"?: usage, ..turn.notes() }
}
