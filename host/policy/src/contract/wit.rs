//! The contract's generated types. Both generators give them the same shape, so one conversion serves both.
#![allow(missing_docs, unsafe_code, clippy::all, clippy::undocumented_unsafe_blocks)]

#[cfg(not(target_arch = "wasm32"))]
mod generated {
    wasmtime::component::bindgen!({ path: "../../wit", world: "everything", exports: { default: async } });

    pub use self::exports::tolmach::adapter as interfaces;
}

/// Here `base`, `models` and `text` also hold the functions with which a component calls its adapter.
#[cfg(target_arch = "wasm32")]
mod generated {
    wit_bindgen::generate!({
        inline: "package tolmach:policy;
                 world caller {
                     import tolmach:adapter/base@0.1.0;
                     import tolmach:adapter/models@0.1.0;
                     import tolmach:adapter/text@0.1.0;
                 }",
        path: "../../wit",
        world: "tolmach:policy/caller",
        generate_all,
        generate_unused_types: true,
    });

    pub use self::tolmach::adapter as interfaces;
}

pub use generated::{
    interfaces::*,
    tolmach::adapter::{common, content, events, requests},
};
