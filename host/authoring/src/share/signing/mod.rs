//! Signatures in cosign's formats, made with a key pair. No transparency log is written or read.
//!
//! What is signed is the digest of an artifact's manifest, which in turn holds the component's.

mod encrypted;
mod keys;

use serde::Deserialize;
use serde_json::{Value, json};
use sigstore_types::{
    Bundle, DsseEnvelope, DsseSignature, KeyId, MediaType, PayloadBytes, PublicKeyIdentifier, Sha256Hash,
    SignatureBytes, SignatureContent, Statement, Subject, VerificationMaterial, VerificationMaterialContent, pae,
};

pub use self::keys::{KeyError, PublicKey, SigningKey};
use crate::share::ShareError;

const STATEMENT_TYPE: &str = "application/vnd.in-toto+json";
/// Tells a signature from an attestation, such as a scanner's report, which vouches for nothing.
pub const SIGNATURE_PREDICATE: &str = "https://sigstore.dev/cosign/sign/v1";
const SIMPLE_SIGNING_CLAIM: &str = "cosign container image signature";

/// Why a component doesn't count as signed by a key. Later variants came nearer to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say it")]
pub enum SignatureError {
    #[error("a file or a URL has no signature; add it from its registry")]
    NoRegistry,
    #[error("it is not signed")]
    Unsigned,
    #[error("it is signed, but by another key")]
    OtherKey,
    #[error("its signature was made for another artifact")]
    OtherArtifact,
}

impl SigningKey {
    /// A Sigstore bundle that signs the manifest with this digest, as cosign 3 makes it.
    pub(crate) fn bundle(&self, digest: &str) -> Result<String, ShareError> {
        let hash = Sha256Hash::from_hex(digest.trim_start_matches("sha256:")).map_err(ShareError::transfer)?;
        let statement = Statement::new(vec![Subject::new("", hash.into())], SIGNATURE_PREDICATE, json!({}));
        let payload = json!(statement).to_string().into_bytes();
        let signature = self.0.sign(&pae(STATEMENT_TYPE, &payload)).map_err(ShareError::transfer)?;
        let signature = DsseSignature::new(signature, KeyId::default());
        let envelope = DsseEnvelope::new(STATEMENT_TYPE, PayloadBytes::new(payload), signature);

        let public_key = self.0.public_key_der().map_err(ShareError::transfer)?;
        let hint = PublicKeyIdentifier::new(sigstore_crypto::sha256(public_key.as_bytes()).to_base64());
        let material = VerificationMaterial::new(VerificationMaterialContent::PublicKey(hint));
        let bundle = Bundle::new(MediaType::Bundle0_3, material, SignatureContent::DsseEnvelope(envelope));
        bundle.to_json().map_err(ShareError::transfer)
    }
}

/// The part of a bundle that a key pair needs. The rest is for logs and certificates.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Enveloped {
    dsse_envelope: DsseEnvelope,
}

impl PublicKey {
    /// Checks that a Sigstore bundle is this key's signature of the manifest with this digest.
    pub(crate) fn verify_bundle(&self, bundle: &[u8], digest: &str) -> Result<(), SignatureError> {
        let envelope = serde_json::from_slice::<Enveloped>(bundle).or(Err(SignatureError::Unsigned))?.dsse_envelope;
        let statement: Statement =
            serde_json::from_slice(envelope.payload.as_bytes()).or(Err(SignatureError::Unsigned))?;
        if envelope.payload_type != STATEMENT_TYPE || statement.predicate_type != SIGNATURE_PREDICATE {
            return Err(SignatureError::Unsigned);
        }
        self.verify(&envelope.pae(), &envelope.signature.sig)?;
        let hash = digest.strip_prefix("sha256:").and_then(|digits| Sha256Hash::from_hex(digits).ok());
        if hash.is_some_and(|hash| statement.matches_sha256(&hash)) {
            Ok(())
        } else {
            Err(SignatureError::OtherArtifact)
        }
    }

    /// The same for cosign's older format: a payload, and its signature in base64.
    pub(crate) fn verify_simple(&self, payload: &[u8], signature: &str, digest: &str) -> Result<(), SignatureError> {
        let signature = SignatureBytes::from_base64(signature).or(Err(SignatureError::Unsigned))?;
        let claims: Value = serde_json::from_slice(payload).or(Err(SignatureError::Unsigned))?;
        let claims = &claims["critical"];
        if claims["type"] != SIMPLE_SIGNING_CLAIM {
            return Err(SignatureError::Unsigned);
        }
        self.verify(payload, &signature)?;
        if claims["image"]["docker-manifest-digest"] == digest { Ok(()) } else { Err(SignatureError::OtherArtifact) }
    }
}

#[cfg(test)]
mod tests {
    use sigstore_crypto::KeyPair;

    use super::*;

    fn pair() -> (SigningKey, PublicKey) {
        let pair = KeyPair::generate_ecdsa_p256().unwrap();
        let public = pair.public_key_der().unwrap().to_pem().parse().unwrap();
        (SigningKey(pair), public)
    }

    fn digest(digit: &str) -> String {
        format!("sha256:{}", digit.repeat(64))
    }

    #[test]
    fn a_bundle_holds_for_one_key_and_one_artifact() {
        let (private, public) = pair();
        let bundle = private.bundle(&digest("a")).unwrap().into_bytes();
        assert_eq!(public.verify_bundle(&bundle, &digest("a")), Ok(()));
        assert_eq!(public.verify_bundle(&bundle, &digest("b")), Err(SignatureError::OtherArtifact));
        assert_eq!(pair().1.verify_bundle(&bundle, &digest("a")), Err(SignatureError::OtherKey));
    }

    #[test]
    fn an_attestation_is_no_signature() {
        let (private, public) = pair();
        let subject = Subject::new("", Sha256Hash::from_hex(&"a".repeat(64)).unwrap().into());
        let payload = json!(Statement::new(vec![subject], "https://scanner.example/report", json!({}))).to_string();
        let signature = private.0.sign(&pae(STATEMENT_TYPE, payload.as_bytes())).unwrap();
        let signature = DsseSignature::new(signature, KeyId::default());
        let envelope = DsseEnvelope::new(STATEMENT_TYPE, PayloadBytes::new(payload.into()), signature);
        let bundle = json!({"dsseEnvelope": envelope}).to_string();
        assert_eq!(public.verify_bundle(bundle.as_bytes(), &digest("a")), Err(SignatureError::Unsigned));
    }

    #[test]
    fn an_older_signature_holds_for_one_key_and_one_artifact() {
        let (private, public) = pair();
        let claims = json!({"type": SIMPLE_SIGNING_CLAIM, "image": {"docker-manifest-digest": digest("a")}});
        let payload = json!({"critical": claims}).to_string().into_bytes();
        let signature = private.0.sign(&payload).unwrap().to_base64();
        assert_eq!(public.verify_simple(&payload, &signature, &digest("a")), Ok(()));
        assert_eq!(public.verify_simple(&payload, &signature, &digest("b")), Err(SignatureError::OtherArtifact));
        assert_eq!(pair().1.verify_simple(&payload, &signature, &digest("a")), Err(SignatureError::OtherKey));
    }

    #[test]
    fn no_damage_makes_a_bundle_hold_for_another_artifact() {
        let (private, public) = pair();
        let bundle = private.bundle(&digest("a")).unwrap().into_bytes();
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..500 {
            let mut damaged = bundle.clone();
            damaged[random.usize(..bundle.len())] = random.alphanumeric() as u8;
            assert!(public.verify_bundle(&damaged, &format!("sha256:b{}", "a".repeat(63))).is_err());
        }
    }
}
