//! What the environment adds to a configuration: vendors' usual key variables, and hosts such as `OLLAMA_HOST`.

use tolmach_policy::{Auth, Secret};

use super::{Config, Environment, Preset, Problem, ProblemKind, ProviderConfig};

impl Config {
    /// The same configuration, able to serve a model name that starts with a bundled type, such as `ollama` or
    /// `openai/gpt-5`. It adds a provider of that type unless the name already means something.
    ///
    /// Use it for names that the user of this process gives, since the provider may take a key from the environment,
    /// and `local/MODEL` may read or download that model.
    #[must_use]
    pub fn implying(mut self, model: &str) -> Self {
        let name = model.split('/').next().unwrap_or_default();
        let is_taken = self.providers.contains_key(name)
            || self.routes.contains_key(model)
            || self.adapters.contains_key(name)
            || self.routing().reachable(Some(model)).is_ok();
        if !is_taken && Preset::types().any(|(known, _)| known == name) {
            self.providers.insert(name.into(), ProviderConfig::new(name));
            self.complete_provider(self.providers.len() - 1);
        }
        #[cfg(feature = "local")]
        self.imply_local_model(model);
        self
    }

    /// Adds a provider for each bundled type whose key variable is set.
    pub(super) fn imply_keyed_providers(&mut self) {
        let mut implied = Vec::new();
        for (name, _) in Preset::types() {
            let Some(Ok(preset)) = Preset::find(name, &self.source.environment) else { continue };
            // A server that may have no key is the user's own, and its variable may be there for the server's sake.
            // So may a key in parts, which is a whole cloud account's.
            if preset.key_optional || !preset.key_parts.is_empty() {
                continue;
            }
            let mut provider = ProviderConfig::new(name);
            let outcome = complete(&mut provider, &preset, &self.source.environment);
            // A key that is set but damaged is worth telling of.
            if provider.api_key.is_some() || outcome.is_err_and(|problem| problem.kind == ProblemKind::InvalidKey) {
                implied.push((preset.default_model.is_none(), name));
            }
        }
        // A request that names no model can be served only where there is a default one.
        implied.sort_by_key(|(lacks_model, _)| *lacks_model);
        self.providers.extend(implied.into_iter().map(|(_, name)| (name.into(), ProviderConfig::new(name))));
        self.complete_providers();
    }

    pub(super) fn complete_providers(&mut self) {
        (0..self.providers.len()).for_each(|position| self.complete_provider(position));
    }

    fn complete_provider(&mut self, position: usize) {
        let Some((name, provider)) = self.providers.get_index_mut(position) else { return };
        let provider_type = provider.type_or(name);
        // An adapter that takes a bundled type's name doesn't inherit its vendor's key.
        if !provider.routing.enabled || self.adapters.contains_key(provider_type) {
            return;
        }
        let outcome = match Preset::find(provider_type, &self.source.environment) {
            Some(Ok(preset)) => complete(provider, &preset, &self.source.environment),
            Some(Err(message)) => Err(Problem::new("", message)),
            None => Ok(()),
        };
        let setting = format!("providers.{name}");
        let is_reported = |key| self.source.has_problem(&format!("{setting}{key}"));
        if let Err(problem) = outcome
            && !["", ".api_key", ".api_key_file", ".base_url"].into_iter().any(is_reported)
        {
            self.source.problems.push(Problem { setting, ..problem });
        }
    }
}

/// Gives a provider those of its type's settings that depend on variables. The caller names a problem's setting.
fn complete(provider: &mut ProviderConfig, preset: &Preset, environment: &Environment) -> Result<(), Problem> {
    let problem = |kind, message: String| Problem { kind, ..Problem::new("", message) };
    provider.take_defaults_from(preset);
    provider.auth = provider.auth.take().or_else(|| preset.grant.auth.clone());
    if provider.base_url.is_none() {
        let host = preset.host_variable.as_ref().and_then(|name| Some((name, environment.get(name)?)));
        let unreadable = |name| problem(ProblemKind::Other, format!("{name} is not a host, a host and port, or a URL"));
        provider.base_url = match host {
            Some((name, host)) => Some(preset.at_host(&host).ok_or_else(|| unreadable(name))?),
            None => preset.base_url.clone(),
        };
    }

    let is_vendors_own = provider.base_url.as_ref().is_some_and(|base_url| preset.is_vendors_own(base_url));
    let has_key = provider.api_key.is_some() || provider.api_key_file.is_some();
    // The vendor's usual key is neither a token nor meant for a token server.
    if has_key || matches!(provider.auth, Some(Auth::None | Auth::Token(_) | Auth::Google | Auth::Entra)) {
        return Ok(());
    }
    // This one is no secret, so it may go anywhere.
    provider.api_key = preset.anonymous_key.as_deref().and_then(|key| Secret::new(key).ok());
    if !is_vendors_own {
        return Ok(());
    }
    match preset.key_variables.iter().find_map(|name| Some((name, environment.get(name)?))) {
        Some((name, mut key)) => {
            let parts = preset.key_parts.iter().map_while(|name| environment.get(name));
            key.extend(parts.map(|part| format!(":{part}")));
            let key =
                Secret::new(&key).map_err(|error| problem(ProblemKind::InvalidKey, format!("{name}: {error}")))?;
            provider.api_key = Some(key);
            Ok(())
        }
        None if preset.key_optional || preset.key_variables.is_empty() => Ok(()),
        None if cfg!(feature = "aws-identity") && matches!(provider.auth, Some(Auth::SigV4(_))) => Ok(()),
        None => {
            let variables = preset.key_variables.join(" or ");
            Err(problem(ProblemKind::MissingKey, format!("it needs a key: set {variables}, or give it an `api_key`")))
        }
    }
}
