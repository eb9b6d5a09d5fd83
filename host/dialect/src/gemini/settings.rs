//! `generationConfig`.

use tolmach_core::{Json, Request, ResponseFormat, Result, Schema};

use super::{proto::Proto, schema};
use crate::{
    call::Target,
    read::{Fields, Text, invalid, unsupported},
    sampling,
};

/// The budget that leaves it to the model.
const AUTOMATIC: i64 = -1;

pub fn read(mut config: Fields, request: &mut Request, target: &mut Target) -> Result<()> {
    if config.field::<u32>("candidateCount")?.is_some_and(|count| count > 1) {
        return Err(unsupported("`candidateCount` above 1 needs a Gemini provider: make one call for each answer"));
    }
    if !config.list::<String>("responseModalities")?.iter().all(|modality| modality.eq_ignore_ascii_case("TEXT")) {
        return Err(unsupported("`responseModalities` other than `TEXT` need a Gemini provider"));
    }
    request.max_output_tokens = config.field("maxOutputTokens")?;
    request.temperature = config.field("temperature")?;
    request.top_p = config.field("topP")?;
    request.stop = config.list("stopSequences")?;
    request.seed = config.field("seed")?;
    request.set_sampling(sampling::read(&mut config, target)?);
    let top = config.field::<u32>("logprobs")?;
    let is_asked = config.field("responseLogprobs")? == Some(true);
    request.logprobs = if is_asked { top.or(Some(0)) } else { top.filter(|count| *count > 0) };
    request.response_format = response_format(&mut config, target)?;
    target.discard("generationConfig.", &config);
    Ok(())
}

/// Gives whether the client wants to see the reasoning.
pub fn read_thinking(config: &mut Fields, request: &mut Request, target: &mut Target) -> Result<bool> {
    let Some(mut thinking) = config.field::<Fields>("thinkingConfig")? else { return Ok(false) };
    request.reasoning_effort = thinking.variant("thinkingLevel")?.map(|level| level.to_ascii_lowercase());
    match thinking.field::<i64>("thinkingBudget")? {
        None | Some(AUTOMATIC) => {}
        Some(0) if request.reasoning_effort.is_some() => {
            target.ignore("generationConfig.thinkingConfig.thinkingBudget", "`thinkingLevel` takes its place");
        }
        Some(0) => request.reasoning_effort = Some("none".into()),
        Some(budget) => {
            let budget = u32::try_from(budget).map_err(|_| invalid("`thinkingBudget` must be -1, 0 or a count"))?;
            request.reasoning_budget = Some(budget);
        }
    }
    let shows_thoughts = thinking.field("includeThoughts")?.unwrap_or(false);
    target.discard("generationConfig.thinkingConfig.", &thinking);
    Ok(shows_thoughts)
}

fn response_format(config: &mut Fields, target: &mut Target) -> Result<Option<ResponseFormat>> {
    let mut media_type = config.field::<Text>("responseMimeType")?;
    let mut schema = schema::read(config, "responseJsonSchema", "responseSchema")?;
    for mut format in config.list::<Fields>("responseFormat")? {
        if let Some(mut text) = format.field::<Fields>("text")? {
            media_type = text.field("mimeType")?.or(media_type);
            schema = text.json("schema")?.or(schema);
            target.discard("generationConfig.responseFormat.text.", &text);
        }
        if let Some((medium, _)) = format.unread().next() {
            return Err(unsupported(format_args!("`responseFormat.{medium}` needs a Gemini provider")));
        }
    }
    match (media_type.as_deref(), schema) {
        (None | Some("application/json" | "APPLICATION_JSON"), Some(schema)) => Ok(Some(named(schema))),
        (Some("application/json" | "APPLICATION_JSON"), None) => Ok(Some(ResponseFormat::JsonObject)),
        (None | Some("" | "text/plain" | "TEXT_PLAIN"), None) => Ok(None),
        (Some("" | "text/plain" | "TEXT_PLAIN"), Some(_)) => {
            Err(invalid("a response's schema needs the `responseMimeType` `application/json`"))
        }
        (Some(other), _) => Err(unsupported(format_args!("the `responseMimeType` `{other}` needs a Gemini provider"))),
    }
}

fn named(schema: Json) -> ResponseFormat {
    ResponseFormat::JsonSchema(Schema { name: "response".into(), description: None, schema, strict: None })
}
