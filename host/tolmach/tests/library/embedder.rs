//! A program that is its own compile helper.

use std::{fs, process::Command};

use tolmach_tests::build_example;

#[test]
fn it_takes_an_upload_from_its_review_to_an_answer() {
    let program = build_example("upload");
    let folder = tempfile::tempdir().unwrap();
    let cache = folder.path().join("cache");
    let echo = tolmach::bundled::ADAPTERS.iter().find(|adapter| adapter.name == "echo").unwrap();
    fs::write(folder.path().join("echo.wasm"), echo.component).unwrap();
    let run = |field: &str| {
        let mut command = Command::new(&program);
        command.env_clear().env("TOLMACH_CACHE", &cache).current_dir(folder.path());
        let output = command.args(["echo.wasm", "Hello there", field]).output().unwrap();
        [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap())
    };

    assert_eq!(run("options.wait_ms=1"), ["Hello there\n", ""]);
    assert_eq!(fs::read_dir(&cache).unwrap().count(), 1);
    let [answer, complaints] = run("options.wait_ms=soon");
    assert!(answer.is_empty() && complaints.starts_with("options.wait_ms: it must be of the type"), "{complaints}");
}
