//! All calls draw on one memory budget.

mod adapters;
mod clients;

use serde_json::{Value, json};
use tolmach::Host;
use tolmach_tests::{provider, rogue_component};

use crate::rig::eventually;

const MIB: u64 = 1 << 20;
const BUDGET: u64 = 32 * MIB;

/// A provider of each of these types under the type's name, and a small budget.
fn config(types: &[&str]) -> Value {
    let mut config = json!({"memory_mib": BUDGET / MIB});
    for name in types {
        config["providers"][name] = provider(name);
    }
    if types.contains(&"rogue") {
        config["adapters"]["rogue"] = json!({"path": rogue_component(), "allow": {"text": ["POST /chat"]}});
    }
    config
}

async fn all_is_given_back(host: &Host) {
    eventually(|| host.memory().used() == 0).await;
}
