//! `POST /v1/embeddings`.

use tolmach_core::{EmbeddingRequest, Job, Result};

use super::WIRE;
use crate::{
    Call, Context,
    call::Target,
    read::{self, Fields, Text, TextOr, invalid, object, unsupported},
    reply::{Form, Turn, unusable},
    write::{self, Base64, record},
};

object! {
    struct Body<'a> {
        model: String,
        dimensions: u32,
        encoding_format: Text<'a>,
    }
}

/// Reads a request to `POST /v1/embeddings`.
pub fn embeddings(body: &[u8], context: &Context) -> Result<Call> {
    let mut body: Body = read::body(body)?;
    let inputs = match body.rest.need::<TextOr<Vec<String>>>("input") {
        Err(_) if has_token_ids(&body.rest) => {
            return Err(unsupported("`input` must be text: token ids mean something else to each model"));
        }
        inputs => read::non_empty(inputs?.into_vec(), "input")?,
    };
    let as_base64 = match body.encoding_format.as_deref() {
        None | Some("float") => false,
        Some("base64") => true,
        Some(_) => return Err(invalid("`encoding_format` must be `float` or `base64`")),
    };
    let mut target = Target::new(context, WIRE, body.model)?;
    let count = inputs.len();
    let extra = target.forward("", &body.rest)?;
    let request = EmbeddingRequest { inputs, dimensions: body.dimensions, extra, ..EmbeddingRequest::default() };
    let form = Form::json(move |turn, out| {
        if turn.answer.embeddings.len() != count {
            return Err(unusable("the provider did not give one vector for each input"));
        }
        if as_base64 {
            list(turn, |vector| Base64(vector.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>()), out);
        } else {
            list(turn, |vector| vector, out);
        }
        Ok(())
    });
    Ok(target.call(Job::Embedding(request), None, form))
}

fn list<'a, T: serde::Serialize>(turn: &'a Turn, encode: impl Fn(&'a [f32]) -> T, out: &mut Vec<u8>) {
    let data = turn.answer.embeddings.iter().enumerate().map(|(index, vector)| {
        record! { "object": "embedding", "index": index, "embedding": encode(vector) }
    });
    let body = record! {
        "object": "list",
        "data": data.collect::<Vec<_>>(),
        "model": turn.model(),
        "usage"?: turn.answer.usage.input_tokens.map(|count| record! { "prompt_tokens": count, "total_tokens": count }),
        "warnings"?: turn.warnings(),
    };
    write::json(out, &body);
}

fn has_token_ids(body: &Fields) -> bool {
    matches!(body.peek::<Vec<u32>>("input"), Ok(Some(_))) || matches!(body.peek::<Vec<Vec<u32>>>("input"), Ok(Some(_)))
}
