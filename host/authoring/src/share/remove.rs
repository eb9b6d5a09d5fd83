//! What removing an adapter changes in a configuration.

use serde_json::Value;

use crate::share::{Change, ShareError, draft::Draft};

/// A configuration without one adapter, for the operator to agree to.
#[derive(Clone, Debug)]
pub struct Removal {
    /// The configuration's new text.
    pub text: String,
    /// Every setting that changes.
    pub changes: Vec<Change>,
}

impl Removal {
    /// Takes out an adapter, its providers, and their places in routes.
    ///
    /// It refuses if a route or the agent has nothing else: deleting such a setting would send its requests elsewhere.
    pub fn plan(text: &str, adapter: &str) -> Result<Self, ShareError> {
        let mut draft = Draft::new(text)?;
        let installed = draft.keys(&["adapters"]);
        if !installed.iter().any(|name| name == adapter) {
            let installed = if installed.is_empty() { "none".into() } else { installed.join(", ") };
            let why = format!("the configuration has no adapter `{adapter}`; it has {installed}");
            return Err(ShareError::Refused(why));
        }
        let providers = draft.providers_of(adapter);
        let is_leaving = |target: &Value| {
            let provider = target.as_str().and_then(|target| target.split('/').next());
            providers.iter().any(|name| Some(name.as_str()) == provider)
        };
        let stranded = stranded_settings(&draft, is_leaving);
        if !stranded.is_empty() {
            let settings = stranded.join(", ");
            let why = format!("only providers of `{adapter}` serve {settings}; name others there first");
            return Err(ShareError::Refused(why));
        }

        for route in draft.keys(&["routes"]) {
            for list in ["providers", "escalate_to"] {
                let path = ["routes", &route, list];
                while let Some(position) = draft.items(&path).iter().position(is_leaving) {
                    draft.remove_item(&path, position)?;
                }
            }
            if is_leaving(draft.get(&["routes", &route, "last_resort"])) {
                draft.remove(&["routes", &route, "last_resort"])?;
            }
        }
        providers.iter().try_for_each(|provider| draft.remove(&["providers", provider]))?;
        draft.remove(&["adapters", adapter])?;
        Ok(Self { text: draft.document.text, changes: draft.changes })
    }
}

/// The settings that would be left with no provider.
fn stranded_settings(draft: &Draft, is_leaving: impl Fn(&Value) -> bool) -> Vec<String> {
    let routes = draft.keys(&["routes"]);
    let is_emptied = |route: &&String| {
        let targets = draft.items(&["routes", route, "providers"]);
        !targets.is_empty() && targets.iter().all(&is_leaving)
    };
    let mut stranded = Vec::from_iter(routes.iter().filter(is_emptied).map(|route| format!("routes.{route}")));

    let own = ["model", "safe_mode"].map(|key| (format!("agent.{key}"), draft.get(&["agent", key])));
    let phases = draft.items(&["agent", "phases"]).iter().enumerate();
    let phases = phases.map(|(position, phase)| (format!("agent.phases[{position}].model"), &phase["model"]));
    for (setting, model) in own.into_iter().chain(phases) {
        // A route wins over a provider of the same name.
        if is_leaving(model) && !routes.iter().any(|route| model == route) {
            stranded.push(setting);
        }
    }
    stranded
}
