//! One vendor's listed models. A row stays JSON text until it is asked for.

use std::{collections::BTreeMap, sync::OnceLock};

use serde::Deserialize;
use tolmach_core::{Json, ModelFacts};

use crate::end_of_life;

#[derive(Deserialize)]
#[serde(transparent)]
pub struct Table {
    text: Json,
    #[serde(skip)]
    rows: OnceLock<BTreeMap<String, Json>>,
}

impl Table {
    /// The row of a name in lower case.
    pub fn row(&self, name: &str) -> Option<ModelFacts> {
        self.rows().get(name)?.parse().ok()
    }

    /// Its rows, by their names in lower case.
    pub fn rows(&self) -> &BTreeMap<String, Json> {
        self.rows.get_or_init(|| {
            let rows: BTreeMap<String, Json> = self.text.parse().unwrap_or_default();
            rows.into_iter().map(|(name, row)| (name.to_ascii_lowercase(), row)).collect()
        })
    }

    /// Reads every row, so that `row` can't pass over a mistake.
    pub fn check(&self) -> Result<(), String> {
        let rows: BTreeMap<String, Json> = self.text.parse().map_err(|error| error.to_string())?;
        for (name, row) in rows {
            let facts: ModelFacts = row.parse().map_err(|error| format!("{name}: {error}"))?;
            end_of_life(&facts).map_err(|error| format!("{name}: {error}"))?;
        }
        Ok(())
    }
}
