//! A client's request on the vendor's own wire, as a case has it.

use std::{collections::BTreeMap, path::Path, sync::Arc};

use serde::Deserialize;
use serde_json::{Map, Value};
use tolmach_core::{
    ClientRequest, Endpoint, Error, ErrorCode, Job, JobKind, Profile, Recipient, Refusal, Relay, Result, Warning,
    WireRequest,
};

use super::message::{WrittenMedia, typed};

/// What the host would have learnt from the request's path, headers and body.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WrittenRelay {
    endpoint: String,
    model: Option<String>,
    #[serde(default)]
    stream: bool,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    #[serde(default)]
    files: BTreeMap<String, Value>,
}

impl WrittenRelay {
    pub fn build(self, job: JobKind, body: Map<String, Value>, folder: &Path) -> Result<Relay, String> {
        let file = |(name, media)| Ok((name, typed::<WrittenMedia>(media)?.build(folder)?));
        let request = WireRequest {
            stream: self.stream,
            headers: self.headers.into_iter().collect(),
            fields: body.into_iter().map(|(name, value)| (name, value.to_string())).collect(),
            files: self.files.into_iter().map(file).collect::<Result<_, String>>()?,
        };
        // A host's endpoints are constants, and a case's lasts as long as the run.
        let endpoint = Box::leak(Box::new(Endpoint { name: self.endpoint.leak(), job, may_need: &[] }));
        Ok(Relay { model: self.model, request: Arc::new(Untranslatable { endpoint, request }) })
    }
}

/// A case is about the relay, so translation must not stand in for it.
struct Untranslatable {
    endpoint: &'static Endpoint,
    request: WireRequest,
}

impl ClientRequest for Untranslatable {
    fn endpoint(&self) -> &'static Endpoint {
        self.endpoint
    }

    fn size(&self) -> u64 {
        self.request.fields.iter().map(|(_, value)| value.len() as u64).sum()
    }

    fn stored_id(&self) -> Option<String> {
        None
    }

    fn translate(&self, _: &Arc<Profile>) -> Result<(Job, Vec<Warning>)> {
        Err(Error::new(ErrorCode::Unsupported, format!("the adapter did not relay `{}`", self.endpoint.name)))
    }

    fn to_wire(&self, _: &Recipient) -> Result<Option<(WireRequest, Vec<Warning>)>> {
        Ok(Some((self.request.clone(), Vec::new())))
    }

    fn refusal(&self, _: &Error) -> Option<Refusal> {
        None
    }
}
