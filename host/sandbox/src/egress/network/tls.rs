//! Verified TLS.

use std::{fmt::Display, io, sync::Arc};

use rustls::{
    ClientConfig, RootCertStore,
    crypto::aws_lc_rs,
    pki_types::{CertificateDer, ServerName, pem::PemObject},
};
use tokio::{sync::OnceCell, task::spawn_blocking};
use tokio_rustls::TlsConnector;

use super::{
    options::InvalidNetwork,
    socket::{Socket, lacks_files},
};

pub struct Tls {
    extra_roots: RootCertStore,
    /// Made on first use: reading the system's roots takes longer than a whole call to a local vendor.
    connector: OnceCell<TlsConnector>,
}

impl Tls {
    pub fn new(extra_pem: Option<&[u8]>) -> Result<Self, InvalidNetwork> {
        let unreadable = |why: &dyn Display| InvalidNetwork(format!("a certificate can't be read: {why}"));
        let mut extra_roots = RootCertStore::empty();
        for certificate in CertificateDer::pem_slice_iter(extra_pem.unwrap_or_default()) {
            let certificate = certificate.map_err(|error| unreadable(&error))?;
            extra_roots.add(certificate).map_err(|error| unreadable(&error))?;
        }
        if extra_pem.is_some() && extra_roots.is_empty() {
            return Err(InvalidNetwork("it holds no certificate in PEM".into()));
        }
        Ok(Self { extra_roots, connector: OnceCell::new() })
    }

    /// Shakes hands, and says whether the other side chose HTTP/2.
    pub async fn connect(
        &self,
        host: &str,
        socket: Box<dyn Socket>,
        offer_http2: bool,
    ) -> io::Result<(Box<dyn Socket>, bool)> {
        let name = ServerName::try_from(host.to_owned()).map_err(io::Error::other)?;
        let protocols = if offer_http2 { vec!["h2".into(), "http/1.1".into()] } else { vec!["http/1.1".into()] };
        let connector = self.connector.get_or_try_init(|| self.make_connector()).await?;
        let stream = connector.with_alpn(protocols).connect(name, socket).await?;
        let http2 = stream.get_ref().1.alpn_protocol() == Some(b"h2");
        Ok((Box::new(stream), http2))
    }

    async fn make_connector(&self) -> io::Result<TlsConnector> {
        let mut roots = self.extra_roots.clone();
        let found = spawn_blocking(rustls_native_certs::load_native_certs).await?;
        // Roots that were missed for a passing reason must not stay missing.
        for error in found.errors {
            if let rustls_native_certs::ErrorKind::Io { inner, .. } = error.kind
                && lacks_files(&inner)
            {
                return Err(inner);
            }
        }
        roots.add_parsable_certificates(found.certs);
        let config = ClientConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
            .with_safe_default_protocol_versions()
            .map_err(io::Error::other)?
            .with_root_certificates(roots)
            .with_no_client_auth();
        Ok(Arc::new(config).into())
    }
}
