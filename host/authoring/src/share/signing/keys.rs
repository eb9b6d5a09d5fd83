//! The two files of `cosign generate-key-pair`.

use std::{fmt, str::FromStr};

use sigstore_crypto::{KeyPair, VerificationKey};
use sigstore_types::{DerPublicKey, SignatureBytes};
use tolmach::Digest;

use super::{SignatureError, encrypted};

/// Why a key can't be used. It never holds any of the key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say it")]
pub enum KeyError {
    #[error("it is not a public key, such as the cosign.pub of `cosign generate-key-pair`")]
    NotPublic,
    #[error("it is not a private key, such as the cosign.key of `cosign generate-key-pair`")]
    NotPrivate,
    #[error("the password is wrong")]
    WrongPassword,
    #[error("it is not an ECDSA P-256 key, which is the only kind that tolmach signs with")]
    Unsupported,
}

/// A publisher's public key. It parses from PEM or from the base64 inside that, and displays as the latter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PublicKey {
    encoded: DerPublicKey,
    key: VerificationKey,
}

impl PublicKey {
    /// The start of its SHA-256, by which people can tell keys apart.
    pub fn fingerprint(&self) -> String {
        Digest::of(self.encoded.as_bytes()).to_string()[..32].into()
    }

    pub(super) fn verify(&self, message: &[u8], signature: &SignatureBytes) -> Result<(), SignatureError> {
        self.key.verify(message, signature).or(Err(SignatureError::OtherKey))
    }
}

impl FromStr for PublicKey {
    type Err = KeyError;

    fn from_str(text: &str) -> Result<Self, KeyError> {
        let encoded = DerPublicKey::from_pem(text).or_else(|_| DerPublicKey::from_base64(text.trim()));
        let encoded = encoded.or(Err(KeyError::NotPublic))?;
        let key = VerificationKey::from_spki(&encoded).or(Err(KeyError::NotPublic))?;
        Ok(Self { encoded, key })
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.encoded.to_base64())
    }
}

/// A publisher's private key.
#[derive(Debug)]
pub struct SigningKey(pub(super) KeyPair);

impl SigningKey {
    /// Opens cosign's encrypted key, or a plain one in PKCS #8, which needs no password.
    pub fn from_pem(text: &str, password: &str) -> Result<Self, KeyError> {
        let block = pem::parse(text).or(Err(KeyError::NotPrivate))?;
        let plain = match block.tag() {
            "ENCRYPTED SIGSTORE PRIVATE KEY" | "ENCRYPTED COSIGN PRIVATE KEY" => {
                encrypted::open(block.contents(), password)?
            }
            "PRIVATE KEY" => block.into_contents(),
            _ => return Err(KeyError::NotPrivate),
        };
        KeyPair::from_pkcs8_der(&plain).map(Self).or(Err(KeyError::Unsupported))
    }
}
