//! The files, commands and network that the libraries work with.

use std::sync::{Arc, Mutex};

use bytes::Bytes;
use http::{Request, Response, Uri, header, request::Parts};
use reqsign_command_execute_tokio::TokioCommandExecute;
use reqsign_core::{Context, FileRead, HttpSend, OsEnv};
use reqsign_file_read_tokio::TokioFileRead;
use tolmach_core::{Error, Result};
use tolmach_policy::{BaseUrl, Denial, Fault, Outgoing, Permit, Reach, Token};

use super::{MAX_SEARCH_TIME, crypto::Crypto};
use crate::{egress::tokens::client::TokenClient, lock};

const MAX_FILE_BYTES: usize = 16 << 20;
const MAX_WORD_BYTES: usize = 40;

pub fn context(transport: Transport) -> Context {
    Context::new()
        .with_env(OsEnv)
        .with_file_read(Files)
        .with_command_execute(TokioCommandExecute.with_timeout(MAX_SEARCH_TIME))
        .with_http_send(transport)
        .with_crypto(Crypto)
}

#[derive(Debug)]
struct Files;

impl FileRead for Files {
    /// Leaves out the byte order mark that some editors add.
    async fn file_read(&self, path: &str) -> reqsign_core::Result<Vec<u8>> {
        let bytes = TokioFileRead.with_max_file_size(MAX_FILE_BYTES).file_read(path).await?;
        Ok(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).to_vec())
    }
}

/// The host's own client, so that `ca_file` and proxies hold. It remembers how its last request failed.
#[derive(Clone, Debug)]
pub struct Transport {
    client: TokenClient,
    last_failure: Arc<Mutex<Option<Error>>>,
}

impl Transport {
    pub fn new(client: TokenClient) -> Self {
        Self { client, last_failure: Arc::default() }
    }

    pub fn last_failure(&self) -> Option<Error> {
        lock(&self.last_failure).clone()
    }

    async fn send(&self, head: Parts, body: Bytes) -> Result<Response<Bytes>> {
        let permit = permit(&head.uri).ok_or(Fault::Denied(Denial::Url))?;
        let mut headers = head.headers;
        // The client sets it. Where a library has signed it, the value is the same.
        headers.remove(header::HOST);
        self.client.send(Outgoing::new(permit, head.method, headers), body).await
    }
}

impl HttpSend for Transport {
    async fn http_send(&self, request: Request<Bytes>) -> reqsign_core::Result<Response<Bytes>> {
        let (head, body) = request.into_parts();
        let outcome = self.send(head, body).await;
        *lock(&self.last_failure) = match &outcome {
            Ok(response) if response.status().is_success() => None,
            Ok(response) => Some(refusal(response)),
            Err(error) => Some(error.clone()),
        };
        outcome.map_err(|_| reqsign_core::Error::unexpected("the request failed"))
    }
}

fn refusal(response: &Response<Bytes>) -> Error {
    let status = response.status();
    let word = error_word(&String::from_utf8_lossy(response.body())).map(|word| format!(": {word}"));
    Error::new(Token::failure_code(status), format!("it answered {status}{}", word.unwrap_or_default()))
}

/// OAuth's `error`, or STS's `Code`. The rest of a body may quote credentials that only the library knows.
fn error_word(body: &str) -> Option<String> {
    let word = match serde_json::from_str::<serde_json::Value>(body) {
        Ok(answer) => answer.get("error")?.as_str()?.to_owned(),
        Err(_) => body.split_once("<Code>")?.1.split_once('<')?.0.to_owned(),
    };
    let is_word = word.len() <= MAX_WORD_BYTES && word.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_');
    is_word.then_some(word)
}

/// Plain HTTP is for a metadata service, which is never on the internet or behind a proxy.
fn permit(uri: &Uri) -> Option<Permit> {
    let url: BaseUrl = format!("{}://{}", uri.scheme()?, uri.authority()?).parse().ok()?;
    let origin = url.origin().clone();
    let reach = if origin.is_secure() { Reach::Any } else { Reach::Metadata };
    let target = uri.query().map_or_else(|| uri.path().into(), |query| format!("{}?{query}", uri.path()));
    Some(Permit { origin, target, keyed: true, reach })
}
