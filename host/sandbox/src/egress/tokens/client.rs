//! The host's own requests to a token server.

use std::{future::poll_fn, time::Duration};

use bytes::Bytes;
use http::{HeaderValue, Response, header};
use tokio::time::timeout;
use tolmach_core::{Error, ErrorCode, ErrorScope, Result};
use tolmach_policy::{Fault, Outgoing, Reach, Waits};

use crate::egress::{Network, gated_client::USER_AGENT, network::Upload};

/// Far more than any token and what comes with it.
const MAX_ANSWER_BYTES: usize = 256 * 1024;
/// A metadata service is next door. Elsewhere its address may be silent.
const MAX_METADATA_CONNECT: Duration = Duration::from_secs(2);

#[derive(Clone, Debug)]
pub struct TokenClient {
    pub network: Network,
    pub waits: Waits,
}

impl TokenClient {
    /// Gives the whole response, within `timeouts.read`.
    pub async fn send(&self, mut request: Outgoing, body: Bytes) -> Result<Response<Bytes>> {
        request.headers.entry(header::USER_AGENT).or_insert(USER_AGENT);
        request.headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        let limit = self.waits.read;
        let late = |_| Error::new(ErrorCode::Timeout, format!("it did not answer within {limit:?} (`timeouts.read`)"));
        timeout(limit, self.exchange(request, body.into())).await.map_err(late)?
    }

    async fn exchange(&self, request: Outgoing, body: Upload) -> Result<Response<Bytes>> {
        let connect = match request.permit.reach {
            Reach::Metadata => self.waits.connect.min(MAX_METADATA_CONNECT),
            _ => self.waits.connect,
        };
        let response = match self.network.send(request.clone(), body.clone(), connect, |_| {}).await {
            Err(Fault::Stale(_)) => self.network.send(request, body, connect, |_| {}).await?,
            response => response?,
        };
        let (head, mut download) = response.into_parts();
        let mut answer = Vec::new();
        while let Some(chunk) = poll_fn(|context| download.poll_joined(context)).await {
            answer.extend_from_slice(&chunk?);
            if answer.len() > MAX_ANSWER_BYTES {
                let message = format!("its answer is longer than {} KiB", MAX_ANSWER_BYTES >> 10);
                return Err(Error::new(ErrorCode::BadResponse, message));
            }
        }
        Ok(Response::from_parts(head, answer.into()))
    }
}

/// Says where a token was asked for. Without one, no model of the provider can be called.
pub fn failed_at(source: impl std::fmt::Display, mut error: Error) -> Error {
    error.message = format!("no token from {source}: {}", error.message);
    error.scope = error.scope.or(Some(ErrorScope::Provider));
    error
}
