//! The adapter with its settings.

use std::{
    hash::{BuildHasher, RandomState},
    sync::Arc,
    time::Duration,
};

use serde::Deserialize;
use serde_json::{Map, Value, json};
use tolmach_catalog::Catalog;
use tolmach_core::{Error, ErrorCode, JobKind, Model, Profile, Result};
use tolmach_policy::{
    Allowance, Budget, Lifter, PortableSettings, Secret, SettingProblem, Terms, Timeouts, lift_description,
    lift_problems,
    wit::{base, common::Config, models},
};

use crate::bindings::{built_in_settings, tolmach::edge::control};

/// The settings that come from the runtime. Each wins over the one that was built in.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Overrides {
    /// Where the vendor is.
    pub base_url: Option<String>,
    /// The vendor's key, which is never built in.
    pub api_key: Option<String>,
    /// The model for requests that name none.
    pub default_model: Option<String>,
    /// The adapter's own settings, key by key.
    pub options: Map<String, Value>,
    /// How long a call may take, setting by setting.
    pub timeouts: Timeouts,
}

/// The adapter with its settings, for one call. Dropping it closes the call's connections.
pub struct Provider {
    pub(crate) terms: Terms,
    pub(crate) config: Config,
    pub(crate) key: Option<Secret>,
    pub(crate) total: Duration,
}

impl Provider {
    /// Gives the guard its grant and key, and asks the adapter what it is under these settings.
    pub fn new(overrides: Overrides) -> Result<Self> {
        // The library seeds itself from the clock, which reads much the same in every fresh instance.
        fastrand::seed(RandomState::new().hash_one(()));
        let invalid = |message: String| Error::new(ErrorCode::InvalidConfig, message);
        let mut settings: PortableSettings =
            serde_json::from_str(&built_in_settings()).map_err(|error| invalid(error.to_string()))?;
        let Overrides { base_url, api_key, default_model, options, timeouts } = overrides;
        settings.options.extend(options);
        let timeouts = timeouts.or(settings.timeouts);

        let grant = settings.grant.as_str();
        let waits = json!(timeouts).to_string();
        let endpoint = control::configure(grant, &waits, base_url.as_deref(), api_key.as_deref()).map_err(invalid)?;
        let (base_url, origin) = endpoint.map(|endpoint| (endpoint.base_url, endpoint.origin)).unzip();
        let base_model = settings.options.get("base_model").and_then(Value::as_str).map(str::to_owned);
        let config = Config {
            provider_type: settings.provider_type.clone(),
            base_url,
            options: Value::Object(settings.options).to_string(),
            extra: Vec::new(),
        };
        let description = lift_description(base::describe(&config), &settings.jobs)?;
        let mut problems = lift_problems(&base::validate_config(&config));
        description.add_missing_options(&config.options, &mut problems);
        if !problems.is_empty() {
            return Err(invalid(problems.iter().map(SettingProblem::to_string).collect::<Vec<_>>().join("; ")));
        }
        let profile = Profile {
            name: settings.name,
            provider_type: settings.provider_type,
            default_model: default_model.or(settings.default_model),
            models: settings.models,
            ..description.profile()
        };
        let profile = profile.with_default_models(&Default::default(), &description.default_models);
        let terms = Terms {
            profile: Arc::new(Catalog::bundled().attach(profile, base_model.as_deref())),
            defaults: settings.defaults,
            limits: settings.limits,
            account: settings.account,
            origin,
        };
        let key = api_key.and_then(|key| Secret::new(&key).ok());
        Ok(Self { terms, config, key, total: timeouts.waits().total })
    }

    /// What it can do.
    pub fn profile(&self) -> Arc<Profile> {
        self.terms.profile.clone()
    }

    /// The vendor's models, or the configured ones if the adapter lists none.
    pub fn models(self) -> Result<Vec<Model>> {
        const JOB: JobKind = JobKind::Models;
        if !self.terms.profile.jobs.contains(&JOB) {
            return Ok(self.terms.profile.with_configured_models(Vec::new()));
        }
        let budget = self.terms.limits.budget(JOB, 0, 0);
        begin(JOB, budget);
        let listed = models::list_models(&self.config);
        pause()?;
        let mut lifter = Lifter::new(budget.output_bytes);
        let listed = listed.map_err(|failure| explained(lifter.failure(failure)))?;
        listed.into_iter().map(|model| lifter.model(model, &self.terms.profile)).collect()
    }
}

impl Drop for Provider {
    fn drop(&mut self) {
        control::end();
    }
}

pub(crate) fn begin(job: JobKind, budget: Budget) {
    let Allowance { requests, request_bytes, response_bytes } = budget.allowance;
    control::begin(job as u8, requests, request_bytes, response_bytes);
}

/// Stops the guard's clock. Its verdict overrules whatever the adapter has said.
pub(crate) fn pause() -> Result<()> {
    let Some((code, message)) = control::pause() else { return Ok(()) };
    Err(Error::new(ErrorCode::from_name(&code).unwrap_or(ErrorCode::Denied), message))
}

pub(crate) fn explained(mut error: Error) -> Error {
    let failure = control::explain(&control::Failure {
        code: error.code.as_str().into(),
        message: error.message.clone(),
        http_status: error.http_status,
        request_id: error.request_id.clone(),
        retry_after_ms: error.retry_after.map(|wait| wait.as_millis().try_into().unwrap_or(u64::MAX)),
    });
    error.code = ErrorCode::from_name(&failure.code).unwrap_or(error.code);
    error.message = failure.message;
    error.http_status = failure.http_status;
    error.request_id = failure.request_id;
    error.retry_after = failure.retry_after_ms.map(Duration::from_millis);
    error
}
