//! Google's application default credentials.

use reqsign_core::{Context, ProvideCredential, Result, time::Timestamp};
use reqsign_google::{
    Credential, EnvCredentialProvider, ServiceAccountTokenCredentialProvider, VmMetadataCredentialProvider,
    WellKnownCredentialProvider,
};
use tolmach_policy::Cloud;

use super::{Chain, Source};

const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";

pub struct Google;

impl Chain for Google {
    type Credential = Credential;
    const CLOUD: Cloud = Cloud::Google;
    const ADVICE: &str = "run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS";

    fn sources() -> Vec<Source<Credential>> {
        vec![
            Source::configured("GOOGLE_APPLICATION_CREDENTIALS", File(EnvCredentialProvider::new().with_scope(SCOPE))),
            Source::configured("gcloud's default login", File(WellKnownCredentialProvider::new().with_scope(SCOPE))),
            Source::probe("the metadata server", VmMetadataCredentialProvider::new().with_scope(SCOPE)),
        ]
    }

    fn token(credential: Credential) -> Option<(String, Option<Timestamp>)> {
        credential.token().map(|token| (token.access_token().into(), token.expires_at()))
    }
}

/// A file gives a token, or else a service account's key, with which one is fetched.
#[derive(Debug)]
struct File<P>(P);

impl<P: ProvideCredential<Credential = Credential>> ProvideCredential for File<P> {
    type Credential = Credential;

    async fn provide_credential(&self, context: &Context) -> Result<Option<Credential>> {
        let found = self.0.provide_credential(context).await?;
        let Some(account) = found.as_ref().and_then(Credential::service_account) else { return Ok(found) };
        let mut provider = ServiceAccountTokenCredentialProvider::new(account.clone()).with_scope(SCOPE);
        if let Some(url) = account.token_uri() {
            provider = provider.with_token_uri(url)?;
        }
        provider.provide_credential(context).await
    }
}
