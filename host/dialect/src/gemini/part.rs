//! One part of a content.

use serde_json::value::RawValue;
use tolmach_core::{Body, Media, Result, ToolCall, ToolOutput, ToolResult};

use super::proto::{Proto, standard_base64};
use crate::{
    call::Target,
    read::{Fields, Text, invalid, keep, media, unsupported},
    write::Record,
};

const PLACE: &str = "contents[].parts[].";

/// The host of the files that were uploaded to Google.
const FILE_HOST: &str = "generativelanguage.googleapis.com";

/// Reads a part whose signature has been taken. A call or a result that has no id gets an empty one.
pub fn read(mut part: Fields, target: &mut Target) -> Result<Option<Body>> {
    let is_thought = part.field("thought")?.unwrap_or(false);
    // Some clients put an empty text beside a part's real content.
    let body = if let Some(text) = part.field::<String>("text")?.filter(|text| !text.is_empty()) {
        if is_thought { Body::Reasoning(text) } else { Body::Text(text) }
    } else if let Some(call) = part.field("functionCall")? {
        function_call(call, target)?.into()
    } else if let Some(response) = part.field("functionResponse")? {
        function_response(response, target)?.into()
    } else if let Some(media) = media(&mut part, target)? {
        media.into()
    } else if part.unread().next().is_some() {
        // Such as code that Google ran.
        return Ok(Some(Body::Custom(target.custom("part", keep(&Record(&part))?))));
    } else {
        return Ok(None);
    };
    target.discard(PLACE, &part);
    Ok(Some(body))
}

fn function_call(mut call: Fields, target: &mut Target) -> Result<ToolCall> {
    let id = call.field("id")?.unwrap_or_default();
    let name = call.required("name")?;
    let arguments = call.json("args")?.map_or_else(|| "{}".into(), String::from);
    if !arguments.starts_with('{') {
        return Err(invalid("`functionCall.args` must be an object"));
    }
    target.discard("contents[].parts[].functionCall.", &call);
    Ok(ToolCall { id, name, arguments })
}

fn function_response(mut response: Fields, target: &mut Target) -> Result<ToolResult> {
    let call_id = response.field("id")?.unwrap_or_default();
    let name = response.required("name")?;
    let mut result = ToolResult { call_id, name, output: Vec::new(), is_error: false };
    if let Some(value) = response.field("response")? {
        push_value(&mut result, value)?;
    }
    for mut part in response.list::<Fields>("parts")? {
        result.output.extend(media(&mut part, target)?.map(ToolOutput::Media));
        target.discard("contents[].parts[].functionResponse.parts[].", &part);
    }
    target.discard("contents[].parts[].functionResponse.", &response);
    Ok(result)
}

/// The wire wants an object, so clients wrap a result in `output` or `error`. Any other object is the result itself.
fn push_value(result: &mut ToolResult, response: &RawValue) -> Result<()> {
    let fields: Fields = serde_json::from_str(response.get()).map_err(|_| invalid("`response` must be an object"))?;
    let mut given = fields.unread();
    let value = match (given.next(), given.next()) {
        (Some(("output", output)), None) => output,
        (Some(("error", error)), None) if error.get() != "false" => {
            result.is_error = true;
            error
        }
        _ => response,
    };
    let text = if value.get().starts_with('"') { serde_json::from_str(value.get()) } else { Ok(value.get().into()) };
    result.output.push(ToolOutput::Text(text.map_err(|error| invalid(format_args!("response: {error}")))?));
    Ok(())
}

fn media(part: &mut Fields, target: &mut Target) -> Result<Option<Media>> {
    if let Some(mut blob) = part.field::<Fields>("inlineData")? {
        let media_type = blob.required::<Text>("mimeType")?;
        let media = media::from_base64(&media_type, &standard_base64(&blob.required::<Text>("data")?))?;
        let name = blob.field("displayName")?;
        target.discard("contents[].parts[].inlineData.", &blob);
        return Ok(Some(Media { name, ..media }));
    }
    let Some(mut file) = part.field::<Fields>("fileData")? else { return Ok(None) };
    let uri = file.required::<Text>("fileUri")?;
    if !target.is_native() && !is_public(&uri) {
        return Err(unsupported("a `fileUri` that only Google can read needs the Gemini provider that holds the file"));
    }
    let media_type = file.field::<Text>("mimeType")?;
    let media = media::from_url(&uri, media_type.as_deref().unwrap_or("application/octet-stream"))?;
    let name = file.field("displayName")?;
    target.discard("contents[].parts[].fileData.", &file);
    Ok(Some(Media { name, ..media }))
}

fn is_public(uri: &str) -> bool {
    match uri.strip_prefix("https://").or_else(|| uri.strip_prefix("http://")) {
        Some(rest) => !rest.split(['/', ':']).next().is_some_and(|host| host.eq_ignore_ascii_case(FILE_HOST)),
        None => uri.starts_with("data:"),
    }
}
