//! OCI registries, with the CNCF's layout for Wasm artifacts.

mod signatures;

use std::{collections::BTreeMap, fmt, slice, str::FromStr};

use bytes::Bytes;
use docker_credential::{CredentialRetrievalError, DockerCredential};
use futures_util::TryStreamExt;
use http::HeaderValue;
use oci_client::{
    Client, Reference, annotations,
    client::{Certificate, CertificateEncoding, ClientConfig, ClientProtocol, Config, ImageLayer},
    errors::OciDistributionError,
    manifest::{OCI_IMAGE_MEDIA_TYPE, OciDescriptor, OciImageManifest},
    secrets::RegistryAuth,
};
use serde_json::{Value, json};
use tolmach::{Digest, sandbox::Description};

use crate::share::{
    Fetched, PublicKey, ShareError, SignatureError, SigningKey, artifact,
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
    /// Publishes a component, signed if there is a key, and gives the reference with its manifest's digest. `roots`
    /// are as for [`AdapterSource::fetch`](crate::share::AdapterSource::fetch).
    pub async fn push(
        &self,
        component: Bytes,
        description: &Description,
        key: Option<&SigningKey>,
        roots: &[u8],
    ) -> Result<String, ShareError> {
        let connection = self.connect(roots)?;
        let config = Config::new(artifact::config(&component).to_string(), CONFIG_TYPE.into(), None);
        let title = (annotations::ORG_OPENCONTAINERS_IMAGE_TITLE.to_owned(), "adapter.wasm".to_owned());
        let layer = ImageLayer::new(component, LAYER_TYPE.into(), Some(BTreeMap::from([title])));
        let version = (annotations::ORG_OPENCONTAINERS_IMAGE_VERSION.into(), description.version.clone());
        let manifest = OciImageManifest::build(slice::from_ref(&layer), &config, Some(BTreeMap::from([version])));
        let manifest = connection.push_blobs(manifest, layer, config).await?;

        // The tag moves last, so that it never names something that is not signed yet.
        if let Some(key) = key {
            connection.push_manifest(&manifest.digest, &manifest).await?;
            connection.sign(&manifest, key).await?;
        }
        connection.push_manifest(self.0.digest().or(self.0.tag()).unwrap_or("latest"), &manifest).await?;
        Ok(self.pinned(&manifest.digest))
    }

    pub(crate) async fn pull(&self, roots: &[u8], progress: impl Fn(u64, Option<u64>)) -> Result<Fetched, ShareError> {
        let connection = self.connect(roots)?;
        let pulled = connection.client.pull_image_manifest(&self.0, &connection.auth).await;
        let (manifest, digest) = pulled.map_err(|error| connection.failed(error))?;
        let component = match manifest.layers.as_slice() {
            [layer] if layer.media_type == LAYER_TYPE => connection.pull_blob(layer, progress).await?,
            _ => return Err(ShareError::NotWasm),
        };
        Ok(Fetched { component, reference: Some(self.pinned(&digest)) })
    }

    /// Only a reference with a digest can be verified, since a tag may have moved.
    pub(crate) async fn verify(&self, key: &PublicKey, roots: &[u8]) -> Result<(), ShareError> {
        let digest = self.0.digest().ok_or(SignatureError::Unsigned)?;
        self.connect(roots)?.verify(digest, key).await
    }

    pub(crate) fn is_same_repository(first: Option<&str>, second: Option<&str>) -> bool {
        let repository = |text: Option<&str>| {
            let Self(reference) = text?.parse().ok()?;
            Some((reference.registry().to_lowercase(), reference.repository().to_owned()))
        };
        repository(first).is_some_and(|first| Some(first) == repository(second))
    }

    fn pinned(&self, digest: &str) -> String {
        let tag = self.0.tag().map(|tag| format!(":{tag}")).unwrap_or_default();
        format!("{}/{}{tag}@{digest}", self.0.registry(), self.0.repository())
    }

    fn connect(&self, roots: &[u8]) -> Result<Connection<'_>, ShareError> {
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
        let client = Client::try_from(config).map_err(ShareError::transfer)?;
        Ok(Connection { place: self, client, auth: self.credentials()? })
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
}

/// A manifest as it is sent. Its digest is worked out here, so that a registry can't choose what gets signed.
struct Manifest {
    media_type: &'static str,
    body: Bytes,
    digest: String,
}

impl Manifest {
    fn new(media_type: &'static str, content: &Value) -> Self {
        let body = Bytes::from(content.to_string());
        Self { media_type, digest: format!("sha256:{}", Digest::of(&body)), body }
    }

    fn descriptor(&self) -> OciDescriptor {
        OciDescriptor {
            media_type: self.media_type.into(),
            digest: self.digest.clone(),
            size: self.body.len() as i64,
            ..OciDescriptor::default()
        }
    }
}

struct Connection<'a> {
    place: &'a OciRegistry,
    client: Client,
    auth: RegistryAuth,
}

impl Connection<'_> {
    /// Uploads the parts of an artifact, and gives its manifest, ready to be pushed.
    async fn push_blobs(
        &self,
        mut manifest: OciImageManifest,
        layer: ImageLayer,
        config: Config,
    ) -> Result<Manifest, ShareError> {
        self.client.store_auth_if_needed(self.place.0.resolve_registry(), &self.auth).await;
        for (digest, data) in [(layer.sha256_digest(), layer.data), (config.sha256_digest(), config.data)] {
            self.client.push_blob(&self.place.0, data, &digest).await.map_err(|error| self.failed(error))?;
        }
        manifest.media_type = Some(OCI_IMAGE_MEDIA_TYPE.into());
        Ok(Manifest::new(OCI_IMAGE_MEDIA_TYPE, &json!(manifest)))
    }

    async fn push_manifest(&self, name: &str, manifest: &Manifest) -> Result<(), ShareError> {
        let media_type = HeaderValue::from_static(manifest.media_type);
        let pushed = self.client.push_manifest_raw(&self.reference(name), manifest.body.clone(), media_type).await;
        pushed.map(drop).map_err(|error| self.failed(error))
    }

    async fn pull_blob(&self, layer: &OciDescriptor, progress: impl Fn(u64, Option<u64>)) -> Result<Bytes, ShareError> {
        // The stream ends in an error unless its bytes have this digest.
        let blob = self.client.pull_blob_stream(&self.place.0, layer.digest.as_str()).await;
        let blob = blob.map_err(|error| self.failed(error))?;
        gather(layer.size.try_into().ok(), blob.stream.map_err(ShareError::transfer), progress).await
    }

    /// A tag or a digest in the same repository, which have the same place in a URL.
    fn reference(&self, name: &str) -> Reference {
        Reference::with_tag(self.place.0.registry().into(), self.place.0.repository().into(), name.into())
    }

    fn failed(&self, error: OciDistributionError) -> ShareError {
        use OciDistributionError::{AuthenticationFailure, ServerError, UnauthorizedError};
        match error {
            UnauthorizedError { .. } | AuthenticationFailure(_) | ServerError { code: 401 | 403, .. } => {
                ShareError::Unauthorized { registry: self.place.0.registry().into() }
            }
            other => ShareError::transfer(other),
        }
    }
}
