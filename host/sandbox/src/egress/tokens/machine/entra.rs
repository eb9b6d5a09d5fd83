//! Microsoft Entra ID, in the order of Microsoft's own default credential.

use reqsign_azure_storage::{
    AzureCliCredentialProvider, ClientCertificateCredentialProvider, ClientSecretCredentialProvider, Credential,
    ImdsCredentialProvider, WorkloadIdentityCredentialProvider,
};
use reqsign_core::time::Timestamp;
use tolmach_policy::Cloud;

use super::{Chain, Source};

const RESOURCE: &str = "https://cognitiveservices.azure.com";

pub struct Entra;

impl Chain for Entra {
    type Credential = Credential;
    const CLOUD: Cloud = Cloud::Entra;
    const ADVICE: &str = "run `az login`, or set AZURE_TENANT_ID, AZURE_CLIENT_ID and AZURE_CLIENT_SECRET";

    fn sources() -> Vec<Source<Credential>> {
        let scope = &format!("{RESOURCE}/.default");
        vec![
            Source::configured("AZURE_CLIENT_SECRET", ClientSecretCredentialProvider::new().with_scope(scope)),
            Source::configured("the client certificate", ClientCertificateCredentialProvider::new().with_scope(scope)),
            Source::configured("workload identity", WorkloadIdentityCredentialProvider::new().with_scope(scope)),
            Source::probe("managed identity", ImdsCredentialProvider::new().with_resource(RESOURCE)),
            Source::probe("the Azure CLI", AzureCliCredentialProvider::new().with_scope(scope)),
        ]
    }

    fn token(credential: Credential) -> Option<(String, Option<Timestamp>)> {
        match credential {
            Credential::BearerToken { token, expires_in } => Some((token, expires_in)),
            _ => None,
        }
    }
}
