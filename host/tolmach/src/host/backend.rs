//! A host as the server sees it.

use std::collections::HashMap;

use tolmach_core::Provider;
use tolmach_server::{Backend, Breaker, ConfiguredProvider};

use super::Host;

impl From<Host> for Backend {
    fn from(host: Host) -> Self {
        let router = host.router().clone();
        let memory = host.memory().clone();
        let providers = configured_providers(&host);
        let backend = Self::new(host).memory(memory).providers(providers);
        #[cfg(feature = "tokenizer")]
        let backend = backend.token_decoder(crate::tokenizer::decode);
        backend.breakers(move || {
            let providers = router.status().into_iter();
            providers.map(|status| Breaker { provider: status.name, state: status.breaker.as_str() }).collect()
        })
    }
}

fn configured_providers(host: &Host) -> HashMap<String, ConfiguredProvider> {
    let mut providers = HashMap::new();
    for (name, slot) in host.providers.iter() {
        let Ok(profile) = slot.profile(None) else { continue };
        let models = profile.models.keys().chain(&profile.default_model).cloned().collect();
        providers.insert(name.clone(), ConfiguredProvider { provider_type: profile.provider_type.clone(), models });
    }
    for (name, model) in host.router.targets().filter_map(|target| target.split_once('/')) {
        if let Some(provider) = providers.get_mut(name) {
            provider.models.insert(model.into());
        }
    }
    providers
}
