//! The contract's generated types. Both generators give them the same shape, so one conversion serves both.
#![allow(missing_docs, unsafe_code, clippy::all, clippy::undocumented_unsafe_blocks)]

#[cfg(not(target_arch = "wasm32"))]
mod generated {
    wasmtime::component::bindgen!({ path: "../../wit", world: "everything", exports: { default: async } });

    pub use self::exports::tolmach::adapter as interfaces;
}

/// Here the interfaces also hold the functions with which a component calls its adapter.
#[cfg(target_arch = "wasm32")]
mod generated {
    wit_bindgen::generate!({
        inline: "package tolmach:policy;
                 world caller {
                     import tolmach:adapter/base@0.1.0;
                     import tolmach:adapter/models@0.1.0;
                     import tolmach:adapter/tokens@0.1.0;
                     import tolmach:adapter/text@0.1.0;
                     import tolmach:adapter/speech@0.1.0;
                     import tolmach:adapter/transcription@0.1.0;
                     import tolmach:adapter/image@0.1.0;
                     import tolmach:adapter/embedding@0.1.0;
                     import tolmach:adapter/rerank@0.1.0;
                     import tolmach:adapter/relay@0.1.0;
                 }",
        path: "../../wit",
        world: "tolmach:policy/caller",
        additional_derives: [serde::Serialize, serde::Deserialize],
        generate_all,
        generate_unused_types: true,
    });

    pub use self::tolmach::adapter as interfaces;
}

pub use generated::{
    interfaces::*,
    tolmach::adapter::{common, content, events, requests},
};
