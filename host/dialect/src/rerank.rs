//! `POST /v1/rerank`, which Cohere defined and Jina, vLLM and llama.cpp follow. The answer has the fields of them all.

use serde_json::value::RawValue;
use tolmach_core::{Job, Ranked, RerankRequest, Result};

use crate::{
    Call, Context,
    call::Target,
    read::{self, Fields, invalid, object, required, within},
    reply::{Form, Turn, unusable},
    write::{self, record},
};

/// The kinds of adapter whose vendors take this request.
const WIRES: [&str; 2] = ["cohere", "openai"];
/// Each is looked for in every document.
const MAX_RANK_FIELDS: usize = 64;

object! {
    struct Body<'a> {
        model: String,
        query: String,
        documents: Vec<&'a RawValue>,
        top_n: u32,
        rank_fields: Vec<String>,
        return_documents: bool,
    }
}

/// Reads a request to rerank. `returns_documents` holds where the body doesn't say.
pub(crate) fn rerank(body: &[u8], returns_documents: bool, context: &Context) -> Result<Call> {
    let mut body: Body = read::body(body)?;
    let mut target = Target::among(context, WIRES, body.model)?;
    let query = required(body.query, "query")?;
    let written = required(body.documents, "documents")?;
    let fields = rank_fields(body.rank_fields)?;
    let text = |(number, document): (usize, &&RawValue)| {
        text_of(document, &fields).map_err(|error| within("documents", number, error))
    };
    let documents = written.iter().enumerate().map(text).collect::<Result<_>>()?;
    if body.rest.take::<&RawValue>("max_chunks_per_doc")?.is_some() {
        target.ignore("max_chunks_per_doc", "documents are not cut into chunks");
    }
    // To vLLM's clients, 0 means all.
    let top_n = body.top_n.filter(|count| *count > 0);
    let request = RerankRequest { model: None, query, documents, top_n, extra: target.forward(&mut body.rest)? };

    // They are the client's own, so they are whole even where the provider got them redacted.
    let returned: Option<Vec<_>> =
        body.return_documents.unwrap_or(returns_documents).then(|| written.into_iter().map(as_object).collect());
    let form = Form::json(move |turn, out| answer(turn, returned.as_deref(), out));
    Ok(target.call(Job::Rerank(request), None, form))
}

fn rank_fields(given: Option<Vec<String>>) -> Result<Vec<String>> {
    let Some(names) = given.filter(|names| !names.is_empty()) else { return Ok(vec!["text".into()]) };
    if names.len() > MAX_RANK_FIELDS {
        return Err(invalid(format_args!("`rank_fields` has more than {MAX_RANK_FIELDS} names")));
    }
    match names.iter().enumerate().find(|(place, name)| names[..*place].contains(name)) {
        Some((_, name)) => Err(invalid(format_args!("`rank_fields` has `{name}` twice"))),
        None => Ok(names),
    }
}

/// A string, or some fields of an object. Several fields become lines of `NAME: VALUE`, as Cohere advises.
fn text_of(document: &RawValue, names: &[String]) -> Result<String> {
    if is_string(document) {
        return plain(document);
    }
    let fields: Fields = serde_json::from_str(document.get()).map_err(|_| invalid("expected a string or an object"))?;
    let mut lines = Vec::new();
    for name in names {
        let Some(value) = fields.peek::<&RawValue>(name)? else { continue };
        let value = plain(value)?;
        lines.push(if names.len() == 1 { value } else { format!("{name}: {value}") });
    }
    if lines.is_empty() {
        return Err(invalid(format_args!("it has no `{}` to rank by", names.join("` or `"))));
    }
    Ok(lines.join("\n"))
}

fn is_string(value: &RawValue) -> bool {
    value.get().starts_with('"')
}

/// A string's text, and the JSON of any other value.
fn plain(value: &RawValue) -> Result<String> {
    if is_string(value) { serde_json::from_str(value.get()).map_err(invalid) } else { Ok(value.get().into()) }
}

fn as_object(document: &RawValue) -> Box<RawValue> {
    if is_string(document) { write::raw(&record! { "text": document }) } else { document.to_owned() }
}

fn answer(turn: &Turn, returned: Option<&[Box<RawValue>]>, out: &mut Vec<u8>) -> Result<()> {
    let result = |&Ranked { index, score }: &Ranked| -> Result<_> {
        let missing = || unusable("the provider ranked a document that it was not given");
        let document = returned.map(|documents| documents.get(index).ok_or_else(missing)).transpose()?;
        Ok(record! { "index": index, "relevance_score": score, "document"?: document })
    };
    let results = turn.answer.ranking.iter().map(result).collect::<Result<Vec<_>>>()?;
    if results.is_empty() {
        return Err(unusable("the provider gave no ranking"));
    }
    let usage = &turn.answer.usage;
    let billed_units = record! { "input_tokens"?: usage.input_tokens, "search_units"?: usage.search_units };
    let body = record! {
        "id": turn.stamp.id("rerank-"),
        "object": "list",
        "model": turn.model(),
        "results": results,
        "usage"?: usage.input_tokens.map(|count| record! { "prompt_tokens": count, "total_tokens": count }),
        "meta": record! { "billed_units": billed_units },
        ..turn.notes(),
    };
    write::json(out, &body);
    Ok(())
}
