//! `multipart/form-data`.

use std::{collections::BTreeSet, fmt::Display};

use memchr::memmem;

use super::Payload;
use crate::{Config, JobRequest, Media, Result, json};

const BOUNDARY_STEM: &str = "tolmach-boundary-";
const BOUNDARY_DIGITS: usize = 8;

/// A `multipart/form-data` body.
#[derive(Debug, Default)]
pub struct Form {
    parts: Vec<FormPart>,
}

#[derive(Debug)]
struct FormPart {
    name: String,
    /// What follows the name in the part's head.
    file: String,
    content: Vec<u8>,
}

impl Form {
    /// Adds a text field, if it has a value.
    pub fn text(&mut self, name: &str, value: Option<impl Display>) -> &mut Self {
        let part = |content: String| FormPart { name: quoted(name), file: String::new(), content: content.into() };
        self.parts.extend(value.map(|value| part(value.to_string())));
        self
    }

    /// Adds a file. Its bytes are never copied.
    pub fn file(&mut self, name: &str, file_name: &str, media_type: &str, content: Vec<u8>) -> &mut Self {
        let media_type = media_type.replace(char::is_control, "");
        let file = format!("; filename=\"{}\"\r\nContent-Type: {media_type}", quoted(file_name));
        self.parts.push(FormPart { name: quoted(name), file, content });
        self
    }

    /// Adds media as a file, under its own name and type.
    pub fn media(&mut self, name: &str, media: Media) -> Result<&mut Self> {
        let media_type = media.exact_type().to_owned();
        Ok(self.file(name, &media.file_name(), &media_type, media.into_bytes()?))
    }

    /// Adds the caller's fields for this provider type, which replace those of the same name. A list becomes one
    /// `NAME[]` for each item, and `null` only removes.
    pub fn vendor_fields(&mut self, config: &Config, request: &impl JobRequest) -> Result<&mut Self> {
        for (name, value) in config.vendor_fields(request)? {
            let list = format!("{}[]", name.trim_end_matches("[]"));
            self.parts.retain(|part| part.name != *name && part.name != list);
            let (name, items) = match serde_json::from_str::<Vec<&json::RawValue>>(value.get()) {
                Ok(items) => (list.as_str(), items),
                Err(_) => (&*name, vec![value]),
            };
            for item in items {
                self.text(name, json::plain(item));
            }
        }
        Ok(self)
    }

    /// The first boundary that no part holds, found in one pass.
    fn boundary(&self) -> String {
        let mut taken = BTreeSet::new();
        for content in self.parts.iter().map(|part| &part.content) {
            let stems = memmem::find_iter(content, BOUNDARY_STEM);
            taken.extend(stems.filter_map(|at| content[at + BOUNDARY_STEM.len()..].get(..BOUNDARY_DIGITS)));
        }
        let mut candidates = (0u32..).map(|number| format!("{number:0BOUNDARY_DIGITS$x}"));
        let digits = candidates.find(|digits| !taken.contains(digits.as_bytes())).unwrap_or_default();
        format!("{BOUNDARY_STEM}{digits}")
    }
}

impl From<Form> for Payload {
    fn from(form: Form) -> Self {
        let boundary = form.boundary();
        let mut payload = Self::bytes(format!("multipart/form-data; boundary={boundary}"), Vec::new());
        for FormPart { name, file, content } in form.parts {
            let head = format!("--{boundary}\r\nContent-Disposition: form-data; name=\"{name}\"{file}\r\n\r\n");
            payload.tail.extend(head.as_bytes());
            if file.is_empty() {
                payload.tail.extend(content)
            } else {
                payload.push_piece(content)
            }
            payload.tail.extend(b"\r\n");
        }
        payload.tail.extend(format!("--{boundary}--\r\n").as_bytes());
        payload
    }
}

/// Escapes as browsers do, and the backslash too, which some servers read as an escape.
fn quoted(name: &str) -> String {
    name.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A").replace('\\', "%5C")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neither_names_nor_contents_can_end_a_part() {
        let mut form = Form::default();
        form.text("model", Some("m")).text("absent", None::<u8>);
        form.file("file", "a\"\r\n.wav", "audio/wav\r\nX: y", b"\r\n--tolmach-boundary-00000000--".into());
        let payload = Payload::from(form);
        assert_eq!(payload.media_type.as_deref(), Some("multipart/form-data; boundary=tolmach-boundary-00000001"));
        let expected = concat!(
            "--tolmach-boundary-00000001\r\nContent-Disposition: form-data; name=\"model\"\r\n\r\nm\r\n",
            "--tolmach-boundary-00000001\r\nContent-Disposition: form-data; name=\"file\"; ",
            "filename=\"a%22%0D%0A.wav\"\r\nContent-Type: audio/wavX: y\r\n\r\n\r\n--tolmach-boundary-00000000--\r\n",
            "--tolmach-boundary-00000001--\r\n",
        );
        assert_eq!(String::from_utf8(payload.to_vec()).unwrap(), expected);
    }
}
