//! From a provider's settings to the provider.

use std::sync::Arc;

use tolmach_core::{Provider, Registry, Result, async_trait};

use super::sandboxed::Runtime;
use crate::{
    AdapterGrant, ConfigError, Problem, ProblemKind, ProviderConfig,
    config::Source,
    document::{nearest, redacted},
    uploads::UploadPolicy,
};

/// Makes the providers of one `type`. Every adapter has one, and so can native code.
///
/// A closure from a name and settings to a `Result` of a provider is a factory.
#[async_trait]
pub trait Factory: Send + Sync {
    /// A provider with this name and these settings, or what is wrong with them. Name a problem's setting in full, as
    /// in `providers.NAME.options.region`, and it gets its line.
    async fn make(&self, name: &str, settings: &ProviderConfig) -> Result<Arc<dyn Provider>, ConfigError>;

    /// The same for the operator's own settings, which may use the machine's identity. By default it is `make`.
    async fn make_trusted(&self, name: &str, settings: &ProviderConfig) -> Result<Arc<dyn Provider>, ConfigError> {
        self.make(name, settings).await
    }

    /// What the operator allows this type, which a user's settings can't widen. Native code has no grant.
    async fn grant(&self) -> Option<AdapterGrant> {
        None
    }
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

pub(crate) struct Maker {
    pub kinds: Registry<dyn Factory>,
    pub runtime: Runtime,
    pub source: Source,
    /// What is wrong with providers' keys in a lazy host. Each fails only the calls that reach its provider.
    pub key_problems: Vec<Problem>,
    pub may_load_uploads: bool,
    pub uploads: UploadPolicy,
    #[cfg(feature = "local")]
    pub(super) local: Arc<super::local::LocalModels>,
    #[cfg(feature = "tokenizer")]
    pub tokenizers: crate::Tokenizers,
}

impl Maker {
    /// Finds a provider's factory, and checks what needs no adapter.
    pub fn factory(&self, name: &str, settings: &ProviderConfig) -> Result<Arc<dyn Factory>, ConfigError> {
        let problem = |key: &str, message: String| Problem::new(format!("providers.{name}.{key}"), message);
        let mut problems = Vec::new();
        if settings.api_key.is_some() && settings.api_key_file.is_some() {
            problems.push(problem("api_key_file", "give either this or `api_key`, not both".into()));
        }
        if let Some(path) = &settings.api_key_file
            && let Err(error) = path.metadata()
        {
            // The name may be a key that was put in the wrong place.
            let path = path.with_file_name(redacted(&path.file_name().unwrap_or_default().to_string_lossy()));
            problems.push(problem("api_key_file", format!("{}: {error}", path.display())));
        }
        if let Some(message) = settings.tokenizer.as_deref().and_then(|tokenizer| self.tokenizer_problem(tokenizer)) {
            problems.push(problem("tokenizer", message));
        }

        let provider_type = settings.type_or(name);
        match self.kinds.get(provider_type) {
            Ok(factory) if problems.is_empty() => return Ok(factory),
            Ok(_) => {}
            Err(_) => {
                let hint = nearest(provider_type, &self.kinds.kinds());
                let message = match settings.provider_type {
                    Some(_) => format!("no adapter or preset is called `{}`; {hint}", redacted(provider_type)),
                    None => format!("it is missing, and the provider's name is not a type; {hint}"),
                };
                problems.push(Problem { kind: ProblemKind::UnknownType, ..problem("type", message) });
            }
        }
        Err(ConfigError::new(None, problems))
    }

    /// Makes a provider from the operator's own settings.
    pub async fn make(&self, name: &str, settings: &ProviderConfig) -> Result<Arc<dyn Provider>, ConfigError> {
        Ok(self.counting(self.factory(name, settings)?.make_trusted(name, settings).await?, settings))
    }

    /// Adds token counts to a provider whose vendor gives none.
    #[cfg(feature = "tokenizer")]
    pub fn counting(&self, provider: Arc<dyn Provider>, settings: &ProviderConfig) -> Arc<dyn Provider> {
        let memory = &self.runtime.sandbox.options.memory;
        super::counting::Counting::around(provider, &self.tokenizers, settings.tokenizer.as_deref(), memory)
    }

    #[cfg(not(feature = "tokenizer"))]
    pub fn counting(&self, provider: Arc<dyn Provider>, _: &ProviderConfig) -> Arc<dyn Provider> {
        provider
    }

    #[cfg(feature = "tokenizer")]
    fn tokenizer_problem(&self, name: &str) -> Option<String> {
        match self.tokenizers.get(name) {
            Some(_) if name.ends_with(".json") => std::fs::metadata(name).err().map(|error| format!("{name}: {error}")),
            Some(_) => None,
            None => Some(format!("it is no .json file and no tokenizer; {}", nearest(name, &self.tokenizers.names()))),
        }
    }

    #[cfg(not(feature = "tokenizer"))]
    fn tokenizer_problem(&self, _name: &str) -> Option<String> {
        Some("tolmach was built without its `tokenizer` feature".into())
    }
}
