//! Where a call may end up.

use std::sync::Arc;

use crate::{ModelFacts, Prices};

/// A provider and model that a call may reach.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Destination {
    /// The provider's name.
    pub provider: String,
    /// Absent if the adapter or its vendor chooses.
    pub model: Option<String>,
    /// What is known of the model.
    pub facts: Option<Arc<ModelFacts>>,
}

impl Destination {
    /// What the model costs, if that is known.
    pub fn prices(&self) -> Option<&Prices> {
        self.facts.as_ref()?.prices.as_ref()
    }
}
