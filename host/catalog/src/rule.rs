//! Facts that hold for many names at once.

use serde::{Deserialize, Serialize, Serializer, de::IgnoredAny};
use tolmach_core::ModelFacts;

use crate::{
    name::{Name, Version},
    pattern,
};

/// It applies where all of its conditions hold. An empty list is no condition.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    names: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    except: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    from: Option<Version>,
    #[serde(skip_serializing_if = "Option::is_none")]
    before: Option<Version>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    vendors: Vec<String>,
    /// Kinds of adapter.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    wires: Vec<String>,
    /// The vendor whose table has these models' limits, where the one that serves them lists none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub maker: Option<String>,
    pub facts: ModelFacts,
    #[serde(rename = "source", serialize_with = "nothing")]
    _source: IgnoredAny,
}

impl Rule {
    pub fn applies(&self, name: &Name, vendor: &str, wire: &str) -> bool {
        let fits = |pattern: &String| name.forms().iter().any(|form| pattern::matches(pattern, form));
        self.may_apply(vendor, wire)
            && self.from.is_none_or(|from| name.version >= from)
            && self.before.is_none_or(|before| name.version < before)
            && (self.names.is_empty() || self.names.iter().any(fits))
            && !self.except.iter().any(fits)
    }

    /// Whether it applies to any name at a vendor, on a wire.
    pub fn may_apply(&self, vendor: &str, wire: &str) -> bool {
        let allows = |list: &[String], item| list.is_empty() || list.iter().any(|listed| listed == item);
        allows(&self.vendors, vendor) && allows(&self.wires, wire)
    }

    /// Whether it is about certain models, and not about all that a vendor serves.
    pub fn names_models(&self) -> bool {
        !self.names.is_empty()
    }
}

/// An excerpt is for a program to read, so it leaves the evidence out.
fn nothing<S: Serializer>(_: &IgnoredAny, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_unit()
}
