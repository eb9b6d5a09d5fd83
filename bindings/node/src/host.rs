//! A host.

use std::collections::HashMap;

use futures_util::TryFutureExt;
use napi_derive::napi;
use tolmach_bindings::{self as shared, CompileHelper, Settings, Source};

use crate::{pending::Pending, provider::Provider};

#[napi(object, object_to_js = false)]
pub struct HostSettings {
    pub path: Option<String>,
    pub json: Option<String>,
    /// `process.env`, which in a worker is not the process's.
    pub variables: HashMap<String, String>,
    pub compile_program: String,
    pub compile_arguments: Vec<String>,
    pub lazy: bool,
}

#[napi]
pub struct Host(pub(crate) shared::Host);

#[napi]
impl Host {
    #[napi(catch_unwind)]
    pub fn open(settings: HostSettings) -> Pending {
        let source = match (settings.path, settings.json) {
            (Some(path), _) => Source::Path(path.into()),
            (None, Some(json)) => Source::Json(json),
            (None, None) => Source::Usual,
        };
        let settings = Settings {
            compile_helper: Some(CompileHelper::new(settings.compile_program, settings.compile_arguments)),
            environment: settings.variables.into_iter().collect(),
            is_lazy: settings.lazy,
        };
        Pending::one(shared::Host::open(source, settings).map_ok(Self))
    }

    #[napi]
    pub fn provider(&self) -> Provider {
        Provider(self.0.provider())
    }

    #[napi]
    pub fn provider_names(&self) -> Vec<String> {
        self.0.provider_names().to_vec()
    }
}
