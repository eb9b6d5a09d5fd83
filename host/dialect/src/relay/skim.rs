//! The top level of a body: the fields that the host decides on, and where the others lie.

use std::collections::HashSet;

use bytes::Bytes;
use serde::Deserialize;
use tolmach_core::{Extra, Media, Result, WireRequest};

use crate::{
    Api, Dialect, Received, extra,
    gemini::Framing,
    openai::{FormField, form},
    read::{self, Fields, check_name_length, invalid, mend},
    write,
};

/// No API has a tenth as many.
const MAX_FIELDS: usize = 1024;

/// What the host acts on. The vendor must not be able to read one of these otherwise than the host did.
const DECIDED: [&str; 2] = ["model", "stream"];

pub struct Skimmed {
    pub received: Received,
    pub model: Option<String>,
    /// Whether the client expects server-sent events.
    pub is_stream: bool,
    /// Its `extra`, which is not among its fields.
    pub extra: Extra,
    pub extra_keys: Vec<String>,
    /// Each name, and its value as JSON text.
    fields: Vec<(String, Bytes)>,
}

impl Skimmed {
    pub fn of(mut received: Received) -> Result<Self> {
        let api = received.api;
        let is_form = api == Api::Transcriptions || !received.form.is_empty();
        let mut fields = if is_form { form_fields(&received.form)? } else { mended_fields(&mut received.body)? };
        check_names(&fields, !is_form)?;
        let extra = take_extra(&mut fields, &received.form)?;
        let extra_keys = extra.keys().cloned().collect();
        let mut skimmed = Self { received, model: None, is_stream: false, extra, extra_keys, fields };
        let model = match api.dialect() {
            Dialect::Gemini => Some(skimmed.received.path_model.clone()),
            _ => skimmed.get("model")?,
        };
        skimmed.model = model.filter(|model| !model.is_empty());
        check_name_length(skimmed.model.as_deref().unwrap_or_default(), "model")?;
        skimmed.is_stream = match api {
            _ if is_form => skimmed.get::<String>("stream")?.is_some_and(|it| it.eq_ignore_ascii_case("true")),
            Api::ChatCompletions
            | Api::Completions
            | Api::Responses
            | Api::Messages
            | Api::Images
            | Api::ImageEdits => skimmed.get("stream")? == Some(true),
            Api::Speech => skimmed.get::<String>("stream_format")?.is_some_and(|format| format == "sse"),
            _ => api == Api::StreamGenerateContent(Framing::Events),
        };
        Ok(skimmed)
    }

    /// The JSON text of a field.
    pub fn field(&self, name: &str) -> Option<&str> {
        self.fields.iter().find(|(known, _)| known == name).map(|(_, value)| text(value))
    }

    /// Each field's name and JSON text.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &str)> {
        self.fields.iter().map(|(name, value)| (name.as_str(), text(value)))
    }

    /// The JSON text of each field.
    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(|(_, value)| text(value))
    }

    /// The request as the client sent it, but for the model's name.
    pub fn for_model(&self, model: Option<&str>) -> WireRequest {
        let mut fields: Vec<(String, String)> =
            self.fields.iter().map(|(name, value)| (name.clone(), text(value).into())).collect();
        if self.received.api.dialect() != Dialect::Gemini {
            let place = fields.iter().position(|(name, _)| name == "model");
            let named = model.map(|model| ("model".into(), write::raw(&model).get().into()));
            fields.splice(place.map_or(0..0, |place| place..place + 1), named);
        }
        let files = self.received.form.iter().filter(|field| is_file(field));
        let media = if self.received.api == Api::ImageEdits { form::image } else { form::audio };
        let file = |field: &FormField| -> (String, Media) { (field.name.clone(), media(field.clone())) };
        WireRequest {
            stream: self.is_stream,
            headers: self.received.headers.clone(),
            fields,
            files: files.map(file).collect(),
        }
    }

    fn get<'a, T: Deserialize<'a>>(&'a self, name: &str) -> Result<Option<T>> {
        self.field(name).map_or(Ok(None), |value| read::value(name, value))
    }
}

fn text(value: &Bytes) -> &str {
    simdutf8::basic::from_utf8(value).unwrap_or_default()
}

/// Mends the body itself, so that a vendor and a translation both get plain JSON.
fn mended_fields(body: &mut Bytes) -> Result<Vec<(String, Bytes)>> {
    mend::encoding(body);
    let fields = json_fields(body)?;
    if mend::integers(body, &fields) { json_fields(body) } else { Ok(fields) }
}

fn json_fields(body: &Bytes) -> Result<Vec<(String, Bytes)>> {
    let fields = read::body::<Fields>(body)?.into_pairs();
    Ok(fields.map(|(name, value)| (name.0.into(), body.slice_ref(value.get().as_bytes()))).collect())
}

fn form_fields(form: &[FormField]) -> Result<Vec<(String, Bytes)>> {
    let setting = |FormField { name, bytes, .. }: &FormField| {
        let text = str::from_utf8(bytes).map_err(|_| invalid(format_args!("`{name}` is not UTF-8 text")))?;
        Ok((name.clone(), write::to_vec(&text).into()))
    };
    form.iter().filter(|field| !is_file(field)).map(setting).collect()
}

/// Takes out `extra`, which is for the host.
fn take_extra(fields: &mut Vec<(String, Bytes)>, parts: &[FormField]) -> Result<Extra> {
    let is_extra = |name: &str| name == extra::FIELD || (!parts.is_empty() && form::is_within_extra(name));
    let Some((_, json)) = fields.iter().find(|(name, _)| is_extra(name)) else { return Ok(Extra::new()) };
    let extra = if parts.is_empty() {
        extra::read(text(json))?
    } else {
        extra::read(form::extra(parts)?.unwrap_or_default().to_string().as_str())?
    };
    let Some(extra) = extra else { return Ok(Extra::new()) };
    fields.retain(|(name, _)| !is_extra(name));
    Ok(extra)
}

pub fn is_file(field: &FormField) -> bool {
    // A file of one of these names would be a second value that the host never read.
    (field.name == "file" || field.file_name.is_some()) && decided_name(&field.name).is_none()
}

/// Go's JSON reader, and so Ollama, takes a name in any case.
fn decided_name(name: &str) -> Option<&'static str> {
    let upper = || name.chars().flat_map(char::to_uppercase);
    DECIDED.into_iter().find(|decided| upper().eq(decided.chars().map(|letter| letter.to_ascii_uppercase())))
}

/// Readers differ in which of two values they take. A form repeats the names of its lists.
fn check_names(fields: &[(String, Bytes)], are_unique: bool) -> Result<()> {
    if fields.len() > MAX_FIELDS {
        return Err(invalid(format_args!("the body has more than {MAX_FIELDS} fields")));
    }
    let mut seen = HashSet::with_capacity(fields.len());
    for (name, _) in fields {
        let decided = decided_name(name);
        if let Some(decided) = decided.filter(|decided| decided != name) {
            return Err(invalid(format_args!("`{name}` must be written `{decided}`")));
        }
        if !seen.insert(name) && (are_unique || decided.is_some()) {
            return Err(invalid(format_args!("the body has `{name}` twice")));
        }
    }
    Ok(())
}
