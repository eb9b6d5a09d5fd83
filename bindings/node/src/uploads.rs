//! Users' adapters.

use bytes::Bytes;
use futures_util::TryFutureExt;
use napi::Env;
use napi_derive::napi;
use tolmach_bindings as shared;

use crate::{host::Host, key, pending::Pending, provider::Provider, values::throw};

#[napi]
impl Host {
    #[napi(catch_unwind)]
    pub fn examine_upload(&self, component: &[u8]) -> Pending {
        Pending::one(self.0.examine_upload(Bytes::copy_from_slice(component)))
    }

    #[napi(catch_unwind)]
    pub fn load_upload(&self, component: &[u8], approval: String) -> Pending {
        Pending::one(self.0.load_upload(Bytes::copy_from_slice(component), &approval).map_ok(Upload))
    }
}

#[napi(catch_unwind)]
pub fn approve(env: &Env, review: String, ids: Option<Vec<String>>) -> napi::Result<String> {
    shared::approve(&review, ids).map_err(|failure| throw(env, &failure))
}

#[napi]
pub struct Upload(shared::Upload);

#[napi]
impl Upload {
    #[napi(catch_unwind)]
    pub fn form(&self, env: &Env) -> napi::Result<String> {
        self.0.form().map_err(|failure| throw(env, &failure))
    }

    #[napi(catch_unwind)]
    pub fn read_form(&self, posted: String) -> Pending {
        Pending::one(self.0.read_form(&posted))
    }

    #[napi(catch_unwind)]
    pub fn check(&self, settings: String) -> Pending {
        Pending::one(self.0.check(&settings))
    }

    #[napi(catch_unwind)]
    pub fn provider(&self, name: String, settings: String, has_key: bool) -> NewProvider {
        let (key, key_requests) = has_key.then(key::channel).unzip();
        NewProvider { provider: Pending::one(self.0.provider(name, &settings, key).map_ok(Provider)), key_requests }
    }

    #[napi(catch_unwind)]
    pub fn remove(&self) {
        self.0.remove();
    }
}

#[napi(object, object_from_js = false)]
pub struct NewProvider {
    pub provider: Pending,
    pub key_requests: Option<Pending>,
}
