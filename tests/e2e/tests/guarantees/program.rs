//! The same guarantees through the program, with a stranger's adapter in a configuration file.

use std::{fs, process::Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Command;
use tolmach::sandbox::Digest;
use tolmach_mock::{CANARY_KEY, MockVendor};
use tolmach_tests::{program, provider, rogue_component};

use crate::{
    keys::mirror,
    rig::{events, fetch, with_ping},
};

struct Desk {
    folder: TempDir,
    vendor: MockVendor,
}

impl Desk {
    fn new(component: &[u8], pin: Digest) -> Self {
        let desk = Self { folder: tempfile::tempdir().unwrap(), vendor: MockVendor::start(with_ping(mirror(401))) };
        let adapter = json!({"path": "rogue.wasm", "sha256": pin, "allow": {"text": ["POST /chat"]}, "auth": "bearer"});
        let mut provider = provider("rogue");
        provider["limits"] = json!({"fuel": 1_000_000_000});
        provider["timeouts"] = json!({"idle": 1.5});
        let config = json!({"adapters": {"rogue": adapter}, "providers": {"p": provider}});
        fs::write(desk.folder.path().join("config.yaml"), config.to_string()).unwrap();
        fs::write(desk.folder.path().join("rogue.wasm"), component).unwrap();
        desk
    }

    /// The JSON result, and the log.
    async fn chat(&self, prompt: &str) -> (Value, String) {
        let mut command = Command::from(program());
        command.args(["chat", "--json", prompt, "--config"]).arg(self.folder.path().join("config.yaml"));
        let ran = command
            .env("URL", self.vendor.url())
            .env("TOLMACH_LOG", "trace")
            .stdin(Stdio::null())
            .output()
            .await
            .unwrap();
        let [out, log] = [ran.stdout, ran.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!out.contains(CANARY_KEY) && !log.contains(CANARY_KEY));
        let result: Value = serde_json::from_str(&out).unwrap_or_else(|_| panic!("{out}{log}"));
        assert_eq!(ran.status.success(), result["error"].is_null());
        (result, log)
    }
}

#[tokio::test]
async fn the_program_contains_a_rogue() {
    let component = fs::read(rogue_component()).unwrap();
    let desk = Desk::new(&component, Digest::of(&component));
    let tricks = [
        (json!("spin"), "fuel-exhausted"),
        (json!({"midway": "sleep"}), "timeout"),
        (json!("grow_memory"), "memory-exceeded"),
        (json!({"midway": "recurse"}), "adapter-crashed"),
        (json!("huge_string"), "contract-violation"),
        (events(&[&["started", "done", "done"]]), "contract-violation"),
        (fetch("POST /keys"), "denied"),
        (fetch("POST /chat/../keys"), "denied"),
        (json!({"fetch": {"request": "POST /chat", "headers": [["cookie", "a"]]}}), "denied"),
    ];
    for (trick, code) in tricks {
        assert_eq!(desk.chat(&trick.to_string()).await.0["error"]["code"], code, "{trick}");
    }
    assert_eq!(desk.vendor.connections(), 0);
    assert_eq!(desk.chat("echo my key").await.0["error"]["code"], "auth");

    let (flooded, log) = desk.chat(r#""flood_output""#).await;
    assert!(flooded["text"] == "flooded" && !log.contains("the prompt was") && !log.contains("\x1b]"));
    assert_eq!(desk.chat("ping").await.0["text"], "pong");
}

#[tokio::test]
async fn the_program_refuses_what_is_not_the_pinned_component() {
    for (bytes, pinned, why) in
        [("swapped", "original", "not the pinned"), ("(component)", "(component)", "it is text")]
    {
        let (result, _) = Desk::new(bytes.as_bytes(), Digest::of(pinned.as_bytes())).chat("ping").await;
        assert!(result["error"]["message"].as_str().unwrap().contains(why), "{result}");
    }
}
