//! The WIT contract, and the crossings between its types and the data model.
//!
//! `edge/caller` compiles `lift`, `lift_base` and `lower` over its own bindings, so they use nothing else of this crate.

mod exports;
mod lift;
mod lift_base;
mod lower;

pub use exports::{Export, Exports, StreamedJob};
pub use lift::{Lifted, Lifter};
pub use lift_base::{lift_description, lift_problems};
pub use tolmach_policy::{printable, violation};

use crate::ProviderSettings;

/// The generated types, under one name.
pub mod wit {
    wasmtime::component::bindgen!({ path: "../../wit", world: "adapter", exports: { default: async } });

    pub use self::{
        exports::tolmach::adapter::{
            base::{Description, Problem},
            models::Model,
        },
        tolmach::adapter::{common::*, content, events, requests},
    };
}

pub fn lower_config(settings: &ProviderSettings) -> wit::Config {
    wit::Config {
        provider_type: settings.provider_type.clone(),
        base_url: settings.grant.base_url.as_ref().map(ToString::to_string),
        options: settings.options.clone().map_or_else(|| "{}".into(), Into::into),
        extra: Vec::new(),
    }
}
