//! What a component's own sections say about it.

use serde_json::{Value, json};
use tolmach::Digest;
use wasmparser::{Parser, Payload};

use crate::share::Fetched;

impl Fetched {
    /// The version of the contract that it was built on.
    pub fn contract_version(&self) -> Option<&str> {
        let (_, exports) = interfaces(&self.component);
        exports.into_iter().find_map(|name| name.strip_prefix("tolmach:adapter/base@"))
    }
}

/// The `config` of its artifact in a registry.
pub fn config(component: &[u8]) -> Value {
    let (imports, exports) = interfaces(component);
    json!({
        "created": jiff::Timestamp::now().to_string(),
        "architecture": "wasm",
        "os": "wasip2",
        "layerDigests": [format!("sha256:{}", Digest::of(component))],
        "component": {"imports": imports, "exports": exports},
    })
}

/// The names of its imports and of its exports.
fn interfaces(component: &[u8]) -> (Vec<&str>, Vec<&str>) {
    let mut imports = Vec::new();
    let mut exports = Vec::new();
    let mut depth = 0;
    for payload in Parser::new(0).parse_all(component).map_while(Result::ok) {
        match payload {
            Payload::Version { .. } => depth += 1,
            Payload::End(_) => depth -= 1,
            Payload::ComponentImportSection(section) if depth == 1 => {
                imports.extend(section.into_iter().flatten().map(|import| import.name.name));
            }
            Payload::ComponentExportSection(section) if depth == 1 => {
                exports.extend(section.into_iter().flatten().map(|export| export.name.name));
            }
            _ => {}
        }
    }
    (imports, exports)
}
