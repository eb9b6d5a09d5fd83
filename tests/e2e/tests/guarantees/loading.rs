//! Guarantees 1 to 8.

use std::{
    fs::{self, Permissions},
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::{Path, PathBuf},
    time::Duration,
};

use serde_json::json;
use tolmach::{
    ErrorCode, JobKind,
    sandbox::{Adapter, CompileHelper, Digest, LoadError, MAX_COMPONENT_BYTES, Sandbox, SandboxOptions},
};
use tolmach_tests::{Handmade, program, rogue_component};

use crate::rig::{Rig, fetch, network, ok, settings};

async fn load_with(options: SandboxOptions, bytes: Vec<u8>) -> Result<Adapter, LoadError> {
    Sandbox::new(options).unwrap().load(bytes, None).await
}

async fn load(bytes: impl Into<Vec<u8>>) -> Result<Adapter, LoadError> {
    load_with(SandboxOptions::default(), bytes.into()).await
}

async fn load_cached(cache: &Path, component: &Handmade) -> Adapter {
    load_with(SandboxOptions { cache: Some(cache.into()), ..SandboxOptions::default() }, component.build())
        .await
        .unwrap()
}

fn only_entry(cache: &Path) -> PathBuf {
    let [entry] =
        fs::read_dir(cache).unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>().try_into().unwrap();
    entry
}

#[tokio::test]
async fn g01_what_is_not_a_component_is_named() {
    let whole = Handmade::default().build();
    let mut oversized = whole.clone();
    oversized.resize(MAX_COMPONENT_BYTES + 1, 0);
    assert_eq!(load(oversized).await.unwrap_err(), LoadError::TooLarge);
    assert_eq!(load([0xfe, 0, 7, 0x80]).await.unwrap_err(), LoadError::NotWasm);
    assert_eq!(load([]).await.unwrap_err(), LoadError::NotWasm);
    assert_eq!(load("(component)").await.unwrap_err(), LoadError::Text);
    assert_eq!(load(wat::parse_str("(module)").unwrap()).await.unwrap_err(), LoadError::CoreModule);
    assert!(matches!(load(&whole[..whole.len() / 2]).await, Err(LoadError::Invalid(_))));
    let empty = load(wat::parse_str("(component)").unwrap()).await.unwrap_err();
    assert!(matches!(&empty, LoadError::Contract(why) if why.contains("base")), "{empty}");
    load(whole).await.unwrap().provider(settings("http://localhost"), &network()).await.unwrap();
}

#[tokio::test]
async fn g02_native_code_comes_only_from_the_hosts_own_cache() {
    let folder = tempfile::tempdir().unwrap();
    let cache = folder.path().join("cache");
    let component = Handmade::default();
    load_cached(&cache, &component).await;
    let entry = only_entry(&cache);
    let compiled = fs::read(&entry).unwrap();
    assert_eq!(load(compiled.clone()).await.unwrap_err(), LoadError::NativeCode);
    assert_eq!(cache.metadata().unwrap().mode() & 0o777, 0o700);

    // An entry is replaced by renaming, so the same inode means that it was used.
    let rebuilds = async || {
        let _held = fs::File::open(&entry).unwrap();
        let before = entry.metadata().unwrap().ino();
        load_cached(&cache, &component).await;
        entry.metadata().unwrap().ino() != before
    };
    assert!(!rebuilds().await);
    let mut damaged = compiled.clone();
    damaged[compiled.len() / 3] ^= 1;
    fs::write(&entry, damaged).unwrap();
    assert!(rebuilds().await);
    fs::set_permissions(&entry, Permissions::from_mode(0o666)).unwrap();
    assert!(rebuilds().await);

    let open_to_all = folder.path().join("open");
    fs::create_dir(&open_to_all).unwrap();
    fs::set_permissions(&open_to_all, Permissions::from_mode(0o777)).unwrap();
    load_cached(&open_to_all, &component).await;
    assert_eq!(fs::read_dir(&open_to_all).unwrap().count(), 0);
}

#[tokio::test]
async fn g02_an_entry_under_another_components_name_is_not_used() {
    let [honest, crashing] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let [honest, crashing] = [&honest, &crashing].map(|folder| folder.path().join("cache"));
    load_cached(&honest, &Handmade::default()).await;
    load_cached(&crashing, &Handmade { describe: "unreachable", ..Handmade::default() }).await;
    fs::copy(only_entry(&crashing), only_entry(&honest)).unwrap();
    load_cached(&honest, &Handmade::default()).await.examine(&settings("http://localhost")).await.unwrap();
}

#[tokio::test]
async fn a_cache_that_cannot_be_written_is_done_without() {
    let file = tempfile::NamedTempFile::new().unwrap();
    load_cached(&file.path().join("cache"), &Handmade::default())
        .await
        .examine(&settings("http://localhost"))
        .await
        .unwrap();
}

#[tokio::test]
async fn g03_a_wrong_digest_is_refused_before_parsing() {
    let sandbox = Sandbox::new(SandboxOptions::default()).unwrap();
    let bytes = Handmade::default().build();
    let pinned = Digest::of(&bytes);
    let refused = sandbox.load("not even wasm", Some(pinned)).await.unwrap_err();
    assert_eq!(refused, LoadError::WrongDigest { pinned, actual: Digest::of(b"not even wasm") });
    assert_eq!(sandbox.load(bytes, Some(pinned)).await.unwrap().digest(), pinned);
}

#[tokio::test]
async fn g04_costly_shapes_are_refused_unread() {
    let mut doubling = "(component $c0)".to_owned();
    for level in 1..40 {
        let inner = format!("(instance (instantiate $c{}))", level - 1);
        doubling += &format!("(component $c{level} {inner} {inner})");
    }
    let costly = [
        (Handmade::with(format!("(func {})", "nop ".repeat((1 << 20) + 1))), "bytes in one function"),
        (Handmade::with(format!("(func (local {}))", "i32 ".repeat(10_001))), "locals"),
        (Handmade { outer: doubling.leak(), ..Handmade::default() }, "nested instances"),
    ];
    for (component, what) in costly {
        let error = load(component.build()).await.unwrap_err();
        assert!(matches!(&error, LoadError::TooCostly(why) if why.contains(what)), "{error}");
    }
}

#[tokio::test]
async fn g04_the_helper_is_stopped_at_its_time_and_memory() {
    let helper = CompileHelper::new(program().get_program(), ["compile-adapter"]);
    let load = async |helper, component: &Handmade| {
        load_with(SandboxOptions { compile_helper: Some(helper), ..SandboxOptions::default() }, component.build()).await
    };
    // Every local lives across every loop, which costs the compiler the product of the two.
    let uses: String = (0..9000).map(|local| format!("local.get {local} global.set 0 ")).collect();
    let loops = "(loop global.get 0 br_if 0) ".repeat(50_000);
    let bomb = Handmade::with(format!(
        "(global (mut i32) (i32.const 0)) (func (local {}) {loops} {uses})",
        "i32 ".repeat(9000)
    ));

    let error = load(CompileHelper { time: Duration::from_secs(1), ..helper.clone() }, &bomb).await.unwrap_err();
    assert_eq!(error, LoadError::TooCostly("it takes longer than 1s".into()));
    // The program's allocator would map a GiB as it starts, and filling that takes long.
    let arguments =
        ["MIMALLOC_ARENA_RESERVE=32MiB", "RAYON_NUM_THREADS=2", helper.program.to_str().unwrap(), "compile-adapter"];
    let helper = CompileHelper { memory_mib: 160, ..CompileHelper::new("/usr/bin/env", arguments) };
    let error = load(helper.clone(), &bomb).await.unwrap_err();
    assert!(matches!(&error, LoadError::TooCostly(why) if why.contains("160 MiB")), "{error}");

    let invalid = load(helper.clone(), &Handmade::with("(func i32.add)")).await.unwrap_err();
    assert!(matches!(invalid, LoadError::Invalid(_)), "{invalid}");
    load(helper, &Handmade::default()).await.unwrap().examine(&settings("http://localhost")).await.unwrap();
}

#[tokio::test]
async fn g05_sockets_and_files_link_but_never_work() {
    let rig = Rig::new(ok).await;
    assert_eq!(rig.answer(json!({"reach_out": rig.vendor.address()})).await.text(), "worked: []");
    assert_eq!(rig.vendor.connections(), 0);
    rig.still_works().await;
}

#[tokio::test]
async fn g05_an_import_outside_wasi_fails_by_name() {
    for name in ["acme:secrets/store@1.0.0", "wasi:keyvalue/store@0.2.0", "wasi:http/client@0.3.0"] {
        let outer = format!(r#"(import "{name}" (instance (export "get" (func))))"#).leak();
        assert_eq!(
            load(Handmade { outer, ..Handmade::default() }.build()).await.unwrap_err(),
            LoadError::Import(name.into())
        );
    }
}

#[tokio::test]
async fn g06_threads_gc_and_memory64_fail_validation() {
    let features = [
        ("(memory 1 1 shared)", "threads"),
        ("(func (drop (i32.atomic.load (i32.const 0))))", "threads"),
        ("(type (struct (field i32)))", "gc"),
        ("(memory i64 1)", "memory64"),
    ];
    for (module, feature) in features {
        let error = load(Handmade::with(module).build()).await.unwrap_err();
        assert!(matches!(&error, LoadError::Invalid(why) if why.contains(feature)), "{error}");
    }
}

#[tokio::test]
async fn g07_another_contract_version_is_named_beside_ours() {
    for version in ["0.2.0", "1.1.0", "0.1.0-rc.1"] {
        let error = load(Handmade { version, ..Handmade::default() }.build()).await.unwrap_err();
        assert_eq!(
            error.to_string(),
            format!("it is built for version {version} of the contract, and this host has 0.1.0")
        );
    }
    load(Handmade { version: "0.1.3", ..Handmade::default() }.build()).await.unwrap();
}

#[tokio::test]
async fn g07_a_function_of_the_wrong_type_fails_the_load() {
    let mut bytes = fs::read(rogue_component()).unwrap();
    while let Some(at) = bytes.windows(11).position(|window| window == b"temperature") {
        bytes[at..at + 11].copy_from_slice(b"temperament");
    }
    let error = load(bytes).await.unwrap_err();
    assert!(
        matches!(&error, LoadError::Contract(why) if why.contains("`generate` of `text` has the wrong type")),
        "{error}"
    );
}

#[tokio::test]
async fn g08_the_grant_wins_over_what_the_adapter_asks_for() {
    let rig = Rig::new(ok).await;
    assert_eq!(rig.provider.description().asks.routes[&JobKind::Text], ["POST /**", "GET https://*/**"]);
    assert_eq!(
        rig.provider.description().jobs,
        [JobKind::Text, JobKind::Rerank, JobKind::Models],
        "it claims speech, but doesn't export it"
    );
    rig.denies(fetch("POST /files"), "POST /files").await;
    rig.denies(json!({"fetch": {"request": "POST /chat", "headers": [["x-account", "other"]]}}), "x-account").await;
    rig.still_works().await;
    assert_eq!(rig.vendor.received()[0].target, "/v1/chat", "it asked for the key in the query");
}

#[tokio::test]
async fn g08_no_grant_means_no_network() {
    let rig = Rig::with(ok, |settings, _| settings.grant.allow.clear()).await;
    rig.fails(fetch("POST /chat"), ErrorCode::Denied, "allow.text").await;
    assert_eq!(rig.vendor.connections(), 0);

    let errand = json!({"describe": {"request": "POST /chat"}});
    let rig = Rig::with(ok, |settings, _| settings.options = Some(errand.into())).await;
    assert_eq!(rig.vendor.connections(), 0, "`describe` has no network, whatever is granted");
    rig.still_works().await;
}
