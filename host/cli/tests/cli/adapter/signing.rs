//! Signed pushes, and the key that an installation pins.

use tolmach_tests::Described;

use super::{config, desk, mock_registry::MockRegistry};
use crate::{Desk, Ran, run};

/// A desk with the key pairs `ours` and `theirs`, and a registry.
struct Publisher {
    desk: Desk,
    registry: MockRegistry,
}

impl Publisher {
    fn new(referrers: u16) -> Self {
        let desk = desk();
        for name in ["ours", "theirs"] {
            let pair = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap();
            desk.write(&format!("{name}.key"), pair.serialize_pem());
            desk.write(&format!("{name}.pub"), format!("\u{feff}{}", pair.public_key_pem().replace('\n', "\r\n")));
        }
        Self { desk, registry: MockRegistry::start(referrers) }
    }

    fn reference(&self, repository: &str) -> String {
        format!("{}/{repository}:latest", self.registry.address())
    }

    /// Gives the manifest's digest in hexadecimal.
    fn push(&self, repository: &str, adapter: Described, more: &[&str]) -> String {
        self.desk.write("acme.wasm", adapter.build());
        let mut push = self.desk.bare(&[&["adapter", "push", "acme.wasm", &self.reference(repository)], more].concat());
        run(&mut push).ok().out.trim().rsplit(':').next().unwrap().into()
    }

    fn add(&self, repository: &str, more: &[&str]) -> Ran {
        self.desk.run(&[&["adapter", "add", &self.reference(repository)], more].concat())
    }
}

#[test]
fn a_signature_is_found_whether_or_not_the_registry_lists_referrers() {
    for status in [200, 404, 400] {
        let publisher = Publisher::new(status);
        let digest = publisher.push("acme", Described::version("1"), &["--key", "ours.key"]);
        publisher.add("acme", &["-y", "--key", "theirs.pub"]).failed("it is signed, but by another key");
        assert!(publisher.add("acme", &["-y", "--key", "ours.pub"]).ok().out.contains("It is signed by the key"));
        let has_tag =
            publisher.registry.stored.lock().unwrap().contains_key(&format!("/v2/acme/manifests/sha256-{digest}"));
        assert_eq!(has_tag, status != 200);
    }
}

#[test]
fn an_upgrade_needs_the_pinned_key() {
    let publisher = Publisher::new(404);
    let desk = &publisher.desk;
    let first = publisher.push("acme", Described::version("1"), &["--key", "ours.key"]);
    publisher.add("acme", &["-y", "--key", "ours.pub"]).ok();
    let before = config(desk);

    let second = publisher.push("acme", Described::version("2"), &[]);
    publisher.add("acme", &["-y"]).failed("it is not signed");
    for name in [&[][..], &["--name", "acme"]] {
        desk.run(&[&["adapter", "add", "acme.wasm", "-y"], name].concat()).failed("a file or a URL has no signature");
    }
    let tag = |digest: &str| format!("/v2/acme/manifests/sha256-{digest}");
    let signatures = publisher.registry.stored.lock().unwrap()[&tag(&first)].clone();
    publisher.registry.stored.lock().unwrap().insert(tag(&second), signatures);
    publisher.add("acme", &["-y"]).failed("made for another artifact");

    publisher.push("acme", Described { kind: Some("renamed"), ..Described::version("2") }, &[]);
    publisher.add("acme", &["-y"]).failed("it is not signed");
    publisher.push("mirror", Described::version("2"), &[]);
    publisher.add("mirror", &["-y"]).failed("it is not signed");
    publisher.push("acme", Described::version("3"), &["--key", "theirs.key"]);
    publisher.add("acme", &["-y"]).failed("by another key; if its publisher has a new key");
    publisher.add("acme", &["-y", "--key", "theirs.pub"]).failed("is pinned, and --key gives");
    assert_eq!(config(desk), before);

    publisher.push("acme", Described::version("10.0"), &["--key", "ours.key"]);
    assert!(publisher.add("acme", &[]).ok().out.contains("It replaces version 1 with 10.0."));
    assert_eq!(desk.run(&["adapter", "list", "--json"]).ok().json()[0]["version"], "10.0");

    // Whoever controls the registry can move the tag back to any version that was once signed.
    publisher.push("acme", Described::version("9.1"), &["--key", "ours.key"]);
    assert!(publisher.add("acme", &[]).failed("add --yes").out.contains("9.1, which is older"));
}

#[test]
fn the_key_changes_only_on_purpose() {
    let publisher = Publisher::new(200);
    publisher.push("acme", Described::version("1"), &["--key", "ours.key"]);
    publisher.add("acme", &["-y", "--key", "ours.pub"]).ok();
    publisher.add("acme", &["-y", "--new-key", "theirs.pub"]).failed("by another key");
    publisher.push("acme", Described::version("2"), &["--key", "theirs.key"]);
    assert!(
        publisher
            .add("acme", &["--new-key", "theirs.pub"])
            .failed("add --yes")
            .out
            .contains("- adapters.acme.public_key")
    );
    publisher.add("acme", &["-y", "--new-key", "theirs.pub"]).ok();
    publisher.push("acme", Described::version("3"), &["--key", "ours.key"]);
    publisher.add("acme", &["-y"]).failed("by another key");

    // A pin that can't be read is no reason to take anything.
    publisher.desk.write("config.yaml", config(&publisher.desk).replace("MFkw", "????"));
    publisher.add("acme", &["-y"]).failed("adapters.acme.public_key: it is not a public key");
}

#[test]
fn with_an_unusable_key_nothing_is_pushed() {
    let publisher = Publisher::new(200);
    let push = ["adapter", "push", "some.wasm", &publisher.reference("acme"), "--key", "ours.pub"];
    run(&mut publisher.desk.bare(&push)).failed("can't sign with ours.pub: it is not a private key");
    assert!(publisher.registry.stored.lock().unwrap().is_empty());
}
