//! Parts of a request that several endpoints share.

use tolmach_core::{Media, MediaSource, ResponseFormat, Result, Schema, ToolChoice};

use crate::{
    call::Target,
    read::{Fields, Text, TextOr, invalid, keep, media, required, unsupported},
    write::record,
};

/// Reads `tool_choice`. Chat Completions nests the function's name, and Responses doesn't.
pub fn tool_choice(choice: TextOr<Fields>, target: &Target) -> Result<ToolChoice> {
    match choice {
        TextOr::Text(mode) => match mode.as_str() {
            "auto" => Ok(ToolChoice::Auto),
            "none" => Ok(ToolChoice::None),
            "required" => Ok(ToolChoice::Required),
            _ => Err(invalid("`tool_choice` must be `auto`, `none`, `required` or an object")),
        },
        TextOr::Other(fields) if fields.peek::<Text>("type")?.as_deref() == Some("function") => {
            let name = fields.peek::<Fields>("function")?.unwrap_or(fields).peek("name")?;
            required(name, "tool_choice.name").map(ToolChoice::Named)
        }
        TextOr::Other(fields) => Ok(ToolChoice::Custom(target.custom("tool-choice", fields.whole_json()?))),
    }
}

/// Reads the form of the answer. Chat Completions nests the schema's fields, and Responses doesn't.
pub fn response_format(format: Option<Fields>, target: &mut Target) -> Result<Option<ResponseFormat>> {
    let Some(mut format) = format else { return Ok(None) };
    let understood = match &*format.need::<Text>("type")? {
        "text" => None,
        "json_object" => Some(ResponseFormat::JsonObject),
        "json_schema" => {
            if let Some(nested) = format.take("json_schema")? {
                target.discard("response_format.", &format);
                format = nested;
            }
            Some(ResponseFormat::JsonSchema(Schema {
                name: format.take("name")?.unwrap_or_else(|| "response".into()),
                description: format.take("description")?,
                schema: required(format.take_json("schema")?, "schema")?,
                strict: format.take("strict")?,
            }))
        }
        _ => return Ok(Some(ResponseFormat::Custom(target.custom("response-format", format.whole_json()?)))),
    };
    target.discard("response_format.", &format);
    Ok(understood)
}

/// Reads a document, which is a `data:` URL, bare base64, an address or an id.
pub fn file(fields: &mut Fields, target: &Target) -> Result<Media> {
    const ASSUMED: &str = "application/pdf";
    let media = match (stored(fields, ASSUMED, target)?, fields.take::<Text>("file_url")?) {
        (Some(stored), _) => stored,
        (None, Some(url)) => media::from_url(&url, ASSUMED)?,
        (None, None) => match fields.need::<Text>("file_data")? {
            data if data.starts_with("data:") => media::from_url(&data, ASSUMED)?,
            data => media::from_base64(ASSUMED, &data)?,
        },
    };
    Ok(Media { name: fields.take("filename")?, ..media })
}

/// Reads an image from the URL in the field of this name.
pub fn image(fields: &mut Fields, name: &str, target: &Target) -> Result<Media> {
    if fields.peek::<Text>("detail")?.as_deref() == Some("auto") {
        fields.skip(&["detail"]);
    }
    match stored(fields, "image/*", target)? {
        Some(stored) => Ok(stored),
        None => media::from_url(&fields.need::<Text>(name)?, "image/*"),
    }
}

/// The session that `prompt_cache_key` names. The field stays unread, so a provider gets it or the client is warned.
pub fn session(fields: &Fields) -> Result<Option<String>> {
    fields.peek("prompt_cache_key")
}

/// Notes whether `prompt_cache_options` turns off the caching that needs no marks. A provider of the client's wire gets
/// the options too.
pub fn cache_options(fields: &mut Fields, target: &mut Target) -> Result<()> {
    let Some(mut options) = fields.peek::<Fields>("prompt_cache_options")? else { return Ok(()) };
    target.expects_caching = options.take::<Text>("mode")?.as_deref() != Some("explicit");
    if !target.is_native() {
        fields.skip(&["prompt_cache_options"]);
        target.discard("prompt_cache_options.", &options);
    }
    Ok(())
}

/// Refuses to give more than one answer, whichever provider gives it.
pub fn one_answer(fields: &mut Fields) -> Result<()> {
    if fields.take::<u64>("n")?.is_some_and(|count| count != 1) {
        return Err(unsupported("`n` must be 1: send one request for each answer"));
    }
    Ok(())
}

/// Reads `stream_options`, and gives whether the client wants usage at the end of a stream.
pub fn include_usage(options: Option<Fields>, target: &mut Target) -> Result<bool> {
    let mut options = options.unwrap_or_default();
    let wanted = options.take("include_usage")?.unwrap_or(false);
    if options.peek("include_obfuscation")? == Some(false) {
        options.skip(&["include_obfuscation"]);
    }
    target.discard("stream_options.", &options);
    Ok(wanted)
}

/// A file that the vendor holds. A provider of another wire refuses it.
fn stored(fields: &mut Fields, assumed: &str, target: &Target) -> Result<Option<Media>> {
    let Some(id) = fields.take::<Text>("file_id")? else { return Ok(None) };
    let source = MediaSource::Custom(target.custom("file", keep(&record! { "file_id": &*id })?));
    Ok(Some(Media::new(assumed, source)))
}
