//! The `server` section of the configuration.

use std::{num::NonZeroU32, ops::Not, time::Duration};

use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use crate::{
    ClientKey, Origin,
    platform::{Location, TlsFiles},
};

/// Who may use a [`Server`](crate::Server), and its limits. In a file, times are in seconds.
#[derive(Clone, Debug, SmartDefault, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ServerConfig {
    /// The keys that clients may present. With none, only programs on this machine are served.
    pub keys: Vec<ClientKey>,
    /// Where usage, rates and budgets are kept. It is for whoever starts the server to open, and to give to
    /// [`Server::with_store`](crate::Server::with_store).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub store: Option<Location>,
    /// Serves every request that has no key, whatever its `Host` and `Origin`. It is for a server that is mounted
    /// behind checks of your own, and can't be set in a file: serialised with this set, a configuration is refused
    /// when it is read back.
    #[serde(skip_deserializing, skip_serializing_if = "Not::not")]
    pub checked_upstream: bool,
    /// Serves requests that have no key whatever their `Host`, but still no web page that is not listed. Like
    /// `checked_upstream`, it can't be set in a file.
    #[serde(skip_deserializing, skip_serializing_if = "Not::not")]
    pub serves_any_host: bool,
    /// The largest request body. 64 by default, which fits a 20 MB image or an hour of MP3.
    #[default(NonZeroU32::new(64).expect("above 0"))]
    pub max_body_mib: NonZeroU32,
    /// The most requests at once, streams included; more get a 503. 8,192 by default. Of several keys, none can take
    /// the last sixteenth.
    #[default(NonZeroU32::new(8192).expect("above 0"))]
    pub max_requests: NonZeroU32,
    /// The most connections with a request under way; more get a 503. When 512 more than this are open, those that have
    /// been idle longest are closed. 16,384 by default, which leaves room for idle ones.
    #[default(NonZeroU32::new(16_384).expect("above 0"))]
    pub max_connections: NonZeroU32,
    /// How long a connection may take to send a request's head, and so how long it may idle. 30 s by default.
    #[serde(with = "seconds")]
    #[default(Duration::from_secs(30))]
    pub header_timeout: Duration,
    /// How long a request's body may take to arrive. 120 s by default.
    #[serde(with = "seconds")]
    #[default(Duration::from_secs(120))]
    pub body_timeout: Duration,
    /// How long a stream may be silent before it gets a ping. It is also how long the head of a stream is held back so
    /// that an error can be an HTTP error. 15 s by default: load balancers cut at 30 s or more.
    #[serde(with = "seconds")]
    #[default(Duration::from_secs(15))]
    pub ping_interval: Duration,
    /// How long open requests get to finish at shutdown. 600 s by default, the official SDKs' own timeout.
    #[serde(with = "seconds")]
    #[default(Duration::from_secs(600))]
    pub shutdown_timeout: Duration,
    /// With these files, a [`Listener`](crate::Listener) speaks only TLS, and offers HTTP/2. A reload reads them again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tls: Option<TlsFiles>,
    /// The web pages that may call the server from a browser. None by default.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cors_origins: Vec<Origin>,
}

impl ServerConfig {
    /// Each setting that can't be kept in WebAssembly, where there is no store and no port, and why.
    pub fn edge_problems(&self) -> Vec<String> {
        let mut problems = Vec::new();
        for key in &self.keys {
            let limits = [("rate", !key.rate.is_unlimited()), ("budget", key.budget.is_some())];
            for (limit, _) in limits.into_iter().filter(|(_, is_set)| *is_set) {
                let name = key.name.escape_debug();
                problems.push(format!("the `{limit}` of the key `{name}` needs counts that all instances share"));
            }
        }
        problems.extend(self.store.as_ref().map(|_| "`server.store` can't be reached".into()));
        problems.extend(self.tls.as_ref().map(|_| "`server.tls` is the runtime's to set".into()));
        problems
    }
}

mod seconds {
    use std::time::Duration;

    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(time: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(time.as_secs_f64())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
        match f64::deserialize(deserializer)? {
            seconds @ 0.001..=86_400.0 => Ok(Duration::from_secs_f64(seconds)),
            _ => Err(D::Error::custom("must be from 0.001 to 86400 seconds")),
        }
    }
}
