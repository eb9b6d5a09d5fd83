//! Reads and edits single fields of a body. What is not edited keeps its bytes.

use std::ops::Range;

use serde::Deserialize;

use crate::fit::schema::{Token, Tokens};

/// The members of an object, each with its JSON text. Anything but an object has none.
#[derive(Default)]
pub struct Object<'a>(pub Vec<(&'a str, &'a str)>);

impl<'a> Object<'a> {
    pub fn parse(json: &'a str) -> Self {
        Self(members(json).filter_map(|member| Some((member.name, json.get(member.value)?))).collect())
    }

    pub fn of(fields: &'a [(String, String)]) -> Self {
        Self(fields.iter().map(|(name, json)| (name.as_str(), json.as_str())).collect())
    }

    /// A member that is `null` counts as absent.
    pub fn json(&self, name: &str) -> Option<&'a str> {
        self.0.iter().find(|(known, json)| is_named(known, name) && *json != "null").map(|(_, json)| *json)
    }

    /// A member, if it has this type. What else it may be is for the vendor to judge.
    pub fn get<T: Deserialize<'a>>(&self, name: &str) -> Option<T> {
        serde_json::from_str(self.json(name)?).ok()
    }

    pub fn object(&self, name: &str) -> Self {
        self.json(name).map(Self::parse).unwrap_or_default()
    }
}

/// The top level of a body. A path is names with dots between them.
pub struct Fields<'a>(pub &'a mut Vec<(String, String)>);

impl Fields<'_> {
    pub fn has(&self, path: &str) -> bool {
        let mut names = path.split('.');
        let first = Object::of(self.0).json(names.next().unwrap_or_default());
        names.fold(first, |json, name| Object::parse(json?).json(name)).is_some()
    }

    /// Replaces a value, adds it, or with `None` takes it out.
    pub fn set(&mut self, path: &str, json: Option<&str>) {
        let (name, rest) = split(path);
        let place = self.0.iter().position(|(known, _)| is_named(known, name));
        let old = place.and_then(|place| self.0.get_mut(place)).map(|(_, old)| old);
        match (edited(old.as_deref().map(String::as_str), rest, json), old) {
            (Some(new), Some(old)) => *old = new,
            (Some(new), None) => self.0.push((name.into(), new)),
            (None, _) => self.0.retain(|(known, _)| !is_named(known, name)),
        }
    }
}

fn split(path: &str) -> (&str, Option<&str>) {
    path.split_once('.').map_or((path, None), |(name, rest)| (name, Some(rest)))
}

/// A value after the edit at a path inside it. An object goes with its last member.
fn edited(old: Option<&str>, path: Option<&str>, json: Option<&str>) -> Option<String> {
    let Some(path) = path else { return json.map(Into::into) };
    let (name, rest) = split(path);
    let object = old.unwrap_or_default();
    let all: Vec<_> = members(object).collect();
    let Some(place) = all.iter().position(|member| is_named(member.name, name)) else {
        let Some(new) = edited(None, rest, json) else { return old.map(Into::into) };
        return Some(match all.last() {
            Some(last) => spliced(object, last.value.end..last.value.end, &format!(",\"{name}\":{new}")),
            None => format!("{{\"{name}\":{new}}}"),
        });
    };
    let member = all.get(place)?;
    if let Some(new) = edited(object.get(member.value.clone()), rest, json) {
        return Some(spliced(object, member.value.clone(), &new));
    }
    let gone = match all.get(place + 1) {
        Some(next) => member.start..next.start,
        None => all.get(place.checked_sub(1)?)?.value.end..member.value.end,
    };
    Some(spliced(object, gone, ""))
}

fn spliced(text: &str, place: Range<usize>, new: &str) -> String {
    [text.get(..place.start).unwrap_or_default(), new, text.get(place.end..).unwrap_or_default()].concat()
}

struct Member<'a> {
    name: &'a str,
    start: usize,
    value: Range<usize>,
}

fn members(json: &str) -> impl Iterator<Item = Member<'_>> {
    let mut tokens = Tokens::new(json);
    let is_object = tokens.next() == Some(Token::Open(b'{'));
    std::iter::from_fn(move || {
        let before = tokens.position();
        let Token::Key(name) = tokens.next().filter(|_| is_object)? else { return None };
        let start = before + json.get(before..)?.find('"')?;
        let after_name = tokens.position();
        tokens.skip_value();
        let value = json.get(after_name..tokens.position())?;
        let value_start = tokens.position() - value.trim_start().len();
        Some(Member { name, start, value: value_start..after_name + value.trim_end().len() })
    })
}

/// Google takes each name both as `topP` and as `top_p`.
fn is_named(written: &str, name: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(|byte| *byte != b'_').map(|byte| byte.to_ascii_lowercase())
    }
    letters(written).eq(letters(name))
}
