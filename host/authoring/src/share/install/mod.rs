//! What adding an adapter changes in a configuration.

mod grant;
mod provider;

use serde_json::{Map, Value, json};
use tolmach::{
    AdapterConfig, Digest,
    sandbox::{DeclaredOption, Description},
    uploads::Unusual,
};

use crate::share::{Change, OciRegistry, PublicKey, ShareError, draft::Draft};

/// An adapter to add to a configuration, or to put in the place of its earlier version.
#[derive(Clone, Debug)]
pub struct Installation<'a> {
    /// What it says of itself.
    pub description: &'a Description,
    /// The digest to pin.
    pub digest: Digest,
    /// Its place in a registry, if it came from one.
    pub reference: Option<&'a str>,
    /// The key whose signature of it has been [verified](crate::share::Fetched::verify), to pin.
    pub signer: Option<&'a PublicKey>,
    /// Whether the operator means that key to take the place of the pinned one.
    pub replaces_signer: bool,
    /// The operator's name for it, if not its kind.
    pub name: Option<&'a str>,
    /// The operator's base URL, if not the one that it asks for.
    pub base_url: Option<&'a str>,
    /// The variable that holds the key. Only the operator ever names one.
    pub key_variable: Option<&'a str>,
    /// The operator's paths for files that it asks for, by name.
    pub files: &'a [(String, String)],
    /// The operator's values for its options.
    pub options: &'a Map<String, Value>,
    /// The names of the [`Unusual`] things that the operator declines.
    pub declined: &'a [String],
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
    /// The unusual things among them.
    pub unusual: Vec<Unusual>,
    /// The names of those that it asks for and doesn't get, since they were declined now or earlier.
    pub withheld: Vec<String>,
    /// The required options that a provider still lacks. With any, the configuration won't work.
    pub missing_options: Vec<DeclaredOption>,
    /// The providers that will use the adapter.
    pub providers: Vec<String>,
    /// Whether the configuration had an adapter of this name.
    pub is_upgrade: bool,
    /// False only for an upgrade that asks for nothing more, and that the operator named or has had from the same repository.
    pub needs_consent: bool,
}

impl Installation<'_> {
    /// Works out the change to a configuration's text. Its comments stay, and so does whatever it grants already.
    pub fn plan(&self, text: &str) -> Result<Plan, ShareError> {
        let name = self.name()?;
        let mut draft = Draft::new(text)?;
        let before = draft.get(&["adapters", name]).clone();
        let is_new = before.is_null();

        let path = self.reference.is_none().then(|| AdapterConfig::stored_path(self.digest));
        draft.set(&["adapters", name, "oci"], json!(self.reference))?;
        draft.set(&["adapters", name, "path"], json!(path))?;
        draft.set(&["adapters", name, "sha256"], json!(self.digest))?;
        let is_unchanged = draft.changes.is_empty();
        self.decline(&mut draft, name)?;
        let harmless_changes = draft.changes.len();
        self.pin_signer(&mut draft, name)?;
        let unusual = self.grant(&mut draft, name, is_new)?;
        self.grant_files(&mut draft, name)?;
        let providers = self.provide(&mut draft, name, is_new)?;

        let is_same_publisher = OciRegistry::is_same_repository(before["oci"].as_str(), self.reference);
        let is_intended = !is_new && (is_same_publisher || self.name.is_some() || is_unchanged);
        Ok(Plan {
            name: name.into(),
            needs_consent: !is_intended || draft.changes.len() > harmless_changes,
            is_upgrade: !is_new,
            missing_options: self.missing_options(&draft, &providers),
            text: draft.document.text,
            changes: draft.changes,
            unusual: unusual.granted,
            withheld: unusual.withheld,
            providers,
        })
    }

    /// The key that a configuration pins for the adapter of this name, or else for one from the same repository.
    ///
    /// The repository counts because a forged upgrade could call itself anything.
    pub fn pinned_key(
        text: &str,
        name: Option<&str>,
        reference: Option<&str>,
    ) -> Result<Option<PublicKey>, ShareError> {
        let draft = Draft::new(text)?;
        let is_sibling = |other: &String| {
            OciRegistry::is_same_repository(draft.get(&["adapters", other, "oci"]).as_str(), reference)
        };
        let siblings = draft.keys(&["adapters"]).into_iter().filter(is_sibling);
        let mut candidates = name.map(String::from).into_iter().chain(siblings);
        candidates.find_map(|name| pinned_key(&draft, &name).transpose()).transpose()
    }

    fn pin_signer(&self, draft: &mut Draft, name: &str) -> Result<(), ShareError> {
        match (pinned_key(draft, name)?, self.signer) {
            (pinned, signer) if pinned.as_ref() == signer => Ok(()),
            (Some(pinned), signer) if signer.is_none() || !self.replaces_signer => {
                let pinned = pinned.fingerprint();
                refuse(format!("`{name}` is pinned to the key {pinned}; if its publisher has a new one, use --new-key"))
            }
            (_, signer) => draft.set(&["adapters", name, "public_key"], json!(signer.map(PublicKey::to_string))),
        }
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
}

fn pinned_key(draft: &Draft, name: &str) -> Result<Option<PublicKey>, ShareError> {
    match draft.get(&["adapters", name, "public_key"]) {
        Value::Null => Ok(None),
        written => match written.as_str().unwrap_or_default().parse() {
            Ok(key) => Ok(Some(key)),
            Err(error) => refuse(format!("adapters.{name}.public_key: {error}")),
        },
    }
}

fn refuse<T>(why: impl Into<String>) -> Result<T, ShareError> {
    Err(ShareError::Refused(why.into()))
}

fn is_word(text: &str, punctuation: &str) -> bool {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || punctuation.contains(letter);
    text.len() <= 64 && text.starts_with(|first: char| first.is_ascii_alphabetic()) && text.chars().all(is_allowed)
}
