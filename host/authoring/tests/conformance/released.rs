//! What was built on the released contract goes on working.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use serde_json::json;
use tolmach::{
    CallOptions, ErrorCode, ImageRequest, Job, Media, Network, Provider, Request, RerankRequest, Sampling,
    TranscriptionRequest, sandbox::ProviderSettings,
};
use tolmach_authoring::kit::{Case, Depth};

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

#[tokio::test]
async fn a_component_built_on_it_does_every_job() {
    let component = fs::read(tolmach_tests::build_component("tolmach-released")).unwrap();
    let adapter = tolmach_tests::builder().load_adapter(component).await.unwrap();
    let report = tolmach_authoring::kit::check(
        &adapter,
        &Case::read(&in_repository("tests/released/cases")).unwrap(),
        Depth::Usual,
    )
    .await;
    assert!(report.passed() && report.shown.len() == 7, "{report}");

    let network = Network::new(Default::default()).unwrap();
    let provider = adapter.provider(ProviderSettings::default(), &network).await.unwrap();
    let later_job = provider.rerank(RerankRequest::new("query", ["text"])).answer().await.unwrap_err();
    assert_eq!(later_job.code, ErrorCode::Unsupported, "{later_job}");
}

#[tokio::test]
async fn it_is_never_left_to_ignore_a_newer_value_in_silence() {
    let component = tolmach_tests::build_component("tolmach-released");
    let config =
        json!({"adapters": {"old": {"path": component}}, "providers": {"p": {"type": "old", "max_retries": 0}}});
    let host = tolmach_tests::host(config, "").await;
    let answer = async |job| host.call(job, CallOptions::default()).answer().await;
    let picture = Media::bytes("image/png", "dots");

    let words = TranscriptionRequest { word_timestamps: true, ..TranscriptionRequest::new(picture.clone()) };
    let mut tuned = vec![("word_timestamps", Job::Transcription(words))];
    for &name in Sampling::NAMES {
        let mut sampling = Sampling::default();
        sampling.set(name, "1").or_else(|_| sampling.set(name, r#"{"1":1}"#)).unwrap();
        let mut request = Request::prompt("Hi");
        request.set_sampling(sampling);
        tuned.push((name, Job::Text(request)));
    }
    for (name, job) in tuned {
        let warnings = answer(job).await.unwrap().warnings;
        assert!(warnings.len() == 1 && warnings[0].message.starts_with(&format!("`{name}` was left out")), "{name}");
    }

    let masked = ImageRequest { inputs: vec![picture.clone()], mask: Some(picture), ..ImageRequest::new("A cat") };
    let middle = Request { raw_prompt: Some("{".into()), suffix: Some("}".into()), ..Request::default() };
    for (capability, job) in [("`image-mask`", Job::Image(masked)), ("`suffix`", Job::Text(middle))] {
        let error = answer(job).await.unwrap_err();
        assert!(error.code == ErrorCode::Unsupported && error.message.contains(capability), "{error}");
    }
}

/// Each interface of a folder, without its comments and its white space.
fn definitions(folder: &str) -> BTreeSet<String> {
    let mut definitions = BTreeSet::new();
    for file in fs::read_dir(in_repository(folder)).unwrap() {
        let text = fs::read_to_string(file.unwrap().path()).unwrap();
        let code = text.lines().flat_map(|line| line.split("//").next()).flat_map(str::split_whitespace);
        let mut definition = String::new();
        let mut depth = 0;
        for letter in code.flat_map(str::chars) {
            definition.push(letter);
            depth += i32::from(letter == '{') - i32::from(letter == '}');
            if depth == 0 && matches!(letter, '}' | ';') {
                definitions.insert(std::mem::take(&mut definition));
            }
        }
    }
    definitions.retain(|definition| definition.starts_with("interface"));
    definitions
}

#[test]
fn no_released_interface_has_changed() {
    let released = definitions("tests/released/wit");
    let current = definitions("wit");
    let changed: Vec<_> =
        released.difference(&current).filter_map(|it| it["interface".len()..].split('{').next()).collect();
    assert_eq!(released.len(), 12);
    assert!(changed.is_empty(), "{changed:?} changed; grow the contract by `extra`, `custom` or a new interface");
}
