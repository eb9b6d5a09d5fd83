//! Certificates and handshakes.

use std::{fs, io, path::PathBuf, sync::Arc};

use rcgen::{CertificateParams, KeyPair, date_time_ymd};
use rustls::{ClientConfig, RootCertStore, crypto::aws_lc_rs, pki_types::CertificateDer};
use tempfile::TempDir;
use tokio_rustls::{TlsConnector, client::TlsStream};
use tolmach_server::{ServeError, TlsFiles};

use crate::*;

/// A certificate for `localhost` and its key, in files.
pub struct Identity {
    folder: TempDir,
    der: CertificateDer<'static>,
}

impl Identity {
    pub fn new() -> Self {
        Self::until(4000)
    }

    fn until(year: i32) -> Self {
        let mut parameters = CertificateParams::new(["localhost".into()]).unwrap();
        parameters.not_after = date_time_ymd(year, 1, 1);
        let key = KeyPair::generate().unwrap();
        let certificate = parameters.self_signed(&key).unwrap();
        let new = Self { folder: tempfile::tempdir().unwrap(), der: certificate.der().clone() };
        fs::write(new.path("certificate"), certificate.pem()).unwrap();
        fs::write(new.path("key"), key.serialize_pem()).unwrap();
        new
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn files(&self) -> TlsFiles {
        TlsFiles::new(self.path("certificate"), self.path("key"))
    }

    /// A section that serves with it.
    pub fn with(&self, mut section: Value) -> Value {
        section["tls"] = json!(self.files());
        section
    }

    /// Connects as a client that trusts only this certificate.
    pub async fn connect(&self, running: &Running, protocols: &[&str]) -> io::Result<TlsStream<TcpStream>> {
        let mut roots = RootCertStore::empty();
        roots.add(self.der.clone()).unwrap();
        let builder = ClientConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()));
        let builder = builder.with_safe_default_protocol_versions().unwrap();
        let mut config = builder.with_root_certificates(roots).with_no_client_auth();
        config.alpn_protocols = protocols.iter().map(|protocol| protocol.as_bytes().into()).collect();
        let socket = TcpStream::connect(running.address).await?;
        socket.set_nodelay(true)?;
        soon(TlsConnector::from(Arc::new(config)).connect("localhost".try_into().unwrap(), socket)).await
    }
}

async fn probe(mut socket: TlsStream<TcpStream>) -> String {
    socket.write_all(b"GET /healthz HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n\r\n").await.unwrap();
    let mut response = String::new();
    soon(socket.read_to_string(&mut response)).await.unwrap();
    response
}

#[tokio::test]
async fn a_client_gets_http1_unless_it_offers_http2_and_plain_http_is_told_why() {
    let identity = Identity::new();
    let running = serve(saying("Hi"), identity.with(json!({})));
    for protocols in [&[][..], &["http/1.1"]] {
        assert!(probe(identity.connect(&running, protocols).await.unwrap()).await.starts_with("HTTP/1.1 200"));
    }
    let both = identity.connect(&running, &["http/1.1", "h2"]).await.unwrap();
    assert_eq!(both.get_ref().1.alpn_protocol(), Some(&b"h2"[..]));
    let plain = running.get("/healthz").await;
    assert!(plain.status() == 400 && plain.body().contains("https://"));
}

#[tokio::test]
async fn a_reload_takes_a_new_certificate_and_keeps_the_old_over_a_bad_one() {
    let (old, new) = (Identity::new(), Identity::new());
    let running = serve(saying("Hi"), old.with(json!({})));
    let reload = |section| running.server.reload(saying("Hi"), config(section));

    fs::copy(new.path("certificate"), old.path("certificate")).unwrap();
    assert!(reload(old.with(json!({}))).unwrap_err().to_string().starts_with("server.tls.key: "));
    assert!(matches!(reload(json!({})), Err(ServeError::TlsSwitched)));
    let open = old.connect(&running, &[]).await.unwrap();

    fs::copy(new.path("key"), old.path("key")).unwrap();
    reload(old.with(json!({}))).unwrap();
    assert!(old.connect(&running, &[]).await.is_err());
    for socket in [open, new.connect(&running, &[]).await.unwrap()] {
        assert!(probe(socket).await.starts_with("HTTP/1.1 200"));
    }
}

#[test]
fn wrong_files_are_named_with_their_fault_and_never_quoted() {
    let (good, other, expired) = (Identity::new(), Identity::new(), Identity::until(2020));
    let (certificate, key) = (good.text("certificate"), good.text("key"));
    let garbage = |label: &str| format!("-----BEGIN {label}-----\nAAAA\n-----END {label}-----\n");
    for (certificate, key, setting, words) in [
        (key.clone(), certificate.clone(), "certificate", "no certificate in PEM"),
        (certificate[..200].into(), key.clone(), "certificate", "cut short"),
        (garbage("CERTIFICATE"), key.clone(), "certificate", "damaged"),
        (" ".repeat(2 << 20), key.clone(), "certificate", "larger than 1 MiB"),
        (expired.text("certificate"), expired.text("key"), "certificate", "expired"),
        (certificate.clone(), other.text("key"), "key", "not the key of the first certificate"),
        (certificate.clone(), key.replace('\n', " "), "key", "no whole private key"),
        (certificate.clone(), garbage("ENCRYPTED PRIVATE KEY"), "key", "passphrase"),
        (certificate.clone(), garbage("PRIVATE KEY"), "key", "ECDSA"),
    ] {
        fs::write(good.path("certificate"), certificate).unwrap();
        fs::write(good.path("key"), key).unwrap();
        let error = good.files().check().unwrap_err();
        assert_eq!(error.setting, format!("server.tls.{setting}"));
        let message = error.to_string();
        assert!(message.starts_with(good.path(setting).to_str().unwrap()) && message.contains(words), "{message}");
        assert!(!message.contains("MIG"), "{message}");
    }
    assert!(TlsFiles::new(good.path("absent"), good.path("key")).check().unwrap_err().to_string().contains("absent"));
}

#[test]
fn a_file_as_people_save_it_is_read() {
    let identity = Identity::new();
    let both = format!("A comment\n{}{}", identity.text("key"), identity.text("certificate"));
    let utf16 = format!("\u{feff}{both}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        format!("\u{feff}{}\u{feff}{}", identity.text("certificate"), identity.text("key")),
        both.replace('\n', "\r\n"),
        both.replace('\n', " \n    "),
        both.trim_end().into(),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        fs::write(identity.path("both"), bytes).unwrap();
        TlsFiles::new(identity.path("both"), identity.path("both")).check().unwrap();
    }
}

#[tokio::test]
async fn a_handshake_that_stalls_is_closed_and_keeps_nobody_out() {
    const RECORD_HEAD: &str = "\x16\x03\x01\x01\x00";
    let identity = Identity::new();
    let impatient = serve(saying("Hi"), identity.with(json!({"header_timeout": 0.05})));
    for sent in ["", RECORD_HEAD] {
        assert_eq!(until_closed(impatient.raw(sent).await).await, "");
    }

    let running = serve_few(saying("Hi"), identity.with(json!({})));
    let mut stalled = Vec::new();
    for _ in 0..20 {
        stalled.push(running.raw(RECORD_HEAD).await);
    }
    assert!(probe(identity.connect(&running, &[]).await.unwrap()).await.starts_with("HTTP/1.1 200"));
}
