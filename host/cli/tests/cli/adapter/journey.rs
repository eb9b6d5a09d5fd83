//! The commands of `docs/guides/writing-adapters.md`, run as they stand in an empty folder.

use std::{env, fs, path::Path, process::Command};

use super::{desk, registry::Registry};

const MANUAL: &str = include_str!("../../../../../docs/guides/writing-adapters.md");

/// The first block of commands under a heading.
fn commands(heading: &str) -> &'static str {
    let (_, section) = MANUAL.split_once(&format!("# {heading}\n")).unwrap();
    section.split_once("```sh\n").unwrap().1.split_once("```").unwrap().0
}

fn follow(language: &str) {
    let desk = desk();
    let registry = Registry::start(&desk);
    let script = [commands(language), commands("Publish it and use it")].concat();
    let script =
        script.replace("registry.example", &registry.address).replace("http://localhost:11434/v1", &desk.vendor.url());
    let program = Path::new(env!("CARGO_BIN_EXE_tolmach")).parent().unwrap();
    fs::create_dir(desk.path("empty")).unwrap();

    let mut shell = Command::new("bash");
    shell.args(["-exc", &script]).current_dir(desk.path("empty")).env_remove("CARGO_TARGET_DIR");
    shell.env("PATH", format!("{}:{}", program.display(), env::var("PATH").unwrap()));
    shell.env("TOLMACH_CONFIG", desk.path("new/tolmach.yaml")).env("TOLMACH_CACHE", desk.path("cache"));
    let output = shell.env("DOCKER_CONFIG", registry.log_in(&desk)).output().unwrap();
    let out = String::from_utf8_lossy(&output.stdout);
    let err = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && out.trim_end().ends_with("Hello there"), "{out}\n{err}");
    assert!(out.contains("The adapter conforms.") && !err.contains("warning:"), "{out}\n{err}");
}

#[test]
#[ignore = "needs a registry, and builds a project"]
fn in_rust() {
    follow("In Rust");
}

#[test]
#[ignore = "needs a registry and Node, and takes minutes"]
fn in_javascript() {
    follow("In JavaScript");
}

#[test]
#[ignore = "needs a registry and Python, and takes minutes"]
fn in_python() {
    follow("In Python");
}
