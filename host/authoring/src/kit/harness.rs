//! An adapter, set up as one case wants it.

use std::{sync::Arc, time::Duration};

use serde_json::Value;
use tokio::time::Instant;
use tolmach_core::{CallOptions, EventStream, Job, Provider};
use tolmach_policy::{Auth, Proxies, Secret};
use tolmach_sandbox::{
    Adapter, Description, ProviderSettings, SandboxedProvider, SettingProblem,
    egress::{Network, NetworkOptions},
};

use crate::kit::{
    Case,
    answer::{Outcome, output, quoted},
    asked_settings,
    case::Work,
    vendor::{Behaviors, Stall, Vendor},
};

/// For an adapter that asks for routes under a base URL and names none.
pub const ANY_BASE_URL: &str = "https://vendor.example";
/// It also has the form of a key for SigV4.
const KEY: &str = "AKIDCONFORMANCEKIT00:not-a-real-secret-0123456789";
/// Far longer than any honest run, however busy the machine.
pub const CALL_TIMEOUT: Duration = Duration::from_secs(300);

pub struct Harness<'a> {
    pub case: &'a Case,
    pub provider: SandboxedProvider,
    pub vendor: Vendor,
    pub base_url: String,
    pub runs: usize,
}

/// What the adapter says of these settings. A failure has what it printed.
pub async fn examine(
    adapter: &Adapter,
    settings: &ProviderSettings,
) -> Result<(Description, Vec<SettingProblem>), String> {
    adapter.examine(settings).await.map_err(|error| format!("{error}{}", quoted(&output(&error.attempts))))
}

/// The case's own settings, with all that the adapter asks for under them.
pub async fn settings(adapter: &Adapter, case: &Case) -> Result<ProviderSettings, String> {
    let mut settings = ProviderSettings::default();
    let mut base_url = case.base_url.clone();
    let mut asked_files = Vec::new();
    // What it asks for may depend on the base URL, which may be one that it asks for.
    for _ in 0..2 {
        settings.name = "kit".into();
        settings.provider_type.clone_from(&case.provider_type);
        settings.options = Some(Value::Object(case.options.clone()).into());
        settings.grant.base_url.clone_from(&base_url);
        let (description, _) = examine(adapter, &settings).await?;
        let ProviderSettings { grant, limits, timeouts, .. } = asked_settings(&description.asks)?;
        let any = || ANY_BASE_URL.parse().ok().filter(|_| !grant.allow.is_empty());
        base_url = base_url.or_else(|| grant.base_url.clone()).or_else(any);
        settings = ProviderSettings { grant, limits, timeouts, ..settings };
        asked_files = description.asks.files;
    }
    for (name, path) in &case.files {
        if !asked_files.contains(name) {
            return Err(format!("the case gives a file `{name}`, which `describe` does not ask for"));
        }
        settings.files.grant(name, path).await.map_err(|error| format!("files.{name}: {}: {error}", path.display()))?;
    }
    settings.grant.base_url = base_url;
    settings.models.clone_from(&case.models);
    Ok(settings)
}

impl<'a> Harness<'a> {
    pub async fn new(adapter: &Adapter, case: &'a Case, mut settings: ProviderSettings) -> Result<Self, String> {
        let vendor = Vendor::default();
        let stand_in = Some(Arc::new(vendor.clone()) as _);
        let network = Network::new(NetworkOptions { stand_in, proxies: Proxies::None, ..NetworkOptions::default() });
        let base_url = settings.grant.base_url.as_ref().map(ToString::to_string).unwrap_or_default();
        settings.key = Secret::new(KEY).ok().map(|key| Arc::new(key) as _);
        // The adapter can't tell a token from a key, and a renewal would hide a case's 401 from it.
        if matches!(settings.grant.auth, Auth::Token(_)) {
            settings.grant.auth = Auth::Bearer;
        }
        let provider = adapter.provider(settings, &network.map_err(|error| error.to_string())?).await;
        let provider = provider.map_err(|error| format!("the adapter refuses the case's settings: {error}"))?;
        Ok(Self { case, provider, vendor, base_url, runs: 0 })
    }

    /// Readies the vendor for a run.
    pub fn begin(&mut self, behaviors: Behaviors) -> Stall {
        self.runs += 1;
        self.vendor.begin(&self.base_url, self.case.exchanges.clone(), behaviors)
    }

    /// Makes the case's call, and gives it this long.
    pub async fn call(&self, time: Duration) -> Outcome {
        perform(&self.provider, self.case.work.clone(), within(time), |_| {}).await
    }
}

pub fn within(time: Duration) -> CallOptions {
    CallOptions { deadline: Some(Instant::now() + time), ..CallOptions::default() }
}

/// Makes a call, and shows `watch` how it stands after each batch of events.
pub async fn perform(
    provider: &SandboxedProvider,
    mut work: Work,
    options: CallOptions,
    mut watch: impl FnMut(&Outcome),
) -> Outcome {
    if let Work::Job(Job::Text(request)) | Work::Tokens(request) = &mut work {
        let issuer = provider.issuer(request.model.as_deref()).await.unwrap_or_default();
        let parts = request.messages.iter_mut().flat_map(|message| &mut message.parts);
        parts.filter_map(|part| part.replay.as_mut()).for_each(|replay| replay.issuer.clone_from(&issuer));
    }
    let mut outcome = Outcome::default();
    let mut follow = async |mut events: EventStream| {
        while let Some(batch) = events.next_batch().await {
            batch.into_iter().for_each(|event| outcome.push(event));
            watch(&outcome);
        }
    };
    match work {
        Work::Job(job) => follow(provider.call(job, options)).await,
        Work::Relay(relay) => follow(provider.relay(relay, options)).await,
        Work::Models => match provider.models(options).await {
            Ok(models) => outcome.models = models,
            Err(error) => outcome.error = Some(error),
        },
        Work::Tokens(request) => match provider.count_tokens(request, options).await {
            Ok(count) => outcome.tokens = Some(count.tokens),
            Err(error) => outcome.error = Some(error),
        },
    }
    outcome
}
