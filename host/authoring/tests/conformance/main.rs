//! The kit over every bundled adapter, and the kit's own judgement.

mod bundled;
mod judgement;
mod recording;
mod released;
mod tokens;

use tolmach_sandbox::Adapter;

async fn load(name: &str) -> Adapter {
    let bundled = tolmach::bundled::ADAPTERS.iter().find(|adapter| adapter.name == name).unwrap();
    tolmach_tests::builder().load_adapter(bundled.component).await.unwrap()
}
