//! Objects and arrays, written straight into a request's body. Each closes when it is dropped.

use std::collections::BTreeMap;

use super::{Fields, RawValue, Str, ToJson, fields};
use crate::{
    Config, Error, Extra, JobRequest, Result,
    http::{Mark, Payload, into_text},
};

/// Fields that win over the adapter's own. Each name has its values from the strongest to the weakest.
type Overrides = BTreeMap<String, Vec<Box<RawValue>>>;

impl Config {
    /// A JSON body that `write` fills, with the request's [vendor fields](Self::vendor_fields) merged in: objects
    /// merge at any depth, `null` removes a field, and any other value replaces it.
    pub fn json(&self, request: &impl JobRequest, write: impl FnOnce(&mut Object) -> Result<()>) -> Result<Payload> {
        let size = request.size_hint();
        let mut payload = Payload::bytes("application/json", Vec::with_capacity(size + size / 8 + 256));
        let mut body = Object::open(&mut payload, None);
        body.add_overrides(self.vendor_fields(request)?);
        write(&mut body)?;
        drop(body);
        Ok(payload)
    }

    /// The fields that the caller gave for this provider type's request body.
    pub fn vendor_fields<'a>(&self, request: &'a impl JobRequest) -> Result<Fields<'a>> {
        match request.extra().iter().find(|(key, _)| *key == self.provider_type) {
            Some((key, value)) => {
                fields(value).ok_or_else(|| Error::invalid_request(format!("`extra.{key}` must be an object")))
            }
            None => Ok(Fields::new()),
        }
    }
}

/// The text of the object that `write` fills, as for a replay or a custom part.
pub fn object(write: impl FnOnce(&mut Object)) -> String {
    let mut payload = Payload::default();
    write(&mut Object::open(&mut payload, None));
    into_text(payload.to_vec())
}

/// The text of an object with only the fields that `keep` accepts. Any other text stays as it is.
pub fn retain(text: &str, keep: impl Fn(&str) -> bool) -> String {
    let Some(fields) = fields(text) else { return text.into() };
    object(|object| object.fields(fields.into_iter().filter(|(name, _)| keep(name))))
}

/// What objects and arrays share: commas, and the end.
struct List<'a> {
    out: &'a mut Payload,
    started: bool,
    /// Where it began, if the caller has replaced it and it must go again.
    replaced: Option<Mark>,
}

impl<'a> List<'a> {
    fn open(out: &'a mut Payload, replaced: Option<Mark>, bracket: u8) -> Self {
        out.tail.push(bracket);
        Self { out, started: false, replaced }
    }

    fn next(&mut self) -> &mut Payload {
        if self.started {
            self.out.tail.push(b',');
        }
        self.started = true;
        self.out
    }

    fn close(&mut self, bracket: u8) {
        match self.replaced {
            Some(mark) => self.out.rewind(mark),
            None => self.out.tail.push(bracket),
        }
    }
}

/// A JSON object that is being written.
pub struct Object<'a> {
    list: List<'a>,
    overrides: Overrides,
}

impl<'a> Object<'a> {
    fn open(out: &'a mut Payload, replaced: Option<Mark>) -> Self {
        Self { list: List::open(out, replaced, b'{'), overrides: Overrides::new() }
    }

    /// Writes a field, unless its value is `None` or an empty list.
    pub fn field(&mut self, name: &str, value: impl ToJson) -> &mut Self {
        if !value.is_absent() && !self.overrides.contains_key(name) {
            value.write(self.name(name));
        }
        self
    }

    /// Writes fields that were [read](fields) from another object, in their order.
    pub fn fields<'f>(&mut self, fields: impl IntoIterator<Item = (Str<'f>, &'f RawValue)>) {
        for (name, value) in fields {
            self.field(&name, value);
        }
    }

    /// Starts a field that is an object.
    pub fn object(&mut self, name: &str) -> Object<'_> {
        if self.given(name).is_some_and(|value| !value.starts_with('{')) {
            let mark = self.list.out.mark();
            return Object::open(self.list.out, Some(mark));
        }
        let layers = self.overrides.remove(name).unwrap_or_default();
        let mut object = Object::open(self.name(name), None);
        for layer in layers {
            object.merge(layer.get());
        }
        object
    }

    /// Starts a field that is an array.
    pub fn array(&mut self, name: &str) -> Array<'_> {
        if self.given(name).is_some() {
            let mark = self.list.out.mark();
            return Array::open(self.list.out, Some(mark));
        }
        Array::open(self.name(name), None)
    }

    /// Merges in the fields of an object's text, such as an option's. They win over fields that are written later, and
    /// lose to those that were merged before. Call it before writing any field that it may hold.
    pub fn merge(&mut self, object: &str) -> &mut Self {
        self.add_overrides(fields(object).unwrap_or_default());
        self
    }

    /// [Merges](Self::merge) what the `extra` of a message, a part, a tool or media holds for this provider type.
    pub fn merge_extra(&mut self, extra: &Extra, config: &Config) -> &mut Self {
        for (_, object) in extra.iter().filter(|(key, _)| *key == config.provider_type) {
            self.merge(object);
        }
        self
    }

    /// The JSON text that was merged in for a field.
    pub fn given(&self, name: &str) -> Option<&str> {
        Some(self.overrides.get(name)?.first()?.get())
    }

    fn add_overrides(&mut self, fields: Fields) {
        for (name, value) in fields {
            self.overrides.entry(name.into()).or_default().push(value.to_owned());
        }
    }

    fn name(&mut self, name: &str) -> &mut Payload {
        let out = self.list.next();
        name.write(out);
        out.tail.push(b':');
        out
    }

    #[cold]
    fn write_overrides(&mut self) {
        while let Some((name, layers)) = self.overrides.pop_first() {
            match layers.as_slice() {
                [value, _, ..] if value.get().starts_with('{') => {
                    let mut object = Object::open(self.name(&name), None);
                    for layer in &layers {
                        object.merge(layer.get());
                    }
                }
                [value, ..] if value.get() != "null" => value.write(self.name(&name)),
                _ => {}
            }
        }
    }
}

impl Drop for Object<'_> {
    fn drop(&mut self) {
        if !self.overrides.is_empty() {
            self.write_overrides();
        }
        self.list.close(b'}');
    }
}

/// A JSON array that is being written.
pub struct Array<'a>(List<'a>);

impl<'a> Array<'a> {
    pub(super) fn open(out: &'a mut Payload, replaced: Option<Mark>) -> Self {
        Self(List::open(out, replaced, b'['))
    }

    /// Writes an item.
    pub fn item(&mut self, value: impl ToJson) -> &mut Self {
        value.write(self.0.next());
        self
    }

    /// Starts an item that is an object.
    pub fn object(&mut self) -> Object<'_> {
        Object::open(self.0.next(), None)
    }
}

impl Drop for Array<'_> {
    fn drop(&mut self) {
        self.0.close(b']');
    }
}
