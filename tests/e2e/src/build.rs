//! What tests build for themselves.

use std::{env, path::PathBuf, process::Command, sync::LazyLock};

use crate::profile_folder;

/// The adapter that misbehaves on request. The first caller builds it.
pub fn rogue_component() -> &'static PathBuf {
    static BUILT: LazyLock<PathBuf> = LazyLock::new(|| build_component("tolmach-rogue"));
    &BUILT
}

/// Builds a package of the workspace as a component, and gives its path.
pub fn build_component(package: &str) -> PathBuf {
    let folder = profile_folder().with_file_name("adapters");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--quiet", "--package", package, "--target=wasm32-wasip2", "--profile=guest-dev"]);
    cargo.arg("--target-dir").arg(&folder).current_dir(env!("CARGO_MANIFEST_DIR")).env("CARGO_ENCODED_RUSTFLAGS", "");
    assert!(cargo.status().expect("Cargo runs").success(), "{package} did not build");
    folder.join(format!("wasm32-wasip2/guest-dev/{}.wasm", package.replace('-', "_")))
}

/// Builds an example with the features that the workspace's tests have, and gives its path.
pub fn build_example(name: &str) -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--quiet", "--workspace", "--example", name]);
    cargo.current_dir(env!("CARGO_MANIFEST_DIR"));
    assert!(cargo.status().expect("Cargo runs").success(), "{name} did not build");
    profile_folder().with_file_name("debug").join("examples").join(name)
}
