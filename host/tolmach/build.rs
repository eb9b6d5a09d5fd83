//! Builds the adapters and the edge's components whose features are on, and writes the table that embeds the adapters.

use std::{
    env,
    fmt::Write,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};

const TARGET: &str = "wasm32-wasip2";
const PREBUILT: &str = "TOLMACH_PREBUILT_ADAPTERS";
const EDGE: [&str; 7] =
    ["edge-front", "edge-gateway", "edge-guard", "edge-link", "edge-runner", "edge-signing-guard", "edge-stubs"];

fn main() {
    if let Err(error) = embed() {
        println!("cargo::error={error:#}");
    }
}

fn embed() -> Result<()> {
    let package = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut names = enabled_adapters(&package);
    if env::var_os("CARGO_FEATURE_EDGE_COMPONENTS").is_some() {
        names.extend(EDGE.map(String::from));
    }

    println!("cargo::rerun-if-env-changed={PREBUILT}");
    // A published crate has no workspace around it, so it carries its adapters ready made.
    let packaged = package.join("Cargo.toml.orig").exists().then(|| package.join("prebuilt"));
    let components = match env::var_os(PREBUILT).filter(|folder| !folder.is_empty()).map(PathBuf::from).or(packaged) {
        Some(folder) => {
            names.iter().map(|name| folder.join(format!("{name}.wasm"))).inspect(|path| watch(path)).collect()
        }
        None => build(&names, &package.join("../.."), &out)?,
    };

    let mut table = String::from("&[\n");
    for (name, component) in names.iter().zip(components) {
        // Another build may replace the original before this one has embedded it.
        let copy = out.join(format!("{name}.wasm"));
        fs::copy(&component, &copy).with_context(|| format!("can't read {}", component.display()))?;
        if EDGE.contains(&name.as_str()) {
            continue;
        }
        let manifest = package.join(format!("manifest/{name}.yaml"));
        writeln!(
            table,
            "Bundled {{ name: {name:?}, manifest: include_str!({manifest:?}), component: include_bytes!({copy:?}) }},"
        )?;
    }
    Ok(fs::write(out.join("adapters.rs"), table + "]")?)
}

/// The adapters that have a manifest and whose feature is on, in alphabetical order.
fn enabled_adapters(package: &Path) -> Vec<String> {
    let manifests = package.join("manifest");
    watch(&manifests);
    let features = env::var("CARGO_CFG_FEATURE").unwrap_or_default();
    let has_manifest = |feature: &&str| manifests.join(format!("{feature}.yaml")).exists();
    let mut names: Vec<_> = features.split(',').filter(has_manifest).map(String::from).collect();
    names.sort();
    names
}

/// Builds the adapters with one nested Cargo, and gives the paths of their components.
fn build(names: &[String], workspace: &Path, out: &Path) -> Result<Vec<PathBuf>> {
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let libraries = Command::new(env::var("RUSTC")?).args(["--print", "target-libdir", "--target", TARGET]).output()?;
    ensure!(
        Path::new(String::from_utf8_lossy(&libraries.stdout).trim()).is_dir(),
        "the bundled adapters need Rust's {TARGET} target: run `rustup target add {TARGET}`"
    );

    // Build, test and clippy each have an OUT_DIR of their own, but can share a folder beside their profile's.
    let profile_folder = out.ancestors().find(|folder| folder.ends_with("build")).and_then(Path::parent);
    let target_folder = profile_folder.and_then(Path::parent).unwrap_or(out).join("adapters");
    let profile = if env::var("PROFILE")? == "release" { "guest" } else { "guest-dev" };

    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.current_dir(workspace).args(["build", "--locked", "--lib", "--target", TARGET, "--profile", profile]);
    cargo.arg("--target-dir").arg(&target_folder).env("CARGO_BUILD_BUILD_DIR", &target_folder);
    cargo.args(names.iter().map(|name| format!("--package={}", source(name).0)));
    // The outer build's flags are for the host's processor. The adapters' are in the workspace's configuration.
    cargo.env_remove("CARGO_ENCODED_RUSTFLAGS");
    // The outer build's wrapper may be clippy. An empty value also overrides Cargo's configuration files.
    cargo.envs(["RUSTC_WRAPPER", "RUSTC_WORKSPACE_WRAPPER"].map(|name| (name, "")));
    // Cargo reads this script's standard output as instructions.
    ensure!(cargo.stdout(std::io::stderr()).status()?.success(), "the bundled adapters did not build");

    for file in [".cargo/config.toml", "Cargo.toml", "Cargo.lock", "guest-sdk/Cargo.toml"] {
        watch(&workspace.join(file));
    }
    let built = target_folder.join(TARGET).join(profile);
    let component = |name: &String| {
        let (package, folder) = source(name);
        let component = built.join(format!("{}.wasm", package.replace('-', "_")));
        watch(&workspace.join(folder).join("Cargo.toml"));
        watch_sources(&component.with_extension("d"))?;
        Ok(component)
    };
    names.iter().map(component).collect()
}

/// The package that builds a component, and its folder.
fn source(name: &str) -> (String, String) {
    match name.strip_prefix("edge-") {
        Some(part) => (format!("tolmach-{name}"), format!("edge/{part}")),
        None => (format!("tolmach-adapter-{name}"), format!("adapters/{name}")),
    }
}

/// Watches every file in a dependency list of Cargo's, which is one rule in Make's syntax.
fn watch_sources(list: &Path) -> Result<()> {
    let rule = fs::read_to_string(list).with_context(|| format!("can't read {}", list.display()))?;
    for source in rule.replace("\\ ", "\0").split_whitespace().skip(1) {
        watch(Path::new(&source.replace('\0', " ")));
    }
    Ok(())
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}
