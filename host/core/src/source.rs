//! Where a profile gets the facts that the operator has not given.

use std::{fmt, sync::Arc};

use crate::ModelFacts;

type Find = dyn Fn(&str) -> Option<Arc<ModelFacts>> + Send + Sync;

/// Finds a model's facts by its name. The default knows no model.
#[derive(Clone, Default)]
pub struct FactsSource(Option<Arc<Find>>);

impl FactsSource {
    /// `find` is called several times for each request, so it should cache what takes work.
    pub fn new(find: impl Fn(&str) -> Option<Arc<ModelFacts>> + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(find)))
    }

    /// What it knows of a model.
    pub fn facts(&self, model: &str) -> Option<Arc<ModelFacts>> {
        self.0.as_ref()?(model)
    }
}

/// A source is no part of a profile's value, just as it is not serialised with it.
impl PartialEq for FactsSource {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for FactsSource {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("FactsSource").finish_non_exhaustive()
    }
}
