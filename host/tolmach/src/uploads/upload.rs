//! An upload from its bytes to its providers.

use std::{fmt, sync::Arc};

use bytes::Bytes;
use tolmach_core::{CancellationToken, Error, ErrorCode, Provider, Result};
use tolmach_sandbox::{
    Adapter, Description, Digest, LoadError, ProviderSettings, SandboxedProvider, SetupError, SharedLimits,
    egress::KeySource,
};

use super::{Approval, Checked, FieldProblem, Form, Review, Settings, invalid};
use crate::{Host, ProviderConfig, host::Maker};

/// More than a person would fill in, and few enough that a schema can't make its form costly.
const MAX_OPTIONS: usize = 256;

impl Host {
    /// Compiles a stranger's component and asks it what it is, with no network and within the
    /// [limits for uploads](crate::uploads::UploadPolicy). The host keeps nothing but an entry in its cache.
    ///
    /// The host needs a [`CompileHelper`](crate::CompileHelper).
    pub async fn examine_upload(&self, component: impl Into<Bytes>) -> Result<Review> {
        let component = component.into();
        let size = component.len();
        let (adapter, description) = describe(self.maker(), component, None).await?;
        Ok(Review::new(adapter.digest(), size, description, &self.maker().uploads))
    }

    /// Loads a component with what was approved for it. It fails if these are other bytes, or if the approval has
    /// something that the adapter doesn't ask for or that the application no longer allows.
    ///
    /// Load it once and keep it: its providers share one `concurrency` and one share of the processor.
    pub async fn load_upload(&self, component: impl Into<Bytes>, approval: &Approval) -> Result<Upload> {
        let maker = self.maker().clone();
        let (adapter, description) = describe(&maker, component.into(), Some(approval.sha256)).await?;
        let mut approved = approval.settings(&description.asks, &maker.uploads)?;
        let removed = CancellationToken::new();
        approved.shared_limits = SharedLimits::new(Some(approved.limits.slots() as u32), Some(removed.clone()));
        approved.catalog = maker.runtime.catalog.clone();
        let form = Form::new(&description, &approved.grant);
        Ok(Upload(Arc::new(Loaded { adapter, description, approved, form, removed, maker })))
    }
}

async fn describe(maker: &Maker, component: Bytes, pin: Option<Digest>) -> Result<(Adapter, Description)> {
    if !maker.may_load_uploads {
        return Err(LoadError::UnboundedCompile.into());
    }
    let adapter = maker.runtime.sandbox.get().await?.load(component, pin).await?;
    let (description, _) = adapter.examine(&maker.uploads.baseline()).await?;
    if description.options().len() > MAX_OPTIONS {
        return Err(invalid(format!("the adapter has more than {MAX_OPTIONS} options")));
    }
    Ok((adapter, description))
}

/// An approved adapter that is ready for use. It has no name in the host, so only its holder can reach it. Clones
/// share it, and dropping them stops none of its providers.
#[derive(Clone)]
pub struct Upload(Arc<Loaded>);

struct Loaded {
    adapter: Adapter,
    description: Description,
    approved: ProviderSettings,
    form: Form,
    removed: CancellationToken,
    maker: Arc<Maker>,
}

impl Upload {
    /// What to ask a user for.
    pub fn form(&self) -> &Form {
        &self.0.form
    }

    /// Reads the names and texts of a posted [form](Self::form), and [checks](Self::check) them.
    pub async fn read_form<'a>(&self, posted: impl IntoIterator<Item = (&'a str, &'a str)>) -> Checked {
        let posted = Vec::from_iter(posted);
        let mut checked = self.0.form.read(&self.0.description, &posted);
        if !checked.problems.contains(&FieldProblem::too_large()) {
            add_problems(&mut checked.problems, self.check(&checked.settings).await);
        }
        checked
    }

    /// All that the host and the adapter find wrong with these settings. No request is made.
    pub async fn check(&self, settings: &Settings) -> Vec<FieldProblem> {
        match self.set_up("upload", settings, None).await {
            Ok(_) => Vec::new(),
            Err(Failure::Settings(problems)) => problems,
            Err(Failure::Adapter(error)) => vec![FieldProblem::general(error.message.clone())],
        }
    }

    /// Makes one user's provider, at about the cost of a small call. `name` stands in its events and errors.
    ///
    /// The key is asked for at each call, and the adapter never sees it. It must be that user's own, since the user
    /// chooses where it goes. The provider doesn't retry; put it in a [`Router`](crate::Router) for that.
    pub async fn provider(
        &self,
        name: &str,
        settings: &Settings,
        key: Option<Arc<dyn KeySource>>,
    ) -> Result<Arc<dyn Provider>> {
        match self.set_up(name, settings, key).await {
            Ok(provider) => Ok(self.0.maker.counting(Arc::new(provider), &ProviderConfig::default())),
            Err(Failure::Settings(problems)) => {
                Err(invalid(Vec::from_iter(problems.iter().map(FieldProblem::to_string)).join("; ")))
            }
            Err(Failure::Adapter(error)) => Err(error),
        }
    }

    /// Ends its providers' running calls, and fails later ones, with `provider-not-found`.
    pub fn remove(&self) {
        self.0.removed.cancel();
    }

    async fn set_up(
        &self,
        name: &str,
        settings: &Settings,
        key: Option<Arc<dyn KeySource>>,
    ) -> Result<SandboxedProvider, Failure> {
        let Loaded { adapter, approved, form, removed, maker, .. } = &*self.0;
        if removed.is_cancelled() {
            return Err(Failure::Adapter(Error::new(ErrorCode::ProviderNotFound, "the adapter has been removed")));
        }
        let mut whole = ProviderSettings { name: name.into(), key, ..approved.clone() };
        let mut problems = settings.apply(&mut whole, form.has_base_url());
        match adapter.provider(whole, &maker.runtime.network).await {
            Ok(provider) if problems.is_empty() => return Ok(provider),
            Ok(_) => {}
            Err(SetupError::Invalid(found)) => {
                add_problems(&mut problems, found.into_iter().map(|problem| form.place(problem)));
            }
            Err(error) => return Err(Failure::Adapter(error.into())),
        }
        Err(Failure::Settings(problems))
    }
}

/// A field that was wrong has been left out, and so would also be called missing.
fn add_problems(known: &mut Vec<FieldProblem>, found: impl IntoIterator<Item = FieldProblem>) {
    let wrong = Vec::from_iter(known.iter().filter_map(|problem| problem.field.clone()));
    known.extend(found.into_iter().filter(|problem| !problem.field.as_ref().is_some_and(|it| wrong.contains(it))));
}

enum Failure {
    Settings(Vec<FieldProblem>),
    Adapter(Error),
}

impl fmt::Debug for Upload {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Upload").field(&self.0.adapter.digest()).finish()
    }
}
