//! Short-lived tokens, which take the place of a provider's key.
//!
//! The `cache` has them from an `exchange` of the key, or from the `machine`'s identity. Both ask through a `client`
//! of their own, so nothing of that is captured or shown to an adapter.

mod cache;
mod client;
mod exchange;
#[cfg(any(feature = "aws-identity", feature = "entra-identity", feature = "google-identity"))]
mod machine;

use std::sync::Arc;

use http::{Response, StatusCode};
use tolmach_policy::{Auth, Cloud, Origin};

pub(crate) use self::cache::Tokens;
use self::{cache::TokenSource, client::TokenClient, exchange::Exchange};
use super::Network;
use crate::ProviderSettings;

/// How AWS, which answers 403, says that a credential has ended.
const AWS_REFUSALS: [&str; 2] = ["ExpiredToken", "UnrecognizedClient"];

impl Tokens {
    /// A provider's tokens, if its vendor takes them, or what is wrong with its `auth`. Nothing is fetched yet.
    pub fn of(settings: &ProviderSettings, network: &Network) -> Result<Option<Arc<Self>>, String> {
        let client = TokenClient { network: network.clone(), waits: settings.timeouts.waits() };
        let source: Box<dyn TokenSource> = match (&settings.grant.auth, settings.grant.auth.cloud()) {
            (Auth::Token(exchange), _) => {
                let public_only = settings.grant.must_be_public(exchange.origin());
                Box::new(Exchange { exchange: exchange.clone(), public_only, client })
            }
            (_, Some(cloud)) if settings.key.is_none() => match machine_identity(cloud, settings, client) {
                Ok(source) => source,
                // Its requests go unsigned, as a gateway that signs them itself needs.
                Err(_) if cloud == Cloud::Aws => return Ok(None),
                Err(problem) => return Err(problem),
            },
            _ => return Ok(None),
        };
        Ok(Some(Self::new(source)))
    }
}

fn machine_identity(
    cloud: Cloud,
    settings: &ProviderSettings,
    client: TokenClient,
) -> Result<Box<dyn TokenSource>, String> {
    if !settings.may_use_identity {
        return Err("the machine's identity is only for a provider that the operator configures, with `auth` in its \
                    own entry; otherwise give a token as the `api_key`"
            .into());
    }
    let is_named = |origin: &Origin| settings.identity_origins.iter().any(|url| url.origin() == origin);
    if let Some(origin) = settings.grant.keyed_origins().find(|origin| !cloud.owns(origin) && !is_named(origin)) {
        return Err(format!(
            "{origin} is not {cloud}'s own service, so it doesn't get the machine's identity; if you trust it with \
             that, add it to the provider's `identity_origins`"
        ));
    }
    match cloud {
        #[cfg(feature = "aws-identity")]
        Cloud::Aws => Ok(machine::source::<machine::aws::Aws>(client)),
        #[cfg(feature = "entra-identity")]
        Cloud::Entra => Ok(machine::source::<machine::entra::Entra>(client)),
        #[cfg(feature = "google-identity")]
        Cloud::Google => Ok(machine::source::<machine::google::Google>(client)),
        #[allow(unreachable_patterns, reason = "it depends on the features")]
        _ => {
            drop(client);
            let feature = cloud.to_string().to_lowercase();
            Err(format!("it needs an `api_key`, or the Cargo feature `{feature}-identity`, which this build lacks"))
        }
    }
}

/// Whether the vendor says that it doesn't take the token.
pub(super) fn is_refused<B>(response: &Response<B>) -> bool {
    let aws_error = || response.headers().get("x-amzn-errortype")?.to_str().ok();
    match response.status() {
        StatusCode::UNAUTHORIZED => true,
        StatusCode::FORBIDDEN => aws_error().is_some_and(|kind| AWS_REFUSALS.iter().any(|name| kind.starts_with(name))),
        _ => false,
    }
}
