//! Facts that hold for many names at once.

use serde::{Deserialize, de::IgnoredAny};
use tolmach_core::ModelFacts;

use crate::{
    name::{Name, Version},
    pattern,
};

/// It applies where all of its conditions hold. An empty list is no condition.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    #[serde(default)]
    names: Vec<String>,
    #[serde(default)]
    except: Vec<String>,
    from: Option<Version>,
    before: Option<Version>,
    #[serde(default)]
    vendors: Vec<String>,
    /// Kinds of adapter.
    #[serde(default)]
    wires: Vec<String>,
    /// The vendor whose table has these models' limits, where the one that serves them lists none.
    pub maker: Option<String>,
    pub facts: ModelFacts,
    #[serde(rename = "source")]
    _source: IgnoredAny,
}

impl Rule {
    pub fn applies(&self, name: &Name, vendor: &str, wire: &str) -> bool {
        let allows = |list: &[String], item| list.is_empty() || list.iter().any(|listed| listed == item);
        let fits = |pattern: &String| name.forms().iter().any(|form| pattern::matches(pattern, form));
        allows(&self.vendors, vendor)
            && allows(&self.wires, wire)
            && self.from.is_none_or(|from| name.version >= from)
            && self.before.is_none_or(|before| name.version < before)
            && (self.names.is_empty() || self.names.iter().any(fits))
            && !self.except.iter().any(fits)
    }

    /// Whether it is about certain models, and not about all that a vendor serves.
    pub fn names_models(&self) -> bool {
        !self.names.is_empty()
    }
}
