//! AWS's default chain.

use reqsign_aws_core::{
    AssumeRoleWithWebIdentityCredentialProvider, Credential, DefaultCredentialProvider, ECSCredentialProvider,
    IMDSv2CredentialProvider, ProcessCredentialProvider, SharedConfig,
};
use reqsign_core::{Context, Error, ErrorKind, ProvideCredential, Result, time::Timestamp};
use tolmach_policy::Cloud;

use super::{Chain, Source};

pub struct Aws;

impl Chain for Aws {
    type Credential = Credential;
    const CLOUD: Cloud = Cloud::Aws;
    const ADVICE: &str = "run `aws configure`, set AWS_PROFILE, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";

    fn sources() -> Vec<Source<Credential>> {
        vec![
            Source::configured("the profile", Profile),
            Source::configured("web identity", AssumeRoleWithWebIdentityCredentialProvider::default()),
            Source::configured("`credential_process`", ProcessCredentialProvider::default()),
            Source::configured("AWS_PROFILE", UnusedProfile),
            Source::configured("the container's role", ECSCredentialProvider::default()),
            Source::probe("the instance's role", IMDSv2CredentialProvider::default()),
        ]
    }

    /// It has the form of a key for SigV4.
    fn token(credential: Credential) -> Option<(String, Option<Timestamp>)> {
        let Credential { access_key_id, secret_access_key, session_token, expires_in } = credential;
        Some(([access_key_id, secret_access_key, session_token.unwrap_or_default()].join(":"), expires_in))
    }
}

/// Variables, and a profile's keys, SSO session or role.
#[derive(Debug)]
struct Profile;

impl ProvideCredential for Profile {
    type Credential = Credential;

    async fn provide_credential(&self, context: &Context) -> Result<Option<Credential>> {
        let alone = DefaultCredentialProvider::builder().no_web_identity().no_process().no_ecs().no_imds().build();
        match alone.provide_credential(context).await {
            // A role may be assumed from one of those. The whole chain resolves it, or fails, before it falls back.
            Err(error) if error.kind() == ErrorKind::ConfigInvalid => {
                DefaultCredentialProvider::new().provide_credential(context).await
            }
            outcome => outcome,
        }
    }
}

/// Stops the search at a profile that is misspelt or can't be read, which would otherwise lead to the machine's role.
#[derive(Debug)]
struct UnusedProfile;

impl ProvideCredential for UnusedProfile {
    type Credential = Credential;

    async fn provide_credential(&self, context: &Context) -> Result<Option<Credential>> {
        let profile = SharedConfig::new().load(context).await?;
        // One that only names a region is meant to use that role.
        if ["", "default"].contains(&profile.name()) || profile.get("region").is_some() {
            return Ok(None);
        }
        Err(Error::config_invalid(format!("there is no profile `{}` with credentials", profile.name())))
    }
}
