//! The part of a catalogue that some providers need, to build into a program that has only those.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::{Catalog, rule::Rule};

impl Catalog {
    /// JSON for [`from_excerpt`](Self::from_excerpt), which gives the same facts to providers of these types and kinds
    /// of adapter.
    pub fn excerpt(&self, providers: &[(&str, &str)]) -> String {
        let vendors: BTreeMap<_, _> = providers.iter().map(|&(name, _)| (name, self.vendor(name))).collect();
        let is_needed = |rule: &&Rule| {
            providers.iter().any(|&(name, wire)| self.vendor(name).is_some_and(|vendor| rule.may_apply(vendor, wire)))
        };
        let rules: Vec<_> = self.files().flat_map(|file| &file.rules).filter(is_needed).collect();
        let own: BTreeSet<_> = vendors.values().flatten().copied().collect();
        let makers = rules.iter().filter_map(|rule| rule.maker.as_deref());
        let table = |vendor| (vendor, self.rows(vendor, own.contains(vendor)));
        let models: BTreeMap<_, _> = own.iter().copied().chain(makers).map(table).collect();
        json!({"date": self.date(), "vendors": vendors, "rules": rules, "models": models}).to_string()
    }

    /// Of a model that another vendor serves, only the limits are its maker's.
    fn rows(&self, vendor: &str, is_served: bool) -> BTreeMap<&str, Value> {
        let rows = self.files().filter_map(|file| file.models.get(vendor)).flat_map(|table| table.rows());
        let rows = rows.filter_map(|(name, row)| {
            let mut row: serde_json::Map<String, Value> = row.parse().ok()?;
            row.retain(|fact, _| is_served || matches!(fact.as_str(), "context_tokens" | "max_output_tokens"));
            Some((name.as_str(), row.into()))
        });
        rows.collect()
    }
}
