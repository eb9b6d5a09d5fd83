//! Where a registry keeps an artifact's signatures.
//!
//! A bundle is an artifact of its own, which names the signed one as its subject. A registry lists such referrers
//! itself, or else its clients keep the list under the tag `sha256-DIGEST`. Older signatures are under `sha256-DIGEST.sig`.

use oci_client::{
    client::{Config, ImageLayer},
    errors::{OciDistributionError, OciErrorCode},
    manifest::{
        ImageIndexEntry, OCI_IMAGE_INDEX_MEDIA_TYPE, OCI_IMAGE_MEDIA_TYPE, OciDescriptor, OciImageManifest, OciManifest,
    },
};
use serde_json::json;
use tolmach::Digest;

use super::{Connection, Manifest};
use crate::share::{PublicKey, ShareError, SignatureError, SigningKey, signing::SIGNATURE_PREDICATE};

const BUNDLE_TYPE: &str = "application/vnd.dev.sigstore.bundle.v0.3+json";
const EMPTY_TYPE: &str = "application/vnd.oci.empty.v1+json";
const SIMPLE_SIGNING_TYPE: &str = "application/vnd.dev.cosign.simplesigning.v1+json";
const SIGNATURE_ANNOTATION: &str = "dev.cosignproject.cosign/signature";

const MAX_SIGNATURES: usize = 100;
const MAX_SIGNATURE_BYTES: i64 = 1 << 20;

impl Connection<'_> {
    pub(super) async fn sign(&self, subject: &Manifest, key: &SigningKey) -> Result<(), ShareError> {
        let layer = ImageLayer::new(key.bundle(&subject.digest)?, BUNDLE_TYPE.into(), None);
        let config = Config::new("{}", EMPTY_TYPE.into(), None);
        let annotations = [
            ("dev.sigstore.bundle.content", "dsse-envelope"),
            ("dev.sigstore.bundle.predicateType", SIGNATURE_PREDICATE),
        ];
        let annotations = annotations.map(|(name, value)| (name.into(), value.into())).into();
        let manifest = OciImageManifest {
            artifact_type: Some(BUNDLE_TYPE.into()),
            subject: Some(subject.descriptor()),
            ..OciImageManifest::build(std::slice::from_ref(&layer), &config, Some(annotations))
        };
        let signature = self.push_blobs(manifest, layer, config).await?;
        self.push_manifest(&signature.digest, &signature).await?;

        let listed = self.referrers(&subject.digest).await?;
        if listed.iter().any(|entry| entry.digest == signature.digest) {
            return Ok(());
        }
        let entry = OciDescriptor { artifact_type: Some(BUNDLE_TYPE.into()), ..signature.descriptor() };
        let entries = Vec::from_iter(listed.iter().map(|entry| json!(entry)).chain([json!(entry)]));
        let index = json!({"schemaVersion": 2, "mediaType": OCI_IMAGE_INDEX_MEDIA_TYPE, "manifests": entries});
        self.push_manifest(&referrers_tag(&subject.digest), &Manifest::new(OCI_IMAGE_INDEX_MEDIA_TYPE, &index)).await
    }

    /// Succeeds if any signature holds. Otherwise it tells of the one that came nearest.
    pub(super) async fn verify(&self, digest: &str, key: &PublicKey) -> Result<(), ShareError> {
        let mut nearest = SignatureError::Unsigned;
        for layer in self.signature_layers(digest).await? {
            let content = self.pull_blob(&layer, |_, _| {}).await?;
            let outcome = match layer.annotations.as_ref().and_then(|all| all.get(SIGNATURE_ANNOTATION)) {
                Some(signature) => key.verify_simple(&content, signature, digest),
                None => key.verify_bundle(&content, digest),
            };
            match outcome {
                Ok(()) => return Ok(()),
                Err(error) => nearest = nearest.max(error),
            }
        }
        Err(nearest.into())
    }

    async fn signature_layers(&self, digest: &str) -> Result<Vec<OciDescriptor>, ShareError> {
        // In the list under the tag, cosign gives a bundle the type of its empty configuration.
        let may_be_bundle = |entry: &ImageIndexEntry| {
            let artifact_type = entry.artifact_type.as_deref();
            entry.media_type == OCI_IMAGE_MEDIA_TYPE && matches!(artifact_type, None | Some(BUNDLE_TYPE | EMPTY_TYPE))
        };
        let bundles = self.referrers(digest).await?.into_iter().filter(may_be_bundle);
        // What the registry lists goes into a URL, so it must be a digest and no more.
        let bundles = bundles.filter_map(|entry| Some(format!("sha256:{}", entry.digest.parse::<Digest>().ok()?)));
        let is_signature = |layer: &OciDescriptor| {
            matches!(layer.media_type.as_str(), BUNDLE_TYPE | SIMPLE_SIGNING_TYPE) && layer.size <= MAX_SIGNATURE_BYTES
        };
        let mut layers = Vec::new();
        for name in bundles.take(MAX_SIGNATURES).chain([format!("{}.sig", referrers_tag(digest))]) {
            if let Some(OciManifest::Image(manifest)) = self.find_manifest(&name).await? {
                let room = MAX_SIGNATURES - layers.len();
                layers.extend(manifest.layers.into_iter().filter(is_signature).take(room));
            }
        }
        Ok(layers)
    }

    async fn referrers(&self, digest: &str) -> Result<Vec<ImageIndexEntry>, ShareError> {
        use OciDistributionError::{RegistryError, ServerError};
        self.client.store_auth_if_needed(self.place.0.resolve_registry(), &self.auth).await;
        match self.client.pull_referrers(&self.place.0.clone_with_digest(digest.into()), None).await {
            Ok(index) => Ok(index.manifests),
            // The client turns to the tag after a 404, but some registries refuse an unknown path in other ways.
            Err(RegistryError { .. } | ServerError { code: 400..500, .. }) => {
                match self.find_manifest(&referrers_tag(digest)).await? {
                    Some(OciManifest::ImageIndex(index)) => Ok(index.manifests),
                    _ => Ok(Vec::new()),
                }
            }
            Err(error) => Err(self.failed(error)),
        }
    }

    async fn find_manifest(&self, name: &str) -> Result<Option<OciManifest>, ShareError> {
        use OciDistributionError::{RegistryError, ServerError};
        let is_absence = |code: &OciErrorCode| matches!(code, OciErrorCode::ManifestUnknown | OciErrorCode::NotFound);
        match self.client.pull_manifest(&self.reference(name), &self.auth).await {
            Ok((manifest, _)) => Ok(Some(manifest)),
            Err(ServerError { code: 404, .. }) => Ok(None),
            Err(RegistryError { envelope, .. }) if envelope.errors.iter().any(|it| is_absence(&it.code)) => Ok(None),
            Err(error) => Err(self.failed(error)),
        }
    }
}

fn referrers_tag(digest: &str) -> String {
    digest.replace(':', "-")
}
