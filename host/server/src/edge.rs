//! Stands in for `native` in WebAssembly. There the runtime has the port, and nothing is counted or traced.

use std::sync::Arc;

use http::{Response, Uri, request::Parts};
use serde::{Deserialize, Serialize};
pub use tolmach_catalog::{Date, today};
use tolmach_core::{Answer, Attempt, CallOptions, Destination, Relay};
use tolmach_dialect::{Demands, Failure};

use crate::{
    Backend, ResponseBody, ServerConfig, admission::Caller, endpoint::Endpoint, server::Generation, summary::Summary,
};

/// It has no value, so a configuration that sets one can't be read.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum HostOnly {}

pub type Connection = HostOnly;
pub type Location = HostOnly;
pub type Period = HostOnly;
pub type TlsFiles = HostOnly;

pub struct Platform;

impl Platform {
    pub fn new(_: &ServerConfig) -> Self {
        Self
    }
}

pub struct Account;

impl Account {
    pub async fn open(caller: Caller<'_>, _: &Relay, _: &Demands, _: Vec<Destination>) -> Result<Self, Failure> {
        Self::admit_free(caller).await
    }

    /// A key with a limit that is not counted must not pass as one with none.
    pub async fn admit_free(caller: Caller<'_>) -> Result<Self, Failure> {
        if caller.key.is_some_and(|key| !key.rate.is_unlimited()) {
            return Err(Failure::new(403, "forbidden", "this key has a `rate`, which can't be kept at the edge"));
        }
        Ok(Self)
    }

    pub fn call_options(&mut self) -> CallOptions {
        CallOptions { estimate_usage: true, ..CallOptions::default() }
    }

    pub fn settle(self, _: &[Attempt], _: Option<&Answer>) {}
}

pub struct Watch;

impl Watch {
    pub fn new(_: &Platform, _: &Parts, _: Option<Arc<Connection>>) -> Self {
        Self
    }

    pub fn max_connections(&self, _: &ServerConfig) -> Option<u32> {
        None
    }

    pub fn begin_request(&self, _: &Platform) {}

    pub fn end_request(&self, _: &Platform) {}

    pub fn report(&self, _: &Platform, _: &Summary<'_>, _: &Backend) -> Option<String> {
        None
    }
}

pub fn probe(_: &Platform, _: &Generation, _: Endpoint, _: &Parts) -> Option<Response<ResponseBody>> {
    None
}

/// Answers for the metrics too.
pub async fn usage(_: Caller<'_>, _: &Uri) -> Result<Vec<u8>, Failure> {
    Err(Failure::new(404, "unknown_path", "usage and metrics are not kept at the edge"))
}
