//! An adapter with one provider's settings.

use std::{
    fmt,
    sync::{Arc, OnceLock},
};

use tokio::sync::Semaphore;
use tolmach_catalog::end_of_life;
use tolmach_core::{
    CallOptions, Error, ErrorCode, EventStream, Job, Model, Profile, Provider, Relay, Request, Result, TokenCount,
    async_trait, capability,
};
use tolmach_policy::{
    Auth, Grant, Issuer, Lessons, Terms, Waits,
    driver::{self, Driver},
    wit::common::Config,
};

use crate::{
    Adapter, Description, ProviderSettings, SettingProblem, WireSource, call,
    egress::{Network, Tokens},
    other_wire::OtherWire,
};

/// A provider whose every call runs in a fresh instance of an adapter. Clones share its slots.
#[derive(Clone)]
pub struct SandboxedProvider(Arc<Setup>);

/// What every call of one provider starts from.
pub(crate) struct Setup {
    pub adapter: Adapter,
    pub network: Network,
    pub settings: ProviderSettings,
    pub grant: Arc<Grant>,
    pub tokens: Option<Arc<Tokens>>,
    pub config: Config,
    /// The operator's defaults, as a relaying adapter gets them.
    pub defaults: String,
    pub waits: Waits,
    pub terms: Terms,
    pub slots: Arc<Semaphore>,
    pub lessons: Lessons,
    pub other_wire: OnceLock<OtherWire>,
    pub description: Description,
}

/// Why a provider can't be made.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SetupError {
    /// The settings are wrong, in all these ways.
    #[error("{}", .0.iter().map(SettingProblem::to_string).collect::<Vec<_>>().join("; "))]
    Invalid(Vec<SettingProblem>),
    /// The adapter failed when it was asked about them.
    #[error(transparent)]
    Adapter(#[from] Error),
}

impl Adapter {
    /// Makes a provider. It costs about as much as one small call, and touches no network, variable or file.
    pub async fn provider(
        &self,
        settings: ProviderSettings,
        network: &Network,
    ) -> Result<SandboxedProvider, SetupError> {
        Ok(SandboxedProvider(Arc::new(self.setup(settings, network).await?)))
    }

    pub(crate) async fn setup(&self, mut settings: ProviderSettings, network: &Network) -> Result<Setup, SetupError> {
        let (description, mut problems) = self.examine(&settings).await?;
        if settings.provider_type.is_empty() {
            settings.provider_type.clone_from(&description.kind);
        }
        let profile = Profile {
            name: settings.name.clone(),
            provider_type: settings.provider_type.clone(),
            default_model: settings.default_model.clone(),
            models: settings.models.clone(),
            ..description.profile()
        };
        let profile = profile.with_default_models(&settings.default_models, &description.default_models);
        let profile = settings.catalog.attach(profile, settings.base_model().as_deref());
        problems.extend(check_settings(&settings, &profile, cfg!(feature = "sigv4")));
        let tokens = Tokens::of(&settings, network).unwrap_or_else(|wrong| {
            problems.push(problem("auth", wrong));
            None
        });
        let grant = Grant::new(settings.grant.clone());
        problems.extend(grant.as_ref().err().map(|invalid| problem("headers", invalid)));
        let grant = match grant {
            Ok(grant) if problems.is_empty() => grant.with_fixed_headers(settings.fixed_headers.clone()),
            _ => return Err(SetupError::Invalid(problems)),
        };

        let terms = Terms {
            profile: Arc::new(profile),
            defaults: settings.defaults.clone(),
            limits: settings.limits,
            account: settings.account.clone(),
            origin: grant.base_url().map(|base| base.origin().to_string()),
        };
        Ok(Setup {
            adapter: self.clone(),
            network: network.clone(),
            grant: Arc::new(grant),
            tokens,
            config: settings.adapter_config(),
            defaults: settings.defaults.to_json(),
            waits: settings.timeouts.waits(),
            terms,
            slots: Arc::new(Semaphore::new(settings.limits.slots())),
            settings,
            lessons: Lessons::default(),
            other_wire: OnceLock::new(),
            description,
        })
    }
}

/// What is wrong with the settings that the adapter never sees.
fn check_settings(settings: &ProviderSettings, profile: &Profile, can_sign: bool) -> Vec<SettingProblem> {
    let mut problems = Vec::new();
    if settings.defaults.prefill.is_some() && !profile.may(capability::PREFILL, None) {
        problems.push(problem("defaults.prefill", "unsupported: this provider does not have the capability `prefill`"));
    }
    for (name, facts) in &settings.models {
        if let Err(wrong) = end_of_life(facts) {
            problems.push(problem(&format!("models.{name}.end_of_life"), wrong));
        }
    }
    if settings.limits.slots() == 0 {
        problems.push(problem("limits.concurrency", "it must be at least 1"));
    }
    if matches!(settings.grant.auth, Auth::SigV4(_)) && !can_sign {
        problems.push(problem("auth", "signing needs the Cargo feature `sigv4`, which this build lacks"));
    }
    problems
}

fn problem(setting: &str, message: impl fmt::Display) -> SettingProblem {
    SettingProblem { setting: Some(setting.into()), message: message.to_string() }
}

impl SandboxedProvider {
    /// Sends through a second adapter the requests that a model's facts say it takes only there. They share this
    /// provider's slots. A provider keeps the first that it is given.
    #[must_use]
    pub fn with_other_wire(self, source: impl WireSource + 'static) -> Self {
        self.0.other_wire.get_or_init(|| OtherWire::new(Box::new(source)));
        self
    }

    /// What the adapter said about itself under this provider's settings.
    pub fn description(&self) -> &Description {
        &self.0.description
    }

    /// The [issuer](tolmach_core::Replay::issuer) of the replays that it takes back for a model.
    pub async fn issuer(&self, model: Option<&str>) -> Result<String> {
        let key = self.0.settings.current_key().await?;
        Ok(Issuer::new(&self.0.terms, key, model).as_str().into())
    }

    /// How many of its calls hold a slot now.
    pub fn calls_running(&self) -> usize {
        self.0.settings.limits.slots() - self.0.slots.available_permits()
    }
}

#[async_trait]
impl Provider for SandboxedProvider {
    fn profile(&self, _: Option<&str>) -> Result<Arc<Profile>> {
        Ok(self.0.terms.profile.clone())
    }

    fn call(&self, job: Job, options: CallOptions) -> EventStream {
        driver::call(self.0.clone(), job, options)
    }

    fn relay(&self, relay: Relay, options: CallOptions) -> EventStream {
        driver::relay(self.0.clone(), relay, options)
    }

    async fn models(&self, options: CallOptions) -> Result<Vec<Model>> {
        call::models(&self.0, options).await
    }

    async fn count_tokens(&self, request: Request, options: CallOptions) -> Result<TokenCount> {
        if self.0.needs_other_wire(&request) {
            return call::count_tokens(&*self.0.other(&options).await?, request, options).await;
        }
        call::count_tokens(&self.0, request, options).await
    }
}

impl From<SetupError> for Error {
    fn from(error: SetupError) -> Self {
        match error {
            SetupError::Invalid(_) => Self::new(ErrorCode::InvalidConfig, error.to_string()),
            SetupError::Adapter(error) => error,
        }
    }
}

impl fmt::Debug for SandboxedProvider {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("SandboxedProvider").field("profile", &self.0.terms.profile).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use tolmach_policy::SigV4;

    use super::*;

    #[test]
    fn a_build_that_cannot_sign_refuses_sigv4_and_names_the_feature() {
        let mut settings = ProviderSettings::default();
        settings.grant.auth = Auth::SigV4(SigV4 { service: "bedrock".into(), region: None });
        let problems = |can_sign| check_settings(&settings, &Profile::default(), can_sign);
        assert_eq!(problems(true), []);
        assert!(
            SetupError::Invalid(problems(false)).to_string().contains("auth: signing needs the Cargo feature `sigv4`")
        );
    }
}
