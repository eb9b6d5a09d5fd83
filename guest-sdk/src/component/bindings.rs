//! Generated code. Each exported interface has a world of its own, so that an adapter exports only its jobs.

#![allow(missing_docs, unsafe_code, clippy::all, clippy::undocumented_unsafe_blocks)]

pub mod types {
    wit_bindgen::generate!({
        path: "../wit",
        inline: "
            package tolmach:sdk-types;
            world types {
                import tolmach:adapter/requests@0.1.0;
                import tolmach:adapter/events@0.1.0;
            }
        ",
        world: "tolmach:sdk-types/types",
        generate_all,
        generate_unused_types: true,
        additional_derives: [PartialEq],
        additional_member_attributes: { "tolmach:adapter/common@0.1.0/error-code.custom": [#[serde(skip)]] },
        additional_type_attributes: {
            "tolmach:adapter/common@0.1.0/error-code": [#[derive(serde::Deserialize)] #[serde(rename_all = "kebab-case")]],
            "tolmach:adapter/events@0.1.0/finish-reason": [#[derive(serde::Deserialize)] #[serde(rename_all = "kebab-case")]],
            "tolmach:adapter/content@0.1.0/citation": [#[derive(Default)]],
            "tolmach:adapter/events@0.1.0/block-end": [#[derive(Default)]],
            "tolmach:adapter/events@0.1.0/progress": [#[derive(Default)]],
            "tolmach:adapter/events@0.1.0/transcript": [#[derive(Default)]],
            "tolmach:adapter/events@0.1.0/usage": [#[derive(Default)]],
            "tolmach:adapter/requests@0.1.0/embedding-request": [#[derive(Default)]],
            "tolmach:adapter/requests@0.1.0/image-request": [#[derive(Default)]],
            "tolmach:adapter/requests@0.1.0/speech-request": [#[derive(Default)]],
            "tolmach:adapter/requests@0.1.0/text-request": [#[derive(Default)]],
        },
    });
}

macro_rules! interface {
    ($name:ident, $wit:tt, { $($shared:tt => $module:ident),* } $(, default: $($default:tt),*)?) => {
        pub mod $name {
            wit_bindgen::generate!({
                path: "../wit",
                inline: $wit,
                pub_export_macro: true,
                additional_derives: [PartialEq],
                $(additional_type_attributes: { $($default: [#[derive(Default)]]),* },)?
                with: {
                    "tolmach:adapter/common@0.1.0": crate::component::bindings::types::tolmach::adapter::common,
                    $($shared: crate::component::bindings::types::tolmach::adapter::$module),*
                },
            });
        }
    };
}

macro_rules! streamed {
    ($name:ident, $wit:tt) => {
        interface!($name, $wit, {
            "tolmach:adapter/content@0.1.0" => content,
            "tolmach:adapter/requests@0.1.0" => requests,
            "tolmach:adapter/events@0.1.0" => events
        });
    };
}

interface!(
    base,
    "package tolmach:sdk-base; world base { export tolmach:adapter/base@0.1.0; }",
    {},
    default: "tolmach:adapter/base@0.1.0/asks", "tolmach:adapter/base@0.1.0/description"
);
interface!(
    models,
    "package tolmach:sdk-models; world models { export tolmach:adapter/models@0.1.0; }",
    {},
    default: "tolmach:adapter/models@0.1.0/model"
);
interface!(tokens, "package tolmach:sdk-tokens; world tokens { export tolmach:adapter/tokens@0.1.0; }", {
    "tolmach:adapter/content@0.1.0" => content,
    "tolmach:adapter/requests@0.1.0" => requests
});
streamed!(text, "package tolmach:sdk-text; world text { export tolmach:adapter/text@0.1.0; }");
streamed!(speech, "package tolmach:sdk-speech; world speech { export tolmach:adapter/speech@0.1.0; }");
streamed!(image, "package tolmach:sdk-image; world image { export tolmach:adapter/image@0.1.0; }");
streamed!(embedding, "package tolmach:sdk-embedding; world embedding { export tolmach:adapter/embedding@0.1.0; }");
streamed!(
    transcription,
    "package tolmach:sdk-transcription; world transcription { export tolmach:adapter/transcription@0.1.0; }"
);
interface!(
    rerank,
    "package tolmach:sdk-rerank; world rerank { export tolmach:adapter/rerank@0.1.0; }",
    { "tolmach:adapter/content@0.1.0" => content, "tolmach:adapter/events@0.1.0" => events },
    default: "tolmach:adapter/rerank@0.1.0/rerank-request"
);
interface!(
    relay,
    "package tolmach:sdk-relay; world relay { export tolmach:adapter/relay@0.1.0; }",
    { "tolmach:adapter/content@0.1.0" => content, "tolmach:adapter/events@0.1.0" => events },
    default: "tolmach:adapter/relay@0.1.0/relay-request"
);
