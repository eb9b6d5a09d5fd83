//! What adding an adapter changes in a configuration.

use std::fmt;

use serde_json::{Value, json};
use tolmach::{AdapterConfig, Digest, sandbox::Description};

use crate::{
    kit::{asked_grant, asked_settings},
    share::{OciRegistry, ShareError, document::Document},
};

/// An adapter to add to a configuration, or to put in the place of its earlier version.
#[derive(Clone, Debug)]
pub struct Installation<'a> {
    /// What it says of itself.
    pub description: &'a Description,
    /// The digest to pin.
    pub digest: Digest,
    /// Its place in a registry, if it came from one.
    pub reference: Option<&'a str>,
    /// The operator's name for it, if not its kind.
    pub name: Option<&'a str>,
    /// The operator's base URL, if not the one that it asks for.
    pub base_url: Option<&'a str>,
    /// The variable that holds the key. Only the operator ever names one.
    pub key_variable: Option<&'a str>,
    /// The operator's paths for files that it asks for, by name.
    pub files: &'a [(String, String)],
    /// The bundled types, whose places an adapter must not take unasked.
    pub taken: &'a [String],
    /// The providers that the environment gives while there is no file. A first file must keep them.
    pub implied: &'a [String],
}

/// The outcome of an [`Installation`], for the operator to agree to.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The adapter's name in the configuration.
    pub name: String,
    /// The configuration's new text.
    pub text: String,
    /// Every setting that changes.
    pub changes: Vec<Change>,
    /// The providers that will use the adapter.
    pub providers: Vec<String>,
    /// Whether the configuration had an adapter of this name.
    pub is_upgrade: bool,
    /// False only for an upgrade that asks for nothing more, and that the operator named or has had from the same repository.
    pub needs_consent: bool,
}

/// One setting that changes. It displays as a line of a difference.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    /// Such as `adapters.acme.allow.text`.
    pub setting: String,
    /// What it replaces, if anything.
    pub old: Option<String>,
    /// Its value, or one more item of its list.
    pub new: String,
}

struct Draft {
    document: Document,
    changes: Vec<Change>,
}

impl Installation<'_> {
    /// Works out the change to a configuration's text. Its comments stay, and so does whatever it grants already.
    pub fn plan(&self, text: &str) -> Result<Plan, ShareError> {
        let name = self.name()?;
        let mut draft = Draft { document: Document::parse(text)?, changes: Vec::new() };
        let before = draft.document.get(&["adapters", name]).clone();

        let path = self.reference.is_none().then(|| AdapterConfig::stored_path(self.digest));
        draft.set(&["adapters", name, "oci"], json!(self.reference))?;
        draft.set(&["adapters", name, "path"], json!(path))?;
        draft.set(&["adapters", name, "sha256"], json!(self.digest))?;
        let identity_changes = draft.changes.len();
        self.grant(&mut draft, name)?;
        self.grant_files(&mut draft, name)?;
        let providers = self.provide(&mut draft, name, before.is_null())?;

        let registries = [before["oci"].as_str(), self.reference].map(|text| text?.parse::<OciRegistry>().ok());
        let is_same_publisher = matches!(&registries, [Some(old), Some(new)] if old.repository() == new.repository());
        let is_intended = !before.is_null() && (is_same_publisher || self.name.is_some() || identity_changes == 0);
        Ok(Plan {
            name: name.into(),
            needs_consent: !is_intended || draft.changes.len() > identity_changes,
            is_upgrade: !before.is_null(),
            text: draft.document.text,
            changes: draft.changes,
            providers,
        })
    }

    fn name(&self) -> Result<&str, ShareError> {
        let name = self.name.unwrap_or(&self.description.kind);
        if !is_word(name, "-_") {
            return refuse(format!("`{name}` can't be its name; give one of letters, digits, - and _"));
        }
        if self.name.is_none() && self.taken.iter().any(|taken| taken == name) {
            return refuse(format!("it calls itself `{name}`, which is a bundled type; choose another with --name"));
        }
        Ok(name)
    }

    fn grant(&self, draft: &mut Draft, name: &str) -> Result<(), ShareError> {
        let asks = &self.description.asks;
        asked_settings(asks).map_err(ShareError::Refused)?;
        // In a configuration it would read a variable, and so could send any secret anywhere.
        if json!(asks).to_string().contains('$') {
            return refuse("the adapter asks for something with a `$` in it");
        }
        for (key, asked) in &asked_grant(asks) {
            match (key.as_str(), asked) {
                ("allow", Value::Object(jobs)) => {
                    jobs.iter().try_for_each(|(job, routes)| draft.extend(&["adapters", name, key, job], routes))?;
                }
                ("limits" | "timeouts", Value::Object(limits)) => {
                    for (limit, value) in limits {
                        let path = ["adapters", name, key, limit];
                        if draft.document.get(&path).as_f64() < value.as_f64() {
                            draft.set(&path, value.clone())?;
                        }
                    }
                }
                ("headers", _) => draft.extend(&["adapters", name, key], asked)?,
                // It is the default, so an upgrade that asks for it asks for nothing more.
                ("auth", _) if asked == "bearer" && draft.document.get(&["adapters", name, key]).is_null() => {}
                _ => draft.set(&["adapters", name, key], asked.clone())?,
            }
        }
        Ok(())
    }

    /// An adapter asks for a name, and only the operator ever gives a path.
    fn grant_files(&self, draft: &mut Draft, name: &str) -> Result<(), ShareError> {
        let asked = &self.description.asks.files;
        for (file, path) in self.files {
            if !asked.contains(file) {
                return refuse(format!("the adapter asks for no file called `{file}`"));
            }
            draft.set(&["adapters", name, "files", file], json!(path.replace("${", "$${")))?;
        }
        let users = draft.providers_of(name);
        let has = |section, owner: &str, file| !draft.document.get(&[section, owner, "files", file]).is_null();
        let is_given = |file| has("adapters", name, file) || users.iter().any(|user| has("providers", user, file));
        match asked.iter().find(|file| !is_given(file)) {
            Some(file) => refuse(format!(
                "the adapter asks to read a file that it calls `{file}`; to grant one, add --file {file}=PATH"
            )),
            None => Ok(()),
        }
    }

    /// Gives a new adapter a provider unless it has one, and lists those that it then has.
    fn provide(&self, draft: &mut Draft, name: &str, is_new: bool) -> Result<Vec<String>, ShareError> {
        let mut users = draft.providers_of(name);
        let is_wanted = self.base_url.is_some() || self.key_variable.is_some() || is_new && users.is_empty();
        if is_wanted && !users.iter().any(|user| user == name) {
            if draft.document.get(&["providers"]).get(name).is_some() {
                return refuse(format!("a provider of another type is called `{name}`; choose another with --name"));
            }
            self.implied.iter().try_for_each(|implied| draft.set(&["providers", implied, "type"], json!(implied)))?;
            draft.set(&["providers", name, "type"], json!(name))?;
            let base_url = self.base_url.or(self.description.asks.base_url.as_deref());
            if base_url.is_none() && !self.description.asks.routes.is_empty() {
                return refuse("the adapter names no base URL; give one with --base-url");
            }
            draft.set(&["providers", name, "base_url"], json!(base_url))?;
            users.push(name.into());
        }
        if let Some(url) = self.base_url {
            draft.set(&["providers", name, "base_url"], json!(url))?;
        }
        match self.key_variable {
            Some(variable) if is_word(variable, "_") => {
                draft.set(&["providers", name, "api_key"], json!(format!("${{{variable}}}")))?;
            }
            Some(_) => return refuse("the key's variable must be a name, such as ACME_KEY"),
            None => {}
        }
        Ok(users)
    }
}

fn refuse<T>(why: impl Into<String>) -> Result<T, ShareError> {
    Err(ShareError::Refused(why.into()))
}

fn is_word(text: &str, punctuation: &str) -> bool {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || punctuation.contains(letter);
    text.len() <= 64 && text.starts_with(|first: char| first.is_ascii_alphabetic()) && text.chars().all(is_allowed)
}

impl Draft {
    fn providers_of(&self, adapter: &str) -> Vec<String> {
        let providers = self.document.get(&["providers"]).as_object().into_iter().flatten();
        let is_user = |(provider, entry): &(&String, &Value)| entry["type"].as_str().unwrap_or(provider) == adapter;
        providers.filter(is_user).map(|(provider, _)| provider.clone()).collect()
    }

    fn set(&mut self, path: &[&str], value: Value) -> Result<(), ShareError> {
        let old = self.document.get(path);
        if *old != value {
            let old = (!old.is_null()).then(|| if path.ends_with(&["api_key"]) { "…".into() } else { old.to_string() });
            self.changes.push(Change { setting: path.join("."), old, new: value.to_string() });
            self.document.set(path, value)?;
        }
        Ok(())
    }

    /// Adds the items that a list lacks. A route may be there in its long form.
    fn extend(&mut self, path: &[&str], items: &Value) -> Result<(), ShareError> {
        for item in items.as_array().into_iter().flatten() {
            let mut listed = self.document.get(path).as_array().into_iter().flatten();
            if !listed.any(|known| known == item || known["route"] == *item) {
                self.changes.push(Change { setting: path.join("."), old: None, new: item.to_string() });
                self.document.push(path, item.clone())?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Change {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { setting, old, new } = self;
        if let Some(old) = old {
            writeln!(formatter, "- {setting}: {old}")?;
        }
        write!(formatter, "+ {setting}: {new}")
    }
}
