//! Requests that come as `multipart/form-data`.

use bytes::Bytes;
use serde_json::{Map, Value, value::RawValue};
use tolmach_core::{Media, Result};

use crate::{
    extra::FIELD as EXTRA,
    read::{MAX_DEPTH, invalid, media},
    write::raw,
};

/// It is read into a tree, which takes many times its size.
const MAX_EXTRA_BYTES: usize = 64 << 10;

/// One part of a `multipart/form-data` body.
#[derive(Clone, Debug, Default)]
pub struct FormField {
    /// The field's name.
    pub name: String,
    /// The name of an uploaded file.
    pub file_name: Option<String>,
    /// Its `Content-Type`.
    pub media_type: Option<String>,
    /// Its value.
    pub bytes: Bytes,
}

impl FormField {
    fn text(&self) -> Result<&str> {
        str::from_utf8(&self.bytes).map_err(|_| invalid(format_args!("`{}` is not UTF-8 text", self.name)))
    }
}

/// SDKs often label an upload `application/octet-stream`, so the file's extension counts first.
pub fn audio(file: FormField) -> Media {
    let by_name = file.file_name.as_ref().and_then(|name| media::audio_type(name.rsplit_once('.')?.1));
    let labelled =
        file.media_type.as_deref().filter(|label| label.starts_with("audio/") || label.starts_with("video/"));
    let media = Media::bytes(by_name.or(labelled).unwrap_or("audio/*"), file.bytes);
    Media { name: file.file_name, ..media }
}

/// The host tells a picture's type from its bytes, so a vague label does no harm.
pub fn image(file: FormField) -> Media {
    let labelled = file.media_type.as_deref().filter(|label| label.starts_with("image/"));
    let media = Media::bytes(labelled.unwrap_or("image/*"), file.bytes);
    Media { name: file.file_name, ..media }
}

/// A form's settings as an object, with a list for each name that ends in `[]`. Values are strings, but for those of
/// the `typed` names.
pub fn as_json(settings: &[FormField], typed: &[&str]) -> Result<Box<RawValue>> {
    let mut object = Map::new();
    for field in settings.iter().filter(|field| field.name != EXTRA && !is_within_extra(&field.name)) {
        let text = field.text()?;
        let value = if typed.contains(&field.name.as_str()) { scalar(text) } else { text.into() };
        match field.name.strip_suffix("[]") {
            Some(list) => push(object.entry(list).or_insert(Value::Null), value),
            None => _ = object.insert(field.name.clone(), value),
        }
    }
    object.extend(extra(settings)?.map(|extra| (EXTRA.into(), extra)));
    Ok(raw(&object))
}

pub fn is_within_extra(name: &str) -> bool {
    name.strip_prefix(EXTRA).is_some_and(|path| path.starts_with('[') && path.ends_with(']'))
}

/// A form's `extra`: JSON in one field, or as SDKs write an object, in fields such as `extra[TYPE][NAME]`.
pub fn extra(form: &[FormField]) -> Result<Option<Value>> {
    let mut extra = None;
    if let Some(whole) = form.iter().rfind(|field| field.name == EXTRA) {
        let text = whole.text()?;
        if text.len() > MAX_EXTRA_BYTES {
            return Err(invalid(format_args!("`extra` is over {} KiB", MAX_EXTRA_BYTES >> 10)));
        }
        extra = Some(serde_json::from_str(text).unwrap_or_else(|_| text.into()));
    }
    for field in form.iter().filter(|field| is_within_extra(&field.name)) {
        let path = &field.name[EXTRA.len() + "[".len()..field.name.len() - "]".len()];
        if path.split("][").count() >= MAX_DEPTH {
            return Err(invalid(format_args!("`extra` nests more than {MAX_DEPTH} levels deep")));
        }
        let list = path.strip_suffix("][");
        let place = list.unwrap_or(path).split("][").fold(extra.get_or_insert(Value::Null), member);
        let value = scalar(field.text()?);
        if list.is_some() { push(place, value) } else { *place = value }
    }
    Ok(extra)
}

fn member<'a>(object: &'a mut Value, name: &str) -> &'a mut Value {
    if !object.is_object() {
        *object = Map::new().into();
    }
    &mut object[name]
}

fn push(list: &mut Value, item: Value) {
    match list {
        Value::Array(items) => items.push(item),
        other => *other = vec![item].into(),
    }
}

/// A form has no types, so what reads as a number or a switch is taken for one.
fn scalar(text: &str) -> Value {
    match text {
        "true" | "True" => true.into(),
        "false" | "False" => false.into(),
        _ => text.parse().map_or_else(|_| text.into(), Value::Number),
    }
}
