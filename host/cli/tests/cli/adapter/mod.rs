//! `tolmach adapter`. The tests that need a real registry are ignored here, and run by `make test-authoring`.

mod cosign;
mod https;
mod install;
mod journey;
mod manage;
mod mock_registry;
mod registry;
mod signing;

use std::fs;

use tolmach::Digest;
use tolmach_mock::{Reply, openai};

use crate::{Desk, run, terminal::Terminal};

fn bundled(name: &str) -> &'static [u8] {
    tolmach::bundled::ADAPTERS.iter().find(|adapter| adapter.name == name).unwrap().component
}

/// A desk with `some.wasm`, which speaks OpenAI's wire, and a vendor that also serves that file.
fn desk() -> Desk {
    let desk = Desk::new(|request| match request.target.as_str() {
        "/moved?token=secret" => Reply::status(302).header("location", "/some.wasm"),
        "/some.wasm" => Reply::status(200).chunk(bundled("openai")),
        "/chat/completions" => openai::streamed(&["Hello", " there"]),
        _ => Reply::status(404),
    });
    desk.write("some.wasm", bundled("openai"));
    desk.write("config.yaml", "# Mine.\nproviders: {} # None yet.\n");
    desk
}

fn config(desk: &Desk) -> String {
    fs::read_to_string(desk.path("config.yaml")).unwrap()
}

#[test]
fn inspect_shows_what_a_component_asks_for() {
    let desk = desk();
    let shown = run(&mut desk.bare(&["adapter", "inspect", "some.wasm"])).ok().out;
    for expected in [
        "0.1.0",
        "bearer",
        "Call POST /chat/completions at its vendor, to write text",
        &Digest::of(bundled("openai")).to_string(),
    ] {
        assert!(shown.contains(expected), "{shown}");
    }
    let all = run(&mut desk.bare(&["adapter", "inspect", "openai", "--json"])).ok().json();
    assert_eq!((&all["contract"], &all["size"]), (&"0.1.0".into(), &bundled("openai").len().into()));
    run(&mut desk.bare(&["adapter", "inspect", "config.yaml"])).failed("it is text");
}

#[test]
fn an_added_file_is_pinned_and_chats() {
    let desk = desk();
    let digest = Digest::of(bundled("openai"));
    let url = desk.vendor.url();
    let before = config(&desk);
    let add = ["adapter", "add", "some.wasm", "--name", "acme", "--base-url", &url, "--key-variable", "KEY", "--yes"];
    desk.run(&add[..3]).failed("it calls itself `openai`, which is a bundled type");
    desk.run(&add[..9]).failed("add --yes");
    desk.run(&[&add[..], &["--sha256", &Digest::of(b"").to_string()]].concat()).failed("not the one given");
    assert_eq!((config(&desk), desk.files()), (before, vec!["some.wasm".into()]));

    assert!(desk.run(&add).ok().out.contains(r#"+ adapters.acme.allow.text: "POST /chat/completions""#));
    assert!(config(&desk).starts_with("# Mine.\nproviders: # None yet.\n  acme:\n"), "{}", config(&desk));
    assert!(desk.run(&add[..9]).ok().out.contains("has it already"));
    fs::remove_file(desk.path("some.wasm")).unwrap();
    assert_eq!(desk.run(&["chat", "-m", "acme/m", "Hi"]).ok().out.trim(), "Hello there");
    assert!(desk.run(&["adapter", "inspect", "acme"]).ok().out.contains(&digest.to_string()));

    desk.write(&format!("adapters/{digest}.wasm"), bundled("echo"));
    desk.run(&["chat", "-m", "acme/m", "Hi"]).failed("not the pinned");
}

#[test]
fn a_url_is_fetched_and_its_query_is_never_shown() {
    let desk = desk();
    let add =
        |path: &str| desk.run(&["adapter", "add", &format!("{}{path}", desk.vendor.url()), "--name", "acme", "-y"]);
    assert!(!add("/gone?token=secret").failed("404").err.contains("secret"));
    assert!(!(add("/moved?token=secret").ok().out + &config(&desk)).contains("secret"));
    desk.run(&["check"]).ok();
}

#[test]
fn a_terminal_is_asked_and_an_interruption_changes_nothing() {
    let desk = desk();
    let before = config(&desk);
    let command = || desk.command(&["adapter", "add", "some.wasm", "--name", "acme"]);
    let mut terminal = Terminal::open(command());
    assert!(terminal.until("[y/N] ").contains("POST /chat/completions"));
    drop(terminal);
    for (answer, result) in [("\n", "nothing was changed"), ("y\n", "Installed `acme`")] {
        assert_eq!(config(&desk), before);
        let mut terminal = Terminal::open(command());
        terminal.until("[y/N] ");
        terminal.press(answer);
        terminal.until(result);
    }
    assert_ne!(config(&desk), before);
}

#[test]
fn a_new_project_has_everything_and_replaces_nothing() {
    let desk = desk();
    for (language, file) in
        [("rust", "vendor/tolmach-sdk/wit/world.wit"), ("js", "wit/deps/tolmach/world.wit"), ("python", "adapter.py")]
    {
        let new = || run(&mut desk.bare(&["adapter", "new", language, "--lang", language]));
        assert!(new().ok().out.contains("tolmach adapter test"));
        assert!([file, ".gitignore", "cases/chat.yaml"].iter().all(|file| desk.path(language).join(file).is_file()));
        new().failed("exists already");
    }
}

#[test]
fn the_kit_records_a_case_and_fails_unshown_claims() {
    let desk = desk();
    run(&mut desk.bare(&["adapter", "test", "some.wasm"])).failed("add --cases PATH");
    desk.write("cases/new.yaml", format!("base_url: {}\nrequest: {{ prompt: Hi }}", desk.vendor.url()));
    let record = ["adapter", "test", "some.wasm", "--record", "cases/new.yaml", "--key-variable", "KEY"];
    let ran = run(&mut desk.bare(&record)).failed("no case shows the capability `tools`");
    assert!(ran.out.contains("ok   new ("), "{ran:?}");
}

#[test]
fn each_shell_gets_its_completions() {
    for shell in ["bash", "zsh", "fish"] {
        let script = run(&mut Desk::offline().bare(&["completions", shell])).ok().out;
        assert!(script.contains("key-variable") && script.contains("python"), "{shell}");
    }
}
