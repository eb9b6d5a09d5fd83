//! A private certificate authority for a mock that speaks TLS.

use std::sync::Arc;

use rcgen::{BasicConstraints, Certificate, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::{ServerConfig, crypto::aws_lc_rs, pki_types::PrivateKeyDer};
use tokio_rustls::TlsAcceptor;

/// A certificate for these names, its key, and its authority's certificate as PEM.
pub fn issue(names: &[&str]) -> Result<(Certificate, KeyPair, String), rcgen::Error> {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, "mock vendor's authority");
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;

    let key = KeyPair::generate()?;
    let names: Vec<_> = names.iter().map(ToString::to_string).collect();
    let certificate = CertificateParams::new(names)?.signed_by(&key, &authority)?;
    Ok((certificate, key, authority.pem()))
}

/// An acceptor for these names that offers HTTP/2, and its authority's certificate as PEM.
pub fn acceptor(names: &[&str]) -> Result<(TlsAcceptor, String), Box<dyn std::error::Error>> {
    let (certificate, key, authority) = issue(names)?;
    let mut config = ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(vec![certificate.der().clone()], PrivateKeyDer::Pkcs8(key.serialize_der().into()))?;
    config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
    Ok((Arc::new(config).into(), authority))
}
