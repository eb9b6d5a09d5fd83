//! The committed files are those that `make types` would write.

use std::{env, fs, path::Path};

use sha2::{Digest, Sha256};

const GENERATED: [&str; 3] = ["node/ts/model.ts", "python/python/tolmach/types.py", "../edge/js/model.d.ts"];

#[test]
fn the_committed_types_are_up_to_date() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let file = folder.join("schema.json");
    let schema = format!("{:#}\n", tolmach_types::schema());
    if env::var_os("UPDATE_SCHEMA").is_some() {
        return fs::write(file, schema).unwrap();
    }
    assert!(fs::read_to_string(file).unwrap() == schema, "schema.json is stale: run `make types`");

    // Each names the schema that it was made from, so this needs no generator.
    let digest = hex::encode(Sha256::digest(&schema));
    for generated in GENERATED {
        let text = fs::read_to_string(folder.join("..").join(generated)).unwrap();
        assert!(text.contains(&digest), "{generated} is stale: run `make types`");
    }
}
