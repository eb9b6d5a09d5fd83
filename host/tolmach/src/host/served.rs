//! A host behind the HTTP server.

use tolmach_server::{Backend, Breaker};

use crate::Host;

impl From<Host> for Backend {
    fn from(host: Host) -> Self {
        let router = host.router().clone();
        Self::new(host).breakers(move || {
            let providers = router.status().into_iter();
            providers.map(|status| Breaker { provider: status.name, state: status.breaker.as_str() }).collect()
        })
    }
}
