use std::fs;

use serde_json::json;
use tolmach::{ConfigFile, Environment, Provider, Request};
use tolmach_mock::{MockVendor, openai};
use tolmach_tests::builder;

const SAMPLE: &str =
    "# Café\nproviders:\n  gpt:\n    type: openai\n    api_key: key\n    default_model: >-\n      gpt-5\n";

#[test]
fn a_file_saved_on_windows_gives_the_same_result() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tolmach.yaml");
    let read = |bytes: Vec<u8>| {
        fs::write(&path, bytes).unwrap();
        ConfigFile::read(&path).and_then(|file| file.config()).map(|config| format!("{config:?}"))
    };
    let expected = read(SAMPLE.into()).unwrap();
    let windows = format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n"));
    assert_eq!(read(windows.clone().into()).unwrap(), expected);
    assert_eq!(read(windows.encode_utf16().flat_map(u16::to_le_bytes).collect()).unwrap(), expected);
    assert!(read(b"\n# Caf\xe9".into()).unwrap_err().to_string().contains("line 2 is not UTF-8"));
}

#[test]
fn an_empty_file_has_no_providers_whatever_keys_are_set() {
    for text in ["", "# nothing\n", "providers:\n", "{}"] {
        let environment = Environment::from_iter([("OPENAI_API_KEY", "key")]);
        assert!(ConfigFile::parse(text).unwrap().environment(environment).config().unwrap().providers.is_empty());
    }
}

#[tokio::test]
async fn paths_are_relative_to_the_file_and_a_new_key_takes_effect() {
    let vendor = MockVendor::start_tls(&["127.0.0.1", "localhost"], |_| openai::streamed(&["Hi"]));
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, content: &[u8]| fs::write(folder.path().join(name), content).unwrap();
    let component = tolmach::bundled::ADAPTERS.iter().find(|adapter| adapter.name == "openai").unwrap().component;
    let config = json!({
        "providers": {"p": {"type": "acme", "base_url": vendor.url(), "api_key_file": "key", "default_model": "m"}},
        "adapters": {"acme": {"path": "./acme.wasm", "allow": {"text": ["POST /chat/completions"]}, "auth": {"header": "x-key"}}},
        "ca_file": "ca.pem",
    });
    write("tolmach.json", config.to_string().as_bytes());
    write("acme.wasm", component);
    write("ca.pem", vendor.authority_pem().unwrap().as_bytes());
    write("key", b"first\n");

    let host = builder().build(ConfigFile::read(folder.path().join("tolmach.json")).unwrap().draft()).await.unwrap();
    assert_eq!(host.generate(Request::prompt("?")).answer().await.unwrap().text(), "Hi");
    write("key", b"the second\n");
    host.generate(Request::prompt("?")).answer().await.unwrap();
    let received = vendor.received();
    assert_eq!(
        received.iter().map(|request| request.header("x-key").unwrap()).collect::<Vec<_>>(),
        ["first", "the second"]
    );
}
