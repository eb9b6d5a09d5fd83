//! Every bundled adapter passes the kit with the cases in its folder.

use std::{path::Path, thread};

use tolmach_kit::{Case, Depth, ERROR_IN_A_200, INTERLEAVED_BLOCKS, Report};

use crate::load;

#[tokio::main(flavor = "current_thread")]
async fn faults_of(name: &str) -> Vec<String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../adapters/{name}/cases"));
    let cases = match Case::read(&folder) {
        Ok(cases) => cases,
        Err(error) => return vec![error.to_string()],
    };
    let adapter = load(name).await;
    let report = tolmach_kit::check(&adapter, &cases, Depth::Usual).await;
    let (description, _) = adapter.examine(&Default::default()).await.unwrap();
    let missing = hazards_due(&report, !description.asks.routes.is_empty()).filter(|it| !report.shown.contains(*it));
    let missing = missing.map(|hazard| format!("{name}: no case shows {hazard}"));
    missing.chain((!report.passed()).then(|| format!("{name}:\n{report}"))).collect()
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
