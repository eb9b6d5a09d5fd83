//! Where a component comes from.

use std::{fmt, path::PathBuf, pin::pin, str::FromStr, time::Duration};

use bytes::{Bytes, BytesMut};
use futures_util::{Stream, StreamExt, TryStreamExt};
use reqwest::{Certificate, Client, redirect::Policy};
use tokio::{fs::File, io::AsyncReadExt};
use tolmach::{BaseUrl, sandbox::MAX_COMPONENT_BYTES};
use url::Url;

use crate::share::{OciRegistry, PublicKey, ShareError, SignatureError};

/// For a connection, and for each silence on it.
pub const TIMEOUT: Duration = Duration::from_secs(60);
pub const USER_AGENT: &str = concat!("tolmach/", env!("CARGO_PKG_VERSION"));

/// Where a component comes from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum AdapterSource {
    /// A file: whatever exists, ends in `.wasm` or starts like a path.
    File(PathBuf),
    /// An HTTPS URL. Plain HTTP is for this machine only.
    Url(Url),
    /// A reference such as `registry.example/team/acme:1.0`, with or without `oci://` in front.
    Registry(OciRegistry),
}

/// A component that nothing has checked yet.
#[derive(Clone, Debug)]
pub struct Fetched {
    /// Its bytes.
    pub component: Bytes,
    /// If it came from a registry, the reference with its manifest's digest.
    pub reference: Option<String>,
}

impl Fetched {
    /// Checks that its registry has this key's signature of it. `roots` are as for [`AdapterSource::fetch`].
    pub async fn verify(&self, key: &PublicKey, roots: &[u8]) -> Result<(), ShareError> {
        let reference = self.reference.as_deref().ok_or(SignatureError::NoRegistry)?;
        reference.parse::<OciRegistry>()?.verify(key, roots).await
    }
}

impl FromStr for AdapterSource {
    type Err = ShareError;

    fn from_str(text: &str) -> Result<Self, ShareError> {
        let is_path = || text.starts_with(['.', '/']) || text.ends_with(".wasm") || PathBuf::from(text).exists();
        match text.split_once("://") {
            Some(("oci", _)) => text.parse().map(Self::Registry),
            Some(_) if let Some(url) = Url::parse(text).ok().filter(is_safe) => Ok(Self::Url(url)),
            Some(_) => Err(ShareError::InvalidSource("a URL must be valid and start with https://".into())),
            None if is_path() || !text.contains('/') => Ok(Self::File(text.into())),
            None => text.parse().map(Self::Registry),
        }
    }
}

/// A URL shows without its credentials and its query, which may be secret.
impl fmt::Display for AdapterSource {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(formatter),
            Self::Url(url) => write!(formatter, "{}{}", url.origin().ascii_serialization(), url.path()),
            Self::Registry(registry) => registry.fmt(formatter),
        }
    }
}

impl AdapterSource {
    /// Gets the component, and tells `progress` how many of how many bytes have arrived.
    ///
    /// `roots` are certificates in PEM to trust besides the system's.
    pub async fn fetch(&self, roots: &[u8], progress: impl Fn(u64, Option<u64>)) -> Result<Fetched, ShareError> {
        let component = match self {
            Self::Registry(registry) => return registry.pull(roots, progress).await,
            Self::Url(url) => download(url.as_str(), roots, progress).await?,
            Self::File(path) => {
                let mut bytes = Vec::new();
                let read = async {
                    File::open(path).await?.take(MAX_COMPONENT_BYTES as u64 + 1).read_to_end(&mut bytes).await
                };
                check_size(read.await.map_err(ShareError::transfer)? as u64)?;
                bytes.into()
            }
        };
        Ok(Fetched { component, reference: None })
    }
}

/// Whether nobody on the way can change what it gives.
fn is_safe(url: &Url) -> bool {
    url.scheme() == "https" || url.scheme() == "http" && is_loopback(url.host_str().unwrap_or_default())
}

pub fn is_loopback(authority: &str) -> bool {
    format!("http://{authority}").parse::<BaseUrl>().is_ok_and(|url| url.origin().is_loopback())
}

async fn download(url: &str, roots: &[u8], progress: impl Fn(u64, Option<u64>)) -> Result<Bytes, ShareError> {
    // The URL may hold a token.
    let failed = |error: reqwest::Error| ShareError::transfer(error.without_url());
    let redirects = Policy::custom(|attempt| {
        let was_secure = attempt.previous().iter().any(|url| url.scheme() == "https");
        match is_safe(attempt.url()) && (attempt.url().scheme() == "https" || !was_secure) {
            true => Policy::default().redirect(attempt),
            false => attempt.error("it leads to a URL that is not https"),
        }
    });
    let roots = Certificate::from_pem_bundle(roots).map_err(failed)?;
    let client = Client::builder().tls_certs_merge(roots).redirect(redirects).user_agent(USER_AGENT);
    let client = client.connect_timeout(TIMEOUT).read_timeout(TIMEOUT).build().map_err(failed)?;
    let response = client.get(url).send().await.and_then(reqwest::Response::error_for_status).map_err(failed)?;
    gather(response.content_length(), response.bytes_stream().map_err(failed), progress).await
}

/// Collects a body, and stops as soon as it is too large, whatever length was promised.
pub async fn gather(
    length: Option<u64>,
    pieces: impl Stream<Item = Result<Bytes, ShareError>>,
    progress: impl Fn(u64, Option<u64>),
) -> Result<Bytes, ShareError> {
    check_size(length.unwrap_or(0))?;
    let mut pieces = pin!(pieces);
    let mut whole = BytesMut::new();
    while let Some(piece) = pieces.next().await {
        whole.extend_from_slice(&piece?);
        check_size(whole.len() as u64)?;
        progress(whole.len() as u64, length);
    }
    Ok(whole.freeze())
}

fn check_size(length: u64) -> Result<(), ShareError> {
    if length > MAX_COMPONENT_BYTES as u64 { Err(ShareError::TooLarge) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_is_told_by_its_form() {
        for (text, expected) in [
            ("acme.wasm", "File"),
            ("acme", "File"),
            ("./dist/acme", "File"),
            ("https://files.example/acme.wasm", "Url"),
            ("http://localhost:8000/acme.wasm", "Url"),
            ("http://files.example/acme.wasm", "must be valid and start with https"),
            ("registry.example/team/acme:1.0", "Registry"),
            ("oci://127.0.0.1:5000/acme", "Registry"),
            ("dist/acme", "must start with a registry"),
        ] {
            let told =
                text.parse::<AdapterSource>().map_or_else(|error| error.to_string(), |source| format!("{source:?}"));
            assert!(told.contains(expected), "{text}: {told}");
        }
    }

    #[tokio::test]
    async fn an_endless_body_is_refused() {
        let endless = futures_util::stream::repeat(Bytes::from(vec![0; 1 << 20])).map(Ok);
        assert!(matches!(gather(Some(1), endless, |_, _| {}).await, Err(ShareError::TooLarge)));
    }
}
