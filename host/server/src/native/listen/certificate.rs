//! The listener's certificate and its private key.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
    sync::Arc,
};

use rustls::{
    CertificateError, InconsistentKeys, RootCertStore,
    client::verify_server_cert_signed_by_trust_anchor,
    crypto::{CryptoProvider, aws_lc_rs},
    pki_types::{CertificateDer, PrivateKeyDer, UnixTime, pem::PemObject},
    server::ParsedCertificate,
};
use serde::{Deserialize, Serialize};

pub const ALPN_HTTP2: &[u8] = b"h2";
const ALPN_HTTP1: &[u8] = b"http/1.1";

/// Room for hundreds of certificates.
const MAX_FILE_BYTES: usize = 1 << 20;

/// The files with which a [`Listener`](crate::Listener) speaks TLS. Both are PEM, and they may be one file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct TlsFiles {
    /// The server's certificate, followed by any intermediate ones.
    pub certificate: PathBuf,
    /// Its private key, with no passphrase.
    pub key: PathBuf,
}

/// Why [`TlsFiles`] can't be used. It never quotes them.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
#[non_exhaustive]
pub struct TlsError {
    /// `server.tls.certificate` or `server.tls.key`.
    pub setting: &'static str,
    path: PathBuf,
    problem: String,
}

impl TlsFiles {
    /// The paths of a certificate and its key.
    pub fn new(certificate: impl Into<PathBuf>, key: impl Into<PathBuf>) -> Self {
        Self { certificate: certificate.into(), key: key.into() }
    }

    /// Reads the files, and says what is wrong with them.
    pub fn check(&self) -> Result<(), TlsError> {
        self.load().map(drop)
    }

    pub(crate) fn load(&self) -> Result<Arc<rustls::ServerConfig>, TlsError> {
        let bad_chain =
            |problem| TlsError { setting: "server.tls.certificate", path: self.certificate.clone(), problem };
        let bad_key = |problem| TlsError { setting: "server.tls.key", path: self.key.clone(), problem };
        let provider = Arc::new(aws_lc_rs::default_provider());
        let chain = read_chain(&self.certificate, &provider).map_err(bad_chain)?;
        let key = read_key(&self.key).map_err(bad_key)?;
        let builder = rustls::ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let config = builder.and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key));
        let mut config = config.map_err(|error| match error {
            rustls::Error::InconsistentKeys(InconsistentKeys::KeyMismatch) => {
                bad_key(format!("this is not the key of the first certificate in {}", self.certificate.display()))
            }
            _ => bad_key("the key is not RSA of 2,048 bits or more, ECDSA on P-256, P-384 or P-521, or Ed25519".into()),
        })?;
        config.alpn_protocols = vec![ALPN_HTTP2.into(), ALPN_HTTP1.into()];
        Ok(Arc::new(config))
    }
}

fn read_chain(path: &Path, provider: &CryptoProvider) -> Result<Vec<CertificateDer<'static>>, String> {
    let chain: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(&read(path)?).collect();
    let chain = chain.map_err(|_| "the PEM is damaged or cut short")?;
    let first = chain.first().ok_or("there is no certificate in PEM, which starts with `-----BEGIN CERTIFICATE`")?;
    let first = ParsedCertificate::try_from(first).map_err(|_| "the first certificate is damaged, or not X.509 v3")?;
    // With no roots this always fails, but the dates are checked first.
    let algorithms = provider.signature_verification_algorithms.all;
    match verify_server_cert_signed_by_trust_anchor(&first, &RootCertStore::empty(), &[], UnixTime::now(), algorithms) {
        Err(rustls::Error::InvalidCertificate(CertificateError::ExpiredContext { .. })) => {
            Err("the certificate has expired".into())
        }
        _ => Ok(chain),
    }
}

fn read_key(path: &Path) -> Result<PrivateKeyDer<'static>, String> {
    let pem = read(path)?;
    PrivateKeyDer::from_pem_slice(&pem).map_err(|_| {
        if String::from_utf8_lossy(&pem).contains("ENCRYPTED") {
            return "the key has a passphrase, which `openssl pkey -in FILE` takes off".into();
        }
        "there is no whole private key in PEM".into()
    })
}

/// A file's lines, without a byte order mark or the indentation that pasting leaves.
fn read(path: &Path) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    let length = File::open(path).and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes));
    if length.map_err(|error| error.to_string())? > MAX_FILE_BYTES {
        return Err(format!("the file is larger than {} MiB", MAX_FILE_BYTES >> 20));
    }
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let lines: Vec<_> = text.split(['\r', '\n', '\u{feff}']).map(str::trim).collect();
    Ok(lines.join("\n").into_bytes())
}
