//! Changing a little of some JSON, and leaving the rest as it was written.

use std::borrow::Cow;

use memchr::memmem;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::{
    read::{Fields, Text},
    write::raw,
};

/// An object whose values stay unread, so that no number is rounded and no order changes.
pub struct Object<'a>(Vec<(Text<'a>, Cow<'a, RawValue>)>);

impl<'a> Object<'a> {
    /// A field, if it has this type. What else it may be is for the vendor to judge.
    pub fn get<'s, T: Deserialize<'s>>(&'s self, name: &str) -> Option<T> {
        let (_, value) = self.0.iter().rfind(|(known, _)| **known == *name)?;
        serde_json::from_str(value.get()).ok()?
    }

    pub fn text(&self, name: &str) -> Option<Text<'_>> {
        self.get(name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.get::<&RawValue>(name).is_some()
    }

    /// Whether a field is this string.
    pub fn is(&self, name: &str, word: &str) -> bool {
        self.text(name).is_some_and(|text| *text == *word)
    }

    pub fn set(&mut self, name: &'a str, value: &impl Serialize) {
        let value = Cow::Owned(raw(value));
        match self.0.iter_mut().rfind(|(known, _)| **known == *name) {
            Some((_, old)) => *old = value,
            None => self.0.push((Text(name.into()), value)),
        }
    }

    /// Says whether the field was there.
    pub fn remove(&mut self, name: &str) -> bool {
        self.0.extract_if(.., |(known, _)| **known == *name).count() > 0
    }

    /// Changes a field, if it is a list of objects.
    pub fn edit_list(&mut self, name: &'a str, edit: impl FnOnce(&mut Vec<Object>)) {
        let Some(mut items) = self.get::<Vec<Object>>(name) else { return };
        edit(&mut items);
        let edited = raw(&items);
        self.set(name, &edited);
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Object<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let fields = Fields::deserialize(deserializer)?;
        Ok(Self(fields.into_pairs().map(|(name, value)| (name, Cow::Borrowed(value))).collect()))
    }
}

impl Serialize for Object<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (&**name, value)))
    }
}

pub fn contains(json: &str, needle: &str) -> bool {
    memmem::find(json.as_bytes(), needle.as_bytes()).is_some()
}

/// The values of this type that a key has at any depth, found with no parsing. `quoted` has its quotation marks.
pub fn values_of<'a, T: Deserialize<'a>>(json: &'a str, quoted: &'a str) -> impl Iterator<Item = T> {
    let keys = memmem::find_iter(json.as_bytes(), quoted).filter(move |&start| !json[..start].ends_with('\\'));
    keys.filter_map(move |start| {
        let value = json[start + quoted.len()..].trim_ascii_start().strip_prefix(':')?;
        // A key inside a list or an object is found in its own turn, and reading those would take quadratic time.
        let value = Some(value.trim_ascii_start()).filter(|value| !value.starts_with(['[', '{']))?;
        T::deserialize(&mut serde_json::Deserializer::from_str(value)).ok()
    })
}
