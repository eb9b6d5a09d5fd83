//! Against the real cosign that `COSIGN` names. `make test-signing` runs these where there is only loopback.

use std::{
    env,
    process::{Command, Stdio},
};

use tolmach_tests::Described;

use super::{desk, mock_registry::MockRegistry, registry::Registry};
use crate::{Desk, Ran, run, terminal::Terminal};

const PASSWORD: &str = "pass wörd";

fn cosign(desk: &Desk, arguments: &[&str]) -> Ran {
    let mut command = Command::new(env::var_os("COSIGN").expect("COSIGN names the program"));
    command.args(arguments).current_dir(desk.path("")).env_clear().env("HOME", desk.path("home"));
    command.env("COSIGN_PASSWORD", PASSWORD).env("DOCKER_CONFIG", desk.path("docker"));
    run(command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()))
}

fn tolmach(desk: &Desk, arguments: &[&str]) -> Command {
    let mut command = desk.command(&[&["adapter"], arguments].concat());
    command.env("DOCKER_CONFIG", desk.path("docker"));
    command
}

/// Runs a test with the key pairs `ours` and `theirs`, on a real registry with no referrers API and a mock with one.
fn on_each_registry(test: impl Fn(&Desk, &str)) {
    let desk = desk();
    for name in ["ours", "theirs"] {
        cosign(&desk, &["generate-key-pair", "--output-key-prefix", name]).ok();
    }
    desk.write("acme.wasm", Described::version("1").build());
    let real = Registry::start(&desk);
    real.log_in(&desk);
    let mock = MockRegistry::start(200);
    for address in [real.address.clone(), mock.address()] {
        test(&desk, &address);
    }
}

#[test]
#[ignore = "needs cosign and a registry"]
fn cosign_verifies_what_is_pushed() {
    on_each_registry(|desk, address| {
        let reference = format!("{address}/team/acme:1");
        let push = || tolmach(desk, &["push", "acme.wasm", &reference, "--key", "ours.key"]);
        run(&mut push()).failed("set COSIGN_PASSWORD");
        run(push().env("COSIGN_PASSWORD", "wrong")).failed("the password is wrong");
        let pinned = run(push().env("COSIGN_PASSWORD", PASSWORD)).ok().out;

        let verify = |key| cosign(desk, &["verify", "--key", key, "--insecure-ignore-tlog", &reference]);
        let claims = verify("ours.pub").ok().json();
        assert_eq!(claims[0]["critical"]["image"]["docker-manifest-digest"], pinned.trim().split_once('@').unwrap().1);
        assert_ne!(verify("theirs.pub").status, Some(0));

        let mut terminal = Terminal::open(push());
        terminal.until("Password of ours.key: ");
        terminal.type_password(PASSWORD);
        assert!(!terminal.until("@sha256:").contains(PASSWORD));
    });
}

#[test]
#[ignore = "needs cosign and a registry"]
fn what_cosign_signs_is_verified_in_both_formats() {
    on_each_registry(|desk, address| {
        for is_bundle in [true, false] {
            desk.write("config.yaml", "");
            let reference = format!("{address}/acme-{is_bundle}:1");
            let push = || run(&mut tolmach(desk, &["push", "acme.wasm", &reference])).ok().out.trim().to_owned();
            let add = |more: &[&str]| run(&mut tolmach(desk, &[&["add", &reference, "-y"], more].concat()));
            let format = format!("--new-bundle-format={is_bundle}");
            let sign = |key, pinned: &str| {
                let offline = ["--use-signing-config=false", "--tlog-upload=false"];
                cosign(desk, &[&["sign", "--yes", "--key", key, &format, pinned], &offline[..]].concat()).ok()
            };

            let first = push();
            add(&["--key", "ours.pub"]).failed("it is not signed");
            sign("theirs.key", &first);
            add(&["--key", "ours.pub"]).failed("by another key");
            sign("ours.key", &first);
            add(&["--key", "ours.pub"]).ok();

            let second = push();
            add(&[]).failed("it is not signed");
            sign("ours.key", &second);
            add(&[]).ok();
        }
    });
}
