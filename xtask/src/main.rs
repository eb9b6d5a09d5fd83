//! `cargo xtask`: the steps of a release.

mod catalog;
mod dist;
mod package;

use std::{env, path::Path};

use anyhow::Result;
use clap::Parser;
use xshell::Shell;

#[derive(Parser)]
enum Task {
    /// Refresh the catalogue's limits, prices and ends of life
    Catalog(catalog::Catalog),
    /// Archive the program with its completions and its manual, in target/dist
    Dist(dist::Dist),
    /// Write the crates to publish to target/package, and build the program from them
    Package(package::Package),
}

fn main() -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let target = root.join(env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()));
    let shell = Shell::new()?;
    shell.change_dir(&root);
    match Task::parse() {
        Task::Catalog(catalog) => catalog.run(&shell),
        Task::Dist(dist) => dist.run(&shell, &target),
        Task::Package(package) => package.run(&shell, &target),
    }
}
