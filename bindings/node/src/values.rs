//! The values that cross between JavaScript and Rust.

use bytes::Bytes;
use napi::{
    Env, Status,
    bindgen_prelude::{Buffer, Uint8Array},
};
use napi_derive::napi;
use tolmach_bindings::{Failure, Options, Packed};

/// The `code` of an error whose message is a failure's JSON.
const FAILURE: &str = "TOLMACH_FAILURE";

/// Throws a failure, for the package to make its own error of.
pub fn throw(env: &Env, failure: &Failure) -> napi::Error {
    let thrown = env.throw_error(&failure.to_json(), Some(FAILURE));
    thrown.err().unwrap_or_else(|| napi::Error::from_status(Status::PendingException))
}

/// JSON from JavaScript, with its media.
#[napi(object, object_to_js = false)]
pub struct Input {
    pub json: String,
    pub attachments: Vec<Uint8Array>,
}

impl From<Input> for Packed {
    /// The program may change its arrays while the call runs, so they are copied.
    fn from(Input { json, attachments }: Input) -> Self {
        Self { json, attachments: attachments.iter().map(|bytes| Bytes::copy_from_slice(bytes)).collect() }
    }
}

/// JSON for JavaScript, with its media if it has any.
#[napi(object, object_from_js = false)]
pub struct Output {
    pub json: String,
    pub attachments: Option<Vec<Buffer>>,
}

impl From<Packed> for Output {
    fn from(Packed { json, attachments }: Packed) -> Self {
        let attachments = (!attachments.is_empty()).then(|| attachments.into_iter().map(buffer).collect());
        Self { json, attachments }
    }
}

pub fn buffer(bytes: Bytes) -> Buffer {
    Vec::from(bytes).into()
}

#[napi(object, object_to_js = false)]
pub struct CallOptions {
    pub timeout_seconds: Option<f64>,
    pub session: Option<String>,
}

impl From<CallOptions> for Options {
    fn from(options: CallOptions) -> Self {
        Self { timeout: options.timeout_seconds, session: options.session }
    }
}
