//! Jobs, and requests into the server's service.

use bytes::Bytes;
use futures_util::TryFutureExt;
use napi::{
    Either, Env,
    bindgen_prelude::{Buffer, Uint8Array},
};
use napi_derive::napi;
use tolmach_bindings::{self as shared, Packed, Task};

use crate::{
    pending::Pending,
    values::{CallOptions, Input, Output, buffer, throw},
};

#[napi]
pub struct Provider(pub(crate) shared::Provider);

#[napi]
impl Provider {
    #[napi(catch_unwind)]
    pub fn call(&self, env: &Env, job: String, request: Input, options: CallOptions) -> napi::Result<Call> {
        self.0.call(&job, request.into(), options.into()).map(Call).map_err(|failure| throw(env, &failure))
    }

    #[napi(catch_unwind)]
    pub fn models(&self, options: CallOptions) -> Pending {
        Pending::one(self.0.models(options.into()))
    }

    #[napi(catch_unwind)]
    pub fn count_tokens(&self, request: Input, options: CallOptions) -> Pending {
        Pending::one(self.0.count_tokens(request.into(), options.into()))
    }

    #[napi(catch_unwind)]
    pub fn request(
        &self,
        method: String,
        url: String,
        headers: Vec<(String, String)>,
        body: Either<String, Uint8Array>,
    ) -> Pending {
        let headers = headers.into_iter().map(|(name, value)| (name, value.into())).collect();
        let body = match body {
            Either::A(text) => text.into(),
            Either::B(bytes) => Bytes::copy_from_slice(&bytes),
        };
        Pending::one(self.0.request(&method, &url, headers, body).map_ok(Response::from))
    }
}

#[napi]
pub struct Call(shared::Call);

#[napi]
impl Call {
    #[napi]
    pub fn batches(&self) -> Pending {
        let call = self.0.clone();
        Pending::until_none(move || call.next_batch().map_ok(|batch| batch.map(Packed::events).map(Output::from)))
    }

    #[napi]
    pub fn answer(&self) -> Pending {
        // A long answer takes a while to write, so that is not done on the event loop.
        let packed = Task::spawn(self.0.answer().map_ok(Packed::answer));
        Pending::one(packed.map_ok(Output::from))
    }

    #[napi]
    pub fn cancel(&self) {
        self.0.cancel();
    }
}

#[napi(object, object_from_js = false)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub first: Buffer,
    pub rest: Option<Pending>,
}

impl From<shared::Response> for Response {
    fn from(response: shared::Response) -> Self {
        // `fetch` shows each byte of a header as one character.
        let latin1 = |value: &[u8]| value.iter().copied().map(char::from).collect();
        let headers = response.headers.iter().map(|(name, value)| (name.to_string(), latin1(value.as_bytes())));
        let chunks = |body: shared::Body| Pending::until_none(move || body.next_chunk().map_ok(|it| it.map(buffer)));
        Self {
            status: response.status,
            headers: headers.collect(),
            first: buffer(response.first),
            rest: response.rest.map(chunks),
        }
    }
}
