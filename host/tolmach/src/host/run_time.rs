//! Providers and types that are added while a host runs, from users' settings and uploads.

use std::sync::Arc;

use tolmach_core::{CancellationToken, Error, ErrorCode, Provider, Registration, Result};
use tolmach_sandbox::LoadError;

use super::{
    Factory, Host, ceiling,
    sandboxed::{Component, Sandboxed},
};
use crate::{AdapterConfig, ConfigError, Problem, ProviderConfig, document::redacted};

impl Host {
    /// Makes a provider from one user's settings, taken literally: no variable and no file is read for it. They may
    /// narrow its type's grant, limits and timeouts, and any that would widen them is `invalid-config`. The provider
    /// never gets the machine's identity.
    ///
    /// Its type's adapter is loaded once for the host, so this is cheap enough to do for each request. Set
    /// [`public_only`](ProviderConfig::public_only) if the user supplies the base URL. The provider is not added to
    /// the host. For retries and fallback, put it in a [`Router`](crate::Router).
    pub async fn make_provider(&self, name: &str, settings: &ProviderConfig) -> Result<Arc<dyn Provider>> {
        refuse_files(name, settings)?;
        let factory = self.maker.factory(name, settings)?;
        if let Some(grant) = factory.grant().await {
            ceiling::check(name, settings, &grant)?;
        }
        Ok(self.maker.counting(factory.make(name, settings).await?, settings))
    }

    /// As [`make_provider`](Self::make_provider), for settings of your own: they override their type's, as in a file.
    pub async fn make_trusted_provider(&self, name: &str, settings: &ProviderConfig) -> Result<Arc<dyn Provider>> {
        refuse_files(name, settings)?;
        Ok(self.maker.make(name, settings).await?)
    }

    /// Adds a kind of provider for [`make_provider`](Self::make_provider), until the handle is dropped.
    pub fn register(&self, kind: impl Into<String>, factory: impl Factory + 'static) -> Registration {
        self.maker.kinds.register(kind, Arc::new(factory))
    }

    /// Loads an adapter and adds it as a kind of provider, under a name that no type has. Dropping the handle removes
    /// it and stops its providers, their running calls included.
    ///
    /// The host needs a [`CompileHelper`](crate::CompileHelper), or else
    /// [`allow_unbounded_compile`](crate::HostBuilder::allow_unbounded_compile).
    pub async fn register_adapter(&self, kind: &str, adapter: AdapterConfig) -> Result<Registration> {
        let taken = || {
            let message =
                format!("`{}` is already a type; choose another name, or call `replace_adapter`", redacted(kind));
            Error::new(ErrorCode::InvalidConfig, message)
        };
        if self.maker.kinds.get(kind).is_ok() {
            return Err(taken());
        }
        let (factory, token) = self.load_kind(kind, adapter).await?;
        let registration = self.maker.kinds.register_new(kind, factory).ok_or_else(taken)?;
        Ok(registration.on_unregister(move || token.cancel()))
    }

    /// As [`register_adapter`](Self::register_adapter), but it hides any type of that name, a bundled one too. It then
    /// gets the prompts of every provider that is made with that type.
    pub async fn replace_adapter(&self, kind: &str, adapter: AdapterConfig) -> Result<Registration> {
        let (factory, token) = self.load_kind(kind, adapter).await?;
        Ok(self.maker.kinds.register(kind, factory).on_unregister(move || token.cancel()))
    }

    /// The adapter's factory, and the token that stops its providers.
    async fn load_kind(&self, kind: &str, mut adapter: AdapterConfig) -> Result<(Arc<dyn Factory>, CancellationToken)> {
        if !self.maker.may_load_uploads {
            return Err(LoadError::UnboundedCompile.into());
        }
        // The default binds its providers together too.
        let limits = &mut adapter.grant.limits;
        limits.concurrency = Some(limits.slots() as u32);
        let token = CancellationToken::new();
        let component = Component::until(Some(token.clone()), kind, adapter, &self.maker.runtime);
        component.load().await?;
        Ok((Arc::new(Sandboxed::new(component, None)), token))
    }
}

fn refuse_files(name: &str, settings: &ProviderConfig) -> Result<(), ConfigError> {
    let files = [
        ("api_key_file", settings.api_key_file.is_some()),
        ("tokenizer", settings.tokenizer_file().is_some()),
        ("files", !settings.files.is_empty()),
    ];
    let Some((key, _)) = files.iter().find(|(_, is_set)| *is_set) else { return Ok(()) };
    Err(Problem::new(format!("providers.{name}.{key}"), "no file is read for a provider made at run time").into())
}
