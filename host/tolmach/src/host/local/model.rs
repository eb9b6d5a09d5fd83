//! One model of a `local` provider.

use std::{fmt, path::PathBuf};

use tolmach_core::{Error, ErrorCode, Result};
use tolmach_local::{FetchProgress, Fit, ModelError, ModelSource, Store};
use tolmach_sandbox::Limits;

use super::Report;
use crate::ProviderConfig;

/// The name under which the adapter finds its model.
const FILE: &str = "model.gguf";
const CONTEXT: &str = "context_tokens";

/// A model that the operator has named for a provider of the type `local`. It displays as `PROVIDER/MODEL`.
#[derive(Clone)]
pub struct LocalModel {
    pub(super) provider: String,
    pub(super) name: String,
    pub(super) is_default: bool,
    pub(super) source: ModelSource,
    pub(super) store: Store,
}

impl LocalModel {
    /// Its GGUF file, downloaded and converted if it has not been. If this is dropped, the next call goes on from there.
    pub async fn get(&self, report: impl Fn(FetchProgress) + Send + Sync + 'static) -> Result<PathBuf> {
        Ok(self.fitted(None, Box::new(report)).await?.0)
    }

    async fn fitted(&self, context_tokens: Option<u64>, report: Report) -> Result<(PathBuf, Fit)> {
        let path = self.store.get(&self.source, report).await.map_err(|error| self.failed(error))?;
        Ok((path.clone(), Fit::of(path, context_tokens).await.map_err(|error| self.failed(error))?))
    }

    /// A provider's settings for this model alone: with its file, and with limits that fit it where none are set.
    pub(crate) async fn settings(&self, mut settings: ProviderConfig, report: Report) -> Result<ProviderConfig> {
        let own = settings.models.get(&self.name).and_then(|facts| facts.context_tokens);
        let wanted = own.or_else(|| settings.options.get(CONTEXT)?.as_u64());
        let (path, fit) = self.fitted(wanted, report).await?;
        settings.files = [(FILE.into(), path)].into();
        settings.options.insert(CONTEXT.into(), fit.context_tokens.into());
        settings.models.entry(self.name.clone()).or_default().context_tokens = Some(fit.context_tokens);
        let fitting = Limits { fuel: Some(fit.fuel), memory_mib: Some(fit.memory_mib), ..Limits::default() };
        settings.limits = settings.limits.or(fitting);
        Ok(settings)
    }

    /// Neither code keeps a route from trying its other targets.
    fn failed(&self, error: ModelError) -> Error {
        let code = match error {
            ModelError::Unavailable(_) | ModelError::Write(..) => ErrorCode::Unavailable,
            _ => ErrorCode::ModelNotFound,
        };
        let cause = std::error::Error::source(&error).map(|cause| format!(": {cause}")).unwrap_or_default();
        Error::new(code, format!("can't get the model {}: {error}{cause}", self.name))
    }
}

impl fmt::Display for LocalModel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.provider, self.name)
    }
}

impl fmt::Debug for LocalModel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("LocalModel").field(&self.to_string()).field(&self.source).finish()
    }
}
