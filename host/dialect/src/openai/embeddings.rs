//! `POST /v1/embeddings`.

use tolmach_core::{EmbeddingRequest, Job, Result};

use super::WIRE;
use crate::{
    Call, Context,
    call::Target,
    read::{self, Fields, Text, TextOr, invalid, object, unsupported, within},
    reply::{Form, Turn, unusable},
    vectors,
    write::{self, Base64, record},
};

object! {
    struct Body<'a> {
        model: String,
        dimensions: u32,
        encoding_format: Text<'a>,
    }
}

/// Gives the text that a client's token ids stand for. It gets the model's name as the client wrote it.
pub type TokenDecoder = dyn Fn(Option<&str>, &[u32]) -> Result<String> + Send + Sync;

/// Reads a request to `POST /v1/embeddings`. Token ids are `unsupported`.
pub fn embeddings(body: &[u8], context: &Context) -> Result<Call> {
    embeddings_with(body, None, context)
}

/// Reads a request to `POST /v1/embeddings`, and turns token ids into text if there is a decoder.
pub fn embeddings_with(body: &[u8], decoder: Option<&TokenDecoder>, context: &Context) -> Result<Call> {
    let mut body: Body = read::body(body)?;
    let as_base64 = match body.encoding_format.as_deref() {
        None | Some("float") => false,
        Some("base64") => true,
        Some(_) => return Err(invalid("`encoding_format` must be `float` or `base64`")),
    };
    let mut target = Target::new(context, WIRE, body.model)?;
    let inputs = match body.rest.need::<TextOr<Vec<String>>>("input") {
        Ok(texts) => read::non_empty(texts.into_vec(), "input")?,
        Err(error) => decode(&token_ids(&body.rest).ok_or(error)?, decoder, &mut target)?,
    };
    let count = inputs.len();
    let purpose = purpose(&mut body.rest, &target)?;
    let extra = target.forward(&mut body.rest)?;
    let request =
        EmbeddingRequest { inputs, dimensions: body.dimensions, purpose, extra, ..EmbeddingRequest::default() };
    let form = Form::json(move |turn, out| {
        if turn.answer.embeddings.len() != count {
            return Err(unusable("the provider did not give one vector for each input"));
        }
        let write_item = move |index: usize, vector: &[f32], out: &mut Vec<u8>| {
            if as_base64 {
                item(index, Base64(vector.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>()), out);
            } else {
                item(index, vector, out);
            }
        };
        vectors::write(turn, empty_list(turn), write_item, out);
        Ok(())
    });
    Ok(target.call(Job::Embedding(request), None, form))
}

/// Reads `purpose`, or `input_type`, as the servers of this wire that have one call it.
fn purpose(body: &mut Fields, target: &Target) -> Result<Option<String>> {
    let mut purpose = body.take::<String>("purpose")?;
    if purpose.is_none() && !target.is_native() {
        purpose = body.take("input_type")?;
    }
    Ok(purpose.map(|word| match word.as_str() {
        "search_query" => "query".into(),
        "search_document" | "passage" => "document".into(),
        _ => word,
    }))
}

fn item(index: usize, embedding: impl serde::Serialize, out: &mut Vec<u8>) {
    write::json(out, &record! { "object": "embedding", "index": index, "embedding": embedding });
}

fn empty_list(turn: &Turn) -> Vec<u8> {
    write::to_vec(&record! {
        "object": "list",
        "data": [(); 0],
        "model": turn.model(),
        "usage"?: turn.answer.usage.input_tokens.map(|count| record! { "prompt_tokens": count, "total_tokens": count }),
        ..turn.notes(),
    })
}

/// The input, if it is a list of token ids or a list of such lists.
fn token_ids(body: &Fields) -> Option<Vec<Vec<u32>>> {
    match body.peek::<Vec<u32>>("input") {
        Ok(one) => Some(vec![one?]),
        Err(_) => body.peek("input").ok()?,
    }
}

fn decode(inputs: &[Vec<u32>], decoder: Option<&TokenDecoder>, target: &mut Target) -> Result<Vec<String>> {
    let Some(decoder) = decoder else {
        return Err(unsupported(
            "`input` must be text: there is no tokenizer here to decode token ids; \
             in LangChain, set `check_embedding_ctx_length=False`",
        ));
    };
    target.warn("changed-setting", "the token ids in `input` were taken for OpenAI's, and sent as text".into());
    let text = |(number, ids): (usize, &Vec<u32>)| {
        decoder(target.model.as_deref(), ids).map_err(|error| within("input", number, error))
    };
    inputs.iter().enumerate().map(text).collect()
}
