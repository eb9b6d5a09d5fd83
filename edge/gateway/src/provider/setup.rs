//! What every call of one provider starts from.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;
use tokio::sync::{OnceCell, Semaphore};
use tolmach_core::{JobKind, Result};
use tolmach_edge_protocol::{self as protocol, Described, Order, Reply};
use tolmach_policy::{
    Lessons, PortableSettings, Secret, SettingProblem, Terms, Waits, lift_description, lift_problems,
};

use super::session::{ask, out_of_turn};
use crate::{
    plan,
    port::Sandbox,
    settings::{Overrides, invalid},
};

pub struct Setup {
    /// Its place in the plan.
    pub place: u32,
    pub built: &'static PortableSettings,
    pub terms: Terms,
    pub key: Option<Secret>,
    pub waits: Waits,
    /// The operator's defaults, as a relaying adapter gets them.
    pub defaults: String,
    pub lessons: Lessons,
    pub slots: Arc<Semaphore>,
    /// What a sandbox is given, but for the call's budget.
    pub sandbox: protocol::Setup,
    pub other_wire: Option<OtherWire>,
    headers: Vec<String>,
}

/// A second adapter, for the requests that a model takes only on its wire. It is set up when one first comes.
pub struct OtherWire {
    place: u32,
    pub built: &'static PortableSettings,
    overrides: Overrides,
    setup: OnceCell<Arc<Setup>>,
}

/// All that the gateway reads of a grant.
#[derive(Default, Deserialize)]
struct GrantedHeaders {
    #[serde(default)]
    headers: Vec<String>,
}

impl Setup {
    /// Has the guard check the settings, and asks the adapter what it is under them.
    pub async fn new(
        place: u32,
        built: &'static PortableSettings,
        overrides: Overrides,
        other_wire: Option<(u32, &'static PortableSettings)>,
    ) -> Result<Self> {
        let other_wire = other_wire.map(|(place, built)| {
            // An adapter's options are its own.
            let overrides = Overrides { options: Default::default(), ..overrides.clone() };
            OtherWire { place, built, overrides, setup: OnceCell::new() }
        });
        let Overrides { api_key, base_url, default_model, fixed_headers, options, timeouts } = overrides;
        if fixed_headers.is_none() && !built.fixed_headers.is_empty() {
            let names = built.fixed_headers.join("`, `");
            return Err(invalid(format!("`fixed_headers` are not built in, so give `{names}` when it runs")));
        }
        let mut settings = built.clone();
        settings.options.extend(options);
        if let Some(model) = default_model {
            settings.default_models.remove(&JobKind::Text);
            settings.default_model = Some(model);
        }
        let timeouts = timeouts.or(built.timeouts);
        let sandbox = protocol::Setup {
            grant: built.grant.as_str().into(),
            timeouts: json!(timeouts).to_string(),
            budget: json!(built.limits.budget(JobKind::Models, 0, 0)).to_string(),
            base_url,
            key: api_key,
            fixed_headers: fixed_headers.map(|headers| headers.get().into()),
            provider_type: built.provider_type.clone(),
            options: json!(settings.options).to_string(),
        };

        let reply = ask(&Sandbox::new(place), Order::Describe(Box::new(sandbox.clone()))).await;
        let Reply::Described(described) = reply.map_err(|stop| stop.error)? else { return Err(out_of_turn()) };
        let Described { origin, description, problems } = *described;
        let description = lift_description(description, &built.jobs)?;
        let mut problems = lift_problems(&problems);
        description.add_missing_options(&sandbox.options, &mut problems);
        if !problems.is_empty() {
            return Err(invalid(problems.iter().map(SettingProblem::to_string).collect::<Vec<_>>().join("; ")));
        }

        let terms = settings.terms(&description, origin, |profile, base| plan::get().catalog().attach(profile, base));
        Ok(Self {
            place,
            built,
            key: sandbox.key.as_deref().and_then(|key| Secret::new(key).ok()),
            waits: timeouts.waits(),
            defaults: terms.defaults.to_json(),
            lessons: Lessons::default(),
            slots: Arc::new(Semaphore::new(built.limits.slots().min(Semaphore::MAX_PERMITS))),
            headers: built.grant.parse::<GrantedHeaders>().unwrap_or_default().headers,
            terms,
            sandbox,
            other_wire,
        })
    }

    /// What calls on the other wire start from. They take this provider's slots.
    pub async fn other(self: &Arc<Self>) -> Result<Arc<Self>> {
        let Some(other) = &self.other_wire else { return Ok(self.clone()) };
        let make = async || -> Result<_> {
            let setup = Self::new(other.place, other.built, other.overrides.clone(), None).await?;
            Ok(Arc::new(Self { slots: self.slots.clone(), ..setup }))
        };
        other.setup.get_or_try_init(make).await.cloned()
    }

    pub fn has_header(&self, name: &str) -> bool {
        self.headers.iter().any(|granted| granted.eq_ignore_ascii_case(name))
    }
}
