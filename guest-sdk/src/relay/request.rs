//! A client's request, whose fields stay unread unless they are asked for.

use std::mem;

use serde::Deserialize;

use crate::{
    Error, Events, RelayRequest, Result,
    http::{Form, Payload, Request},
    json::{self, ToJson},
};

/// A longer value is sent from where it lies, and not copied.
const MAX_COPIED_BYTES: usize = 16 << 10;

/// The operator's values for requests that leave them out. Each is the field of the same name in a job's request.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the requests document them")]
pub struct Defaults {
    pub max_output_tokens: Option<u32>,
    pub temperature: Option<f64>,
    pub top_p: Option<f64>,
    pub stop: Vec<String>,
    pub seed: Option<i64>,
    pub reasoning_effort: Option<String>,
    pub reasoning_budget: Option<u32>,
    pub voice: Option<String>,
    pub dimensions: Option<u32>,
}

impl RelayRequest {
    /// The JSON text of a field. One that is `null` counts as absent.
    pub fn text(&self, name: &str) -> Option<&str> {
        let (_, value) = self.fields.iter().find(|(known, _)| known == name)?;
        Some(value.as_str()).filter(|value| *value != "null")
    }

    /// Whether a field is present.
    pub fn has(&self, name: &str) -> bool {
        self.text(name).is_some()
    }

    /// A field, if it has this type. What else it may be is for the vendor to judge.
    pub fn get<'a, T: Deserialize<'a>>(&'a self, name: &str) -> Option<T> {
        serde_json::from_str(self.text(name)?).ok()
    }

    /// Replaces a field or adds it, unless the value is `None` or an empty list.
    pub fn set(&mut self, name: &str, value: impl ToJson) {
        if value.is_absent() {
            return;
        }
        let text = json::to_string(value);
        match self.fields.iter_mut().find(|(known, _)| known == name) {
            Some((_, old)) => *old = text,
            None => self.fields.push((name.into(), text)),
        }
    }

    /// Sets a field that is absent.
    pub fn fill(&mut self, name: &str, value: impl ToJson) {
        if !value.is_absent() && !self.has(name) {
            self.set(name, value);
        }
    }

    /// Adds the fields of an object's text that the request lacks, at any depth. Its own stay as they are.
    pub fn fill_from(&mut self, object: &str) {
        for (name, value) in json::fields(object).unwrap_or_default() {
            match self.text(&name) {
                Some(own) => self.set(&name, json::Raw(filled(own, value.get()))),
                None if value.get() == "null" => {}
                None => self.set(&name, value),
            }
        }
    }

    /// Takes a field out, and gives its JSON text unless that is `null`.
    pub fn remove(&mut self, name: &str) -> Option<String> {
        let place = self.fields.iter().position(|(known, _)| known == name)?;
        Some(self.fields.remove(place).1).filter(|value| value != "null")
    }

    /// Takes out a field that the vendor would refuse, with a warning that gives the reason.
    pub fn leave_out(&mut self, name: &str, reason: &str, out: &mut Events) {
        if self.has(name) {
            self.remove(name);
            out.warn("ignored-setting", format!("`{name}` was left out: {reason}"));
        }
    }

    /// Gives a field the name that the vendor has for it, with a warning.
    pub fn rename(&mut self, name: &str, new: &str, out: &mut Events) {
        if name != new
            && let Some(value) = self.remove(name)
        {
            self.fill(new, json::Raw(value));
            out.warn("changed-setting", format!("`{name}` was sent as `{new}`, the name that this vendor takes"));
        }
    }

    /// A header of the client's, by its lower-case name.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    /// The operator's values for what the request leaves out.
    pub fn defaults(&self) -> Defaults {
        serde_json::from_str(&self.defaults).unwrap_or_default()
    }

    /// Takes the fields as a JSON body.
    pub fn take_json(&mut self) -> Payload {
        let mut payload = Payload::bytes("application/json", Vec::with_capacity(1024));
        payload.tail.push(b'{');
        for (position, (name, value)) in mem::take(&mut self.fields).into_iter().enumerate() {
            if position > 0 {
                payload.tail.push(b',');
            }
            name.write(&mut payload);
            payload.tail.push(b':');
            if value.len() > MAX_COPIED_BYTES {
                payload.push_piece(value.into());
            } else {
                payload.tail.extend_from_slice(value.as_bytes());
            }
        }
        payload.tail.push(b'}');
        payload
    }

    /// Takes the fields and the files as a `multipart/form-data` body.
    pub fn take_form(&mut self) -> Result<Payload> {
        let mut form = Form::default();
        for (name, value) in mem::take(&mut self.fields) {
            let text: String = serde_json::from_str(&value).map_err(|_| Error::invalid_request("a form holds text"))?;
            form.text(&name, Some(text));
        }
        for (name, file) in mem::take(&mut self.files) {
            form.media(&name, file)?;
        }
        Ok(form.into())
    }

    /// Adds the client's headers to a request.
    pub fn with_headers(&mut self, mut request: Request) -> Request {
        request.headers.extend(self.headers.drain(..).map(|(name, value)| (name.into(), value)));
        request
    }
}

/// A value with what it lacks of another, if both are objects.
fn filled(own: &str, other: &str) -> String {
    let (Some(own_fields), Some(mut others)) = (json::fields(own), json::fields(other)) else { return own.into() };
    json::object(|object| {
        for (name, value) in own_fields {
            match others.extract_if(.., |(other, _)| *other == name).next() {
                Some((_, more)) => object.field(&name, json::Raw(filled(value.get(), more.get()))),
                None => object.field(&name, value),
            };
        }
        object.fields(others);
    })
}
