//! The bundled catalogue, and a newer file over it.

use std::{
    collections::BTreeMap,
    fmt,
    sync::{Arc, LazyLock},
};

use jiff::civil::Date;
use serde::{Deserialize, de::IgnoredAny};
use tolmach_core::{FactsSource, Profile};

use crate::{lookup::Lookup, rule::Rule, table::Table};

const BUNDLED_TEXTS: [&str; 2] = [include_str!("../data/models.json"), include_str!("../data/rules.json")];

/// It is read at the first lookup, and a vendor's table at the first lookup there.
static BUNDLED: LazyLock<Vec<Contents>> =
    LazyLock::new(|| BUNDLED_TEXTS.map(|text| Contents::read(text).expect("the bundled catalogue is tested")).into());

/// What is known of models. The default is the bundled catalogue, and clones are cheap.
#[derive(Clone)]
pub struct Catalog {
    /// A program that has only an excerpt is linked without it.
    bundled: Option<&'static LazyLock<Vec<Contents>>>,
    newer: Option<Arc<Contents>>,
}

/// Why a text is not a catalogue.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("it is not a catalogue: {0}")]
pub struct CatalogError(String);

/// One file of a catalogue.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Contents {
    date: Date,
    #[serde(default, rename = "about")]
    _about: IgnoredAny,
    /// The vendor of each provider type that is not named after it. `null` stands for the user's own server, where a
    /// model can have any name.
    #[serde(default)]
    pub vendors: BTreeMap<String, Option<String>>,
    #[serde(default)]
    pub rules: Vec<Rule>,
    #[serde(default)]
    pub models: BTreeMap<String, Table>,
}

impl Contents {
    fn read(text: &str) -> Result<Self, CatalogError> {
        serde_json::from_str(text).map_err(|error| CatalogError(error.to_string()))
    }
}

impl Default for Catalog {
    fn default() -> Self {
        Self { bundled: Some(&BUNDLED), newer: None }
    }
}

impl Catalog {
    /// The catalogue inside the program.
    pub fn bundled() -> Self {
        Self::default()
    }

    /// The bundled catalogue under a file's JSON. The file's models replace those of the same name, and its rules come
    /// after the bundled ones.
    pub fn parse(text: &str) -> Result<Self, CatalogError> {
        let contents = Contents::read(text.trim_start_matches('\u{feff}'))?;
        for (vendor, table) in &contents.models {
            table.check().map_err(|problem| CatalogError(format!("models.{vendor}: {problem}")))?;
        }
        Ok(Self { newer: Some(Arc::new(contents)), ..Self::default() })
    }

    /// The catalogue that an [`excerpt`](Self::excerpt) holds, and nothing under it.
    pub fn from_excerpt(text: &str) -> Result<Self, CatalogError> {
        Ok(Self { bundled: None, newer: Some(Arc::new(Contents::read(text)?)) })
    }

    /// The day on which its table was made.
    pub fn date(&self) -> Date {
        self.newer.as_deref().unwrap_or_else(|| &BUNDLED[0]).date
    }

    /// The same profile, with the catalogue behind its [`facts`](Profile::facts). `base_model` stands for any name that
    /// the catalogue doesn't know, such as the ARN of an application's profile.
    pub fn attach(&self, profile: Profile, base_model: Option<&str>) -> Profile {
        let lookup = Lookup::new(self.clone(), &profile, base_model);
        Profile { catalog: FactsSource::new(move |model| lookup.facts(model)), ..profile }
    }

    /// Later ones win.
    pub(crate) fn files(&self) -> impl DoubleEndedIterator<Item = &Contents> {
        self.bundled.into_iter().flat_map(|files| files.iter()).chain(self.newer.as_deref())
    }

    /// Absent for the user's own server, of whose models nothing is known.
    pub(crate) fn vendor<'a>(&'a self, provider_type: &'a str) -> Option<&'a str> {
        self.files()
            .rev()
            .find_map(|file| file.vendors.get(provider_type))
            .map_or(Some(provider_type), Option::as_deref)
    }
}

impl fmt::Debug for Catalog {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Catalog").field("newer", &self.newer.as_ref().map(|newer| newer.date)).finish()
    }
}
