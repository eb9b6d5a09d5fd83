//! The machine's identity. The `reqsign` crates read each cloud's files and speak its protocols.
//!
//! Their own chains pass over a source that fails. A broken key file would then go unreported, and calls would run as
//! the virtual machine. So the order is kept here, and a source that is set up has the last word.

#[cfg(feature = "aws-identity")]
pub mod aws;
mod context;
mod crypto;
#[cfg(feature = "entra-identity")]
pub mod entra;
#[cfg(feature = "google-identity")]
pub mod google;

use std::{
    io,
    sync::atomic::{AtomicBool, Ordering},
    time::{Duration, SystemTime},
};

use reqsign_core::{Context, ProvideCredential, ProvideCredentialDyn, time::Timestamp};
use tokio::time::timeout;
use tolmach_core::{Error, ErrorCode, Result, async_trait};
use tolmach_policy::{Cloud, Secret, Token, printable};

use self::context::{Transport, context};
use super::{
    cache::TokenSource,
    client::{TokenClient, failed_at},
};

/// For all of a chain's requests and commands.
const MAX_SEARCH_TIME: Duration = Duration::from_secs(60);

/// Where one cloud's credentials are looked for.
pub trait Chain: 'static {
    type Credential: Send + Sync + Unpin + 'static;
    const CLOUD: Cloud;
    /// What to do on a machine that has none.
    const ADVICE: &str;

    fn sources() -> Vec<Source<Self::Credential>>;

    /// What the vendor gets, and when it ends.
    fn token(credential: Self::Credential) -> Option<(String, Option<Timestamp>)>;
}

pub struct Source<C> {
    name: &'static str,
    provider: Box<dyn ProvideCredentialDyn<Credential = C>>,
    /// Only trying shows whether it is there, so its failure may mean that it is not.
    is_probe: bool,
}

impl<C: Send + Sync + Unpin + 'static> Source<C> {
    fn configured(name: &'static str, provider: impl ProvideCredential<Credential = C>) -> Self {
        Self { name, provider: Box::new(provider), is_probe: false }
    }

    fn probe(name: &'static str, provider: impl ProvideCredential<Credential = C>) -> Self {
        Self { name, provider: Box::new(provider), is_probe: true }
    }
}

struct MachineIdentity<C: Chain> {
    sources: Vec<(Source<C::Credential>, AtomicBool)>,
    client: TokenClient,
}

pub fn source<C: Chain>(client: TokenClient) -> Box<dyn TokenSource> {
    let sources = C::sources().into_iter().map(|source| (source, AtomicBool::new(false))).collect();
    Box::new(MachineIdentity::<C> { sources, client })
}

#[async_trait]
impl<C: Chain> TokenSource for MachineIdentity<C> {
    async fn fetch(&self, _: Option<&Secret>) -> Result<Token> {
        let late = |_| Err(Error::new(ErrorCode::Timeout, format!("none was found within {MAX_SEARCH_TIME:?}")));
        let found = timeout(MAX_SEARCH_TIME, self.search()).await.unwrap_or_else(late);
        found.map_err(|error| failed_at(C::CLOUD, error))
    }
}

impl<C: Chain> MachineIdentity<C> {
    async fn search(&self) -> Result<Token> {
        let mut tried = String::new();
        for (source, has_worked) in &self.sources {
            let transport = Transport::new(self.client.clone());
            let mut error = match ask(source, &context(transport.clone()), &transport).await {
                Ok(None) => continue,
                Ok(Some(credential)) => {
                    has_worked.store(true, Ordering::Relaxed);
                    return token(C::token(credential));
                }
                Err(error) => error,
            };
            error.message = format!("{}: {}", source.name, error.message);
            if !source.is_probe || has_worked.load(Ordering::Relaxed) {
                return Err(error);
            }
            tried += &format!(" ({})", error.message);
        }
        Err(Error::new(ErrorCode::Auth, format!("this machine has no credentials; {}{tried}", C::ADVICE)))
    }
}

/// A failed request is told in the transport's words. The libraries' may quote a raw body, and don't tell a server that
/// is down from one that refuses.
async fn ask<C: Send + Sync + Unpin + 'static>(
    source: &Source<C>,
    context: &Context,
    transport: &Transport,
) -> Result<Option<C>> {
    let outcome = source.provider.provide_credential_dyn(context).await;
    match (outcome, transport.last_failure()) {
        (Ok(Some(credential)), _) => Ok(Some(credential)),
        (_, Some(failure)) => Err(failure),
        (Ok(None), None) => Ok(None),
        (Err(error), None) => Err(Error::new(ErrorCode::Auth, describe(&error))),
    }
}

/// Other causes than the system's may quote a file or an answer, and so a secret.
fn describe(error: &reqsign_core::Error) -> String {
    let cause = std::error::Error::source(error).and_then(|cause| cause.downcast_ref::<io::Error>());
    printable(&cause.map_or_else(|| error.to_string(), |cause| format!("{error}: {cause}")))
}

fn token(found: Option<(String, Option<Timestamp>)>) -> Result<Token> {
    let unusable = || Error::new(ErrorCode::BadResponse, "what it gave is no token");
    let (text, end) = found.ok_or_else(unusable)?;
    let lifetime = end.map(|end| end.as_system_time().duration_since(SystemTime::now()).unwrap_or_default());
    Ok(Token { secret: Secret::new(&text).map_err(|_| unusable())?, lifetime })
}
