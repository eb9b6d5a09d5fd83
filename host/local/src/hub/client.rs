//! The hub's two requests: what a file is, and its bytes.
//!
//! They are made here, with the `reqwest` that tolmach has anyway, because the crate `hf-hub` 1.0 would
//! restart a broken download from nothing, ignore `HF_HUB_OFFLINE` and add 48 crates.

use std::time::Duration;

use reqwest::{
    Certificate, Client, ClientBuilder, Proxy, RequestBuilder, Response, StatusCode, Url,
    header::{ACCEPT_ENCODING, RANGE},
    redirect::Policy,
};
use tokio::sync::OnceCell;
use tolmach_core::root_cause;
use tolmach_policy::Proxies;

use super::follow;
use crate::{
    HubOptions, ModelError,
    error::{Result, unusable},
    source::is_plain,
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REDIRECTS: usize = 10;

/// How to reach a hub.
#[derive(Clone, Default)]
pub struct HubNetwork {
    /// Certificates in PEM to trust besides the system's roots.
    pub extra_roots: Option<Vec<u8>>,
    /// The proxies to use; by default those of the usual variables.
    pub proxies: Proxies,
}

pub struct Hub {
    pub options: HubOptions,
    network: HubNetwork,
    /// Made on first use, since that reads the system's roots.
    clients: OnceCell<Clients>,
}

struct Clients {
    /// Follows no redirect, since one to the file's storage carries the description.
    describing: Client,
    fetching: Client,
    token: Option<String>,
}

impl Clients {
    fn authorize(&self, request: RequestBuilder) -> RequestBuilder {
        self.token.iter().fold(request, RequestBuilder::bearer_auth)
    }
}

/// What the hub says of a file. Its commit and its tag are safe as names of files.
pub struct FileInfo {
    pub commit: String,
    /// The SHA-256 of a large file, or Git's name for a small one.
    pub tag: String,
    pub size: u64,
}

/// An HTTP client with the roots and the proxies of `network`.
fn http_client(network: &HubNetwork) -> reqwest::Result<ClientBuilder> {
    let roots = Certificate::from_pem_bundle(network.extra_roots.as_deref().unwrap_or_default())?;
    let client = Client::builder().user_agent(concat!("tolmach/", env!("CARGO_PKG_VERSION"))).tls_certs_merge(roots);
    Ok(match &network.proxies {
        Proxies::Environment => client,
        Proxies::None => client.no_proxy(),
        Proxies::All(url) => client.proxy(Proxy::all(url)?),
    })
}

impl Hub {
    pub fn new(options: HubOptions, network: HubNetwork) -> Self {
        Self { options, network, clients: OnceCell::new() }
    }

    /// Gives nothing if there is no such file. `remote_path` is `OWNER/NAME/resolve/REVISION/FILE`.
    pub async fn describe(&self, remote_path: &str) -> Result<Option<FileInfo>> {
        let clients = self.clients().await?;
        let response = self.head(clients, self.url(remote_path)?).await?;
        if response.status() == StatusCode::NOT_FOUND {
            return Ok(None);
        }
        let response = self.accept(response)?;
        let header = |name| response.headers().get(name)?.to_str().ok();
        let info = || {
            let tag = header("x-linked-etag").or(header("etag"))?.trim_start_matches("W/").trim_matches('"');
            let size = header("x-linked-size").or(header("content-length"))?.parse().ok()?;
            let commit = header("x-repo-commit")?;
            (is_plain(tag) && is_plain(commit)).then(|| FileInfo { commit: commit.into(), tag: tag.into(), size })
        };
        info().map(Some).ok_or_else(|| self.failed("it gave no commit, tag and size, so it is not a model hub"))
    }

    /// The file from an offset on, or all of it if the hub prefers.
    pub async fn fetch(&self, remote_path: &str, offset: u64) -> Result<Response> {
        let clients = self.clients().await?;
        let url = self.url(remote_path)?;
        let request = || {
            let request = clients.authorize(clients.fetching.get(url.clone()));
            if offset > 0 { request.header(RANGE, format!("bytes={offset}-")) } else { request }
        };
        self.accept(self.send(request).await?)
    }

    /// It names the endpoint's host alone, since a URL may hold a password or a signature.
    pub fn failed(&self, why: impl std::fmt::Display) -> ModelError {
        let endpoint = Url::parse(&self.options.endpoint).map(|url| url.origin().ascii_serialization());
        ModelError::Unavailable(format!("the download from {} failed: {why}", endpoint.unwrap_or_default()))
    }

    fn url(&self, remote_path: &str) -> Result<Url> {
        let url = Url::parse(&format!("{}/{remote_path}", self.options.endpoint.trim_end_matches('/')));
        url.map_err(|error| unusable(format_args!("the hub's address (HF_ENDPOINT) is not valid: {error}")))
    }

    /// Follows redirects until one describes the file or leaves the hub.
    async fn head(&self, clients: &Clients, mut url: Url) -> Result<Response> {
        let endpoint = url.origin();
        for _ in 0..MAX_REDIRECTS {
            let request = || {
                let request = clients.describing.head(url.clone());
                if url.origin() == endpoint { clients.authorize(request) } else { request }
            };
            let response = self.send(request).await?;
            match follow::redirect(&url, response.status(), response.headers()) {
                Some(target) => url = target,
                None => return Ok(response),
            }
        }
        Err(self.failed("it redirected too many times"))
    }

    /// Waits out a rate limit.
    async fn send(&self, request: impl Fn() -> RequestBuilder) -> Result<Response> {
        let mut retries = 0;
        loop {
            let response = request().header(ACCEPT_ENCODING, "identity").send().await;
            let response = response.map_err(|error| self.failed(root_cause(&error.without_url())))?;
            let Some(wait) = follow::retry_wait(response.status(), response.headers(), retries) else {
                return Ok(response);
            };
            tokio::time::sleep(wait).await;
            retries += 1;
        }
    }

    fn accept(&self, response: Response) -> Result<Response> {
        match response.status().as_u16() {
            // The hub tells nobody whether a private repository exists.
            status @ (401 | 403) => Err(unusable(format_args!(
                "the hub answered {status}: check the name, and for a gated or private model set HF_TOKEN"
            ))),
            status @ 400.. => Err(self.failed(format_args!("it answered {status}"))),
            _ => Ok(response),
        }
    }

    async fn clients(&self) -> Result<&Clients> {
        let HubOptions { token, token_file, describe_timeout, download_timeout, .. } = &self.options;
        let make = async || {
            let stored = match token_file {
                Some(path) if token.is_none() => tokio::fs::read_to_string(path).await.ok(),
                _ => None,
            };
            let is_secure = self.options.endpoint.starts_with("https:");
            let client =
                || http_client(&self.network).map(|it| it.connect_timeout(CONNECT_TIMEOUT).https_only(is_secure));
            reqwest::Result::Ok(Clients {
                describing: client()?.redirect(Policy::none()).timeout(*describe_timeout).build()?,
                fetching: client()?.read_timeout(*download_timeout).build()?,
                token: token.clone().or(stored).map(|token| token.trim().to_owned()).filter(|token| !token.is_empty()),
            })
        };
        self.clients.get_or_try_init(make).await.map_err(|error| self.failed(root_cause(&error)))
    }
}
