//! OCI registries, with the CNCF's layout for Wasm artifacts.

use std::{collections::BTreeMap, fmt, str::FromStr};

use bytes::Bytes;
use docker_credential::{CredentialRetrievalError, DockerCredential};
use futures_util::TryStreamExt;
use oci_client::{
    Client, Reference, annotations,
    client::{Certificate, CertificateEncoding, ClientConfig, ClientProtocol, Config, ImageLayer},
    errors::OciDistributionError,
    manifest::{OCI_IMAGE_MEDIA_TYPE, OciImageManifest},
    secrets::RegistryAuth,
};
use tolmach::sandbox::Description;

use crate::share::{
    Fetched, ShareError, artifact,
    source::{TIMEOUT, USER_AGENT, gather, is_loopback},
};

const CONFIG_TYPE: &str = "application/vnd.wasm.config.v0+json";
const LAYER_TYPE: &str = "application/wasm";
/// The name under which `docker login` keeps Docker Hub's credentials.
const DOCKER_HUB: &str = "https://index.docker.io/v1/";

/// A place in a registry, such as `registry.example/team/acme:1.0`.
///
/// It is reached over HTTPS with Docker's credentials, or over plain HTTP if it is on this machine.
#[derive(Clone, Debug)]
pub struct OciRegistry(Reference);

impl FromStr for OciRegistry {
    type Err = ShareError;

    fn from_str(text: &str) -> Result<Self, ShareError> {
        let text = text.trim_start_matches("oci://");
        // With Docker's default, a misspelt path would be fetched from whoever owns that name there.
        let has_host = text.split_once('/').is_some_and(|(host, _)| host.contains(['.', ':']) || host == "localhost");
        if !has_host {
            return Err(ShareError::InvalidSource(
                "a reference must start with a registry, as in registry.example/acme:1.0".into(),
            ));
        }
        text.parse()
            .map(Self)
            .map_err(|error| ShareError::InvalidSource(format!("the reference is not valid: {error}")))
    }
}

impl fmt::Display for OciRegistry {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl OciRegistry {
    /// Publishes a component, and gives the reference with its manifest's digest. `roots` are as for
    /// [`AdapterSource::fetch`](crate::share::AdapterSource::fetch).
    pub async fn push(&self, component: Bytes, description: &Description, roots: &[u8]) -> Result<String, ShareError> {
        let (client, auth) = self.connect(roots)?;
        let config = Config::new(artifact::config(&component).to_string(), CONFIG_TYPE.into(), None);
        let title = (annotations::ORG_OPENCONTAINERS_IMAGE_TITLE.to_owned(), "adapter.wasm".to_owned());
        let layers = [ImageLayer::new(component, LAYER_TYPE.into(), Some(BTreeMap::from([title])))];
        let version = (annotations::ORG_OPENCONTAINERS_IMAGE_VERSION.into(), description.version.clone());
        let mut manifest = OciImageManifest::build(&layers, &config, Some(BTreeMap::from([version])));
        manifest.media_type = Some(OCI_IMAGE_MEDIA_TYPE.into());

        client.push(&self.0, &layers, config, &auth, Some(manifest)).await.map_err(|error| self.failed(error))?;
        let digest = client.fetch_manifest_digest(&self.0, &auth).await.map_err(|error| self.failed(error))?;
        Ok(self.pinned(&digest))
    }

    pub(crate) async fn pull(&self, roots: &[u8], progress: impl Fn(u64, Option<u64>)) -> Result<Fetched, ShareError> {
        let (client, auth) = self.connect(roots)?;
        let (manifest, digest) =
            client.pull_image_manifest(&self.0, &auth).await.map_err(|error| self.failed(error))?;
        let layer = match manifest.layers.as_slice() {
            [layer] if layer.media_type == LAYER_TYPE => layer,
            _ => return Err(ShareError::NotWasm),
        };
        // The stream ends in an error unless its bytes have the layer's digest.
        let blob = client.pull_blob_stream(&self.0, layer).await.map_err(|error| self.failed(error))?;
        let component = gather(layer.size.try_into().ok(), blob.stream.map_err(ShareError::transfer), progress).await?;
        Ok(Fetched { component, reference: Some(self.pinned(&digest)) })
    }

    pub(crate) fn repository(&self) -> (&str, &str) {
        (self.0.registry(), self.0.repository())
    }

    fn pinned(&self, digest: &str) -> String {
        let tag = self.0.tag().map(|tag| format!(":{tag}")).unwrap_or_default();
        format!("{}/{}{tag}@{digest}", self.0.registry(), self.0.repository())
    }

    fn connect(&self, roots: &[u8]) -> Result<(Client, RegistryAuth), ShareError> {
        let host = self.0.resolve_registry();
        let config = ClientConfig {
            protocol: ClientProtocol::HttpsExcept(Vec::from_iter(is_loopback(host).then(|| host.into()))),
            // Some registries refuse chunks of the client's size, and an adapter is small.
            use_monolithic_push: true,
            connect_timeout: Some(TIMEOUT),
            read_timeout: Some(10 * TIMEOUT),
            extra_root_certificates: vec![Certificate { encoding: CertificateEncoding::Pem, data: roots.into() }],
            user_agent: USER_AGENT,
            ..ClientConfig::default()
        };
        Ok((Client::try_from(config).map_err(ShareError::transfer)?, self.credentials()?))
    }

    fn credentials(&self) -> Result<RegistryAuth, ShareError> {
        use CredentialRetrievalError::{ConfigNotFound, ConfigReadError, HelperFailure, NoCredentialConfigured};
        let registry = self.0.registry();
        let unusable = |source| Err(ShareError::Credentials { registry: registry.into(), source });
        match docker_credential::get_credential(if registry == "docker.io" { DOCKER_HUB } else { registry }) {
            Ok(DockerCredential::UsernamePassword(name, password)) => Ok(RegistryAuth::Basic(name, password)),
            Ok(DockerCredential::IdentityToken(_)) => {
                unusable("it is an identity token; log in with a password".into())
            }
            // A helper also fails when it has nothing for the registry, and a missing file can't be read.
            Err(ConfigNotFound | ConfigReadError | NoCredentialConfigured | HelperFailure { .. }) => {
                Ok(RegistryAuth::Anonymous)
            }
            Err(error) => unusable(error.into()),
        }
    }

    fn failed(&self, error: OciDistributionError) -> ShareError {
        use OciDistributionError::{AuthenticationFailure, ServerError, UnauthorizedError};
        match error {
            UnauthorizedError { .. } | AuthenticationFailure(_) | ServerError { code: 401 | 403, .. } => {
                ShareError::Unauthorized { registry: self.0.registry().into() }
            }
            other => ShareError::transfer(other),
        }
    }
}
