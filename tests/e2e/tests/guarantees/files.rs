//! Guarantees 39 to 42.

use std::{fs, os::unix::fs::symlink, path::PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;
use tolmach::{ErrorCode, Provider, ProviderConfig, Request, sandbox::Files};
use tolmach_tests::{builder, config, host, rogue_component};

use crate::rig::{Rig, eventually, ok, until_text};

/// A folder as Hugging Face's cache has it: the granted path is a link to a file elsewhere, and both have neighbours.
struct Shelf {
    folder: TempDir,
    content: Vec<u8>,
}

impl Shelf {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut content = vec![0; 3_000_001];
        fastrand::Rng::with_seed(39).fill(&mut content);
        let shelf = Self { folder, content };
        for name in ["blobs", "snapshot"] {
            fs::create_dir(shelf.path(name)).unwrap();
            fs::write(shelf.path(name).join("secret"), "secret").unwrap();
        }
        fs::write(shelf.path("blobs/1234"), &shelf.content).unwrap();
        symlink("../blobs/1234", shelf.path("snapshot/weights")).unwrap();
        shelf
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    async fn rig(&self) -> Rig {
        let mut files = Files::default();
        files.grant("data.bin", &self.path("snapshot/weights")).await.unwrap();
        Rig::with(ok, |settings, _| (settings.files, settings.limits.fuel) = (files, Some(u64::MAX))).await
    }

    /// What the rogue says when it has read the file in its three ways.
    fn read(&self) -> String {
        let sum = self.content.iter().fold(0_u32, |sum, &byte| sum.wrapping_mul(31).wrapping_add(byte.into()));
        vec![format!("{} {sum}", self.content.len()); 3].join(",")
    }
}

async fn play(rig: &Rig, trick: Value) -> String {
    rig.answer(json!({"files": trick})).await.text()
}

#[tokio::test]
async fn g39_a_granted_file_shows_under_its_name_and_nothing_else_does() {
    let shelf = Shelf::new();
    let rig = shelf.rig().await;
    assert_eq!(play(&rig, json!("list")).await, "/files\n/files/data.bin true 3000001 None");
    let read = || play(&rig, json!({"read": "data.bin"}));
    assert_eq!(tokio::join!(read(), read()), (shelf.read(), shelf.read()), "calls share no cursor");

    let names =
        ["weights", "1234", "secret", "..", "../secret", "../blobs/secret", "data.bin/..", "data.bin/../secret"];
    let odd = ["/", "/files/../secret", "DATA.BIN", "data.bin\0", "..\\secret", "data.bin"];
    let real = ["snapshot/weights", "snapshot/secret", "blobs/1234", ""].map(|name| shelf.path(name));
    let paths = [names.map(PathBuf::from).as_slice(), &odd.map(PathBuf::from), &real].concat();
    assert_eq!(play(&rig, json!({"find": paths})).await, "data.bin");

    assert_eq!(play(&Rig::new(ok).await, json!("list")).await, "no folder", "asking for a file grants none");
}

#[tokio::test]
async fn g39_the_operator_grants_files_in_the_configuration() {
    let shelf = Shelf::new();
    let text = |path: PathBuf, name: &str| {
        json!({
            "adapters": {"rogue": {"path": rogue_component(), "files": {"data.bin": shelf.path("snapshot/weights")}}},
            "providers": {"one": {"type": "rogue"}, "two": {"type": "rogue", "files": {name: path}}},
        })
    };
    let host = host(text(shelf.path("blobs/secret"), "data.bin"), "").await;
    for (provider, size) in [("one", 3_000_001), ("two", 6)] {
        let request = Request { model: Some(provider.into()), ..Request::prompt(json!({"files": "list"}).to_string()) };
        let listed = host.generate(request).answer().await.unwrap().text();
        assert_eq!(listed, format!("/files\n/files/data.bin true {size} None"));
    }

    let users =
        ProviderConfig { files: [("x".into(), shelf.path("blobs/secret"))].into(), ..ProviderConfig::new("rogue") };
    let error = host.make_provider("mine", &users).await.err().unwrap();
    assert!(error.message.contains("mine.files: no file is read"), "{error}");

    rustix::fs::mkfifoat(rustix::fs::CWD, shelf.path("pipe"), 0o600.into()).unwrap();
    for (path, name, words) in [
        ("blobs", "x", "not a regular file"),
        ("pipe", "x", "not a regular file"),
        ("absent", "x", "No such file"),
        ("blobs/1234", "a/b", "only letters"),
    ] {
        let error = builder().build(config(text(shelf.path(path), name), "")).await.unwrap_err().to_string();
        assert!(error.contains(&format!("providers.two.files.{name}")) && error.contains(words), "{error}");
    }
}

#[tokio::test]
async fn g40_nothing_can_be_changed() {
    let shelf = Shelf::new();
    let modified = || fs::metadata(shelf.path("blobs/1234")).unwrap().modified().unwrap();
    let before = modified();
    assert_eq!(play(&shelf.rig().await, json!({"change": "data.bin"})).await, "");
    assert!(fs::read(shelf.path("snapshot/weights")).unwrap() == shelf.content && modified() == before);
    assert_eq!(["blobs", "snapshot"].map(|name| fs::read_dir(shelf.path(name)).unwrap().count()), [2, 2]);
}

#[tokio::test]
async fn g41_a_link_that_is_bent_later_leads_nowhere_new() {
    let shelf = Shelf::new();
    let rig = shelf.rig().await;
    for name in ["snapshot/weights", "blobs/1234"] {
        fs::remove_file(shelf.path(name)).unwrap();
        symlink("secret", shelf.path(name)).unwrap();
    }
    assert_eq!(play(&rig, json!({"read": "data.bin"})).await, shelf.read());
}

#[tokio::test(flavor = "current_thread")]
async fn g42_reads_are_bounded_and_share_the_thread() {
    let shelf = Shelf::new();
    let rig = shelf.rig().await;
    assert_eq!(play(&rig, json!({"gulp": "data.bin"})).await, "1048576 1048576 0");
    rig.fails(json!({"files": {"leak_readers": "data.bin"}}), ErrorCode::MemoryExceeded, "too many resources").await;

    let mut reading = rig.start(json!({"midway": {"files": {"read_forever": "data.bin"}}}));
    until_text(&mut reading, "word").await;
    assert_eq!(rig.provider.generate(Request::prompt("ping")).answer().await.unwrap().text(), "pong");
    assert_eq!(rig.provider.calls_running(), 1);
    drop(reading);
    eventually(|| rig.provider.calls_running() == 0).await;
}
