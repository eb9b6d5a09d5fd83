//! One provider's settings, as each of its calls needs them.

use std::{collections::BTreeMap, sync::Arc};

use tolmach_core::{JobKind, Profile};

use super::{defaults::Defaults, limits::Limits};

/// The terms on which one provider takes requests.
#[derive(Clone, Debug)]
pub struct Terms {
    /// What it is and can do.
    pub profile: Arc<Profile>,
    /// The model for one job's requests that name none, where that is not the profile's. If empty, they must name one.
    pub default_models: BTreeMap<JobKind, String>,
    /// Whether the profile's default model is the adapter's suggestion for text, and so serves no other job.
    pub default_is_suggested: bool,
    /// Values for requests that leave them out.
    pub defaults: Defaults,
    /// What one call may use.
    pub limits: Limits,
    /// Names the vendor's account, if the key is not to.
    pub account: Option<String>,
    /// The origin of its base URL.
    pub origin: Option<String>,
}

impl Terms {
    /// Adds the models that the adapter suggests, for the jobs for which the operator names none.
    #[must_use]
    pub fn with_suggested_models(mut self, suggested: &BTreeMap<JobKind, String>) -> Self {
        // The operator's model may be meant for any job, so no suggestion may take its place.
        if self.profile.default_model.is_some() {
            return self;
        }
        if let Some(model) = suggested.get(&JobKind::Text)
            && !self.default_models.contains_key(&JobKind::Text)
        {
            Arc::make_mut(&mut self.profile).default_model = Some(model.clone());
            self.default_is_suggested = true;
        }
        for (job, model) in suggested {
            self.default_models.entry(*job).or_insert_with(|| model.clone());
        }
        self
    }
}
