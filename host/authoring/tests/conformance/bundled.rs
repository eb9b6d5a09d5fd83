//! Every bundled adapter passes the kit with the cases in its folder.

use std::{fs, path::Path, thread};

use serde_json::json;
use tempfile::TempDir;
use tolmach_authoring::kit::{Case, Depth, ERROR_IN_A_200, INTERLEAVED_BLOCKS, Report};
use tolmach_sandbox::{Adapter, ProviderSettings};
use tolmach_tiny_model::TinyModel;

use crate::load;

#[tokio::main(flavor = "current_thread")]
async fn faults_of(name: &str) -> Vec<String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../adapters/{name}/cases"));
    let copy = (name == "local").then(|| with_models(&folder));
    let cases = match Case::read(copy.as_ref().map_or(&folder, TempDir::path)) {
        Ok(cases) => cases,
        Err(error) => return vec![error.to_string()],
    };
    let adapter = load(name).await;
    let report = tolmach_authoring::kit::check(&adapter, &cases, Depth::Usual).await;
    let (description, _) = adapter.examine(&Default::default()).await.unwrap();
    let missing = hazards_due(&report, !description.asks.routes.is_empty()).filter(|it| !report.shown.contains(*it));
    let missing = missing.map(|hazard| format!("{name}: no case shows {hazard}"));
    let is_undeclared = description.options_schema.is_none() && has_options(&adapter).await;
    let missing = missing.chain(is_undeclared.then(|| format!("{name}: it does not declare its options")));
    missing.chain((!report.passed()).then(|| format!("{name}:\n{report}"))).collect()
}

async fn has_options(adapter: &Adapter) -> bool {
    let settings = ProviderSettings { options: Some(json!({"unknown": 1}).into()), ..ProviderSettings::default() };
    let (_, problems) = adapter.examine(&settings).await.unwrap();
    !problems.iter().any(|problem| problem.message.ends_with("this adapter has none"))
}

/// A copy of the cases, beside the models that they name.
fn with_models(cases: &Path) -> TempDir {
    let copy = tempfile::tempdir().unwrap();
    for case in fs::read_dir(cases).unwrap().map(Result::unwrap) {
        fs::copy(case.path(), copy.path().join(case.file_name())).unwrap();
    }
    for (name, model) in [("saying.gguf", TinyModel::saying("Paris.")), ("endless.gguf", TinyModel::endless())] {
        fs::write(copy.path().join(name), model.to_gguf()).unwrap();
    }
    copy
}

/// A chat adapter must show each hazard that its wire can have.
fn hazards_due(report: &Report, has_vendor: bool) -> impl Iterator<Item = &'static str> {
    let declares = |claim| report.declared.contains(claim);
    let is_chat = has_vendor && declares("text");
    let has_blocks = declares("tools") || declares("reasoning");
    [is_chat.then_some(ERROR_IN_A_200), (is_chat && has_blocks).then_some(INTERLEAVED_BLOCKS)].into_iter().flatten()
}

#[test]
fn every_bundled_adapter_conforms() {
    let runs =
        Vec::from_iter(tolmach::bundled::ADAPTERS.iter().map(|adapter| thread::spawn(|| faults_of(adapter.name))));
    let faults: Vec<_> = runs.into_iter().flat_map(|run| run.join().unwrap()).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}
