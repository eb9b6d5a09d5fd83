//! What makes the providers of one `type`.

use std::sync::Arc;

use tolmach_core::{Provider, Result, async_trait};

use crate::{ConfigError, Problem, ProviderConfig};

/// Makes the providers of one `type`. Every adapter has one, and so can native code.
///
/// A closure from a name and settings to a `Result` of a provider is a factory.
#[async_trait]
pub trait Factory: Send + Sync {
    /// A provider with this name and these settings, or what is wrong with them. Name a problem's setting in full, as
    /// in `providers.NAME.options.region`, and it gets its line.
    async fn make(&self, name: &str, settings: &ProviderConfig) -> Result<Arc<dyn Provider>, ConfigError>;
}

#[async_trait]
impl<F, P> Factory for F
where
    F: Fn(&str, &ProviderConfig) -> Result<P> + Send + Sync,
    P: Provider + 'static,
{
    async fn make(&self, name: &str, settings: &ProviderConfig) -> Result<Arc<dyn Provider>, ConfigError> {
        let provider =
            self(name, settings).map_err(|error| Problem::new(format!("providers.{name}"), &error.message))?;
        Ok(Arc::new(provider))
    }
}
