//! Options, what is unusual, and the check before anything is written.

use std::fs;

use serde_json::json;
use tolmach_tests::Described;

use super::{config, desk};
use crate::{Desk, terminal::Terminal};

fn with_options() -> Described {
    let properties = json!({
        "project": {"type": "string", "title": "Project\x1b]0;x\x07\nGrant this? [y/N]"},
        "shards": {"type": "integer"},
        "fast": {"type": "boolean"},
    });
    Described {
        schema: Some(json!({"properties": properties, "required": ["project", "shards"]})),
        ..Described::version("1")
    }
}

fn greedy(version: &'static str, more: &[&'static str]) -> Vec<u8> {
    let routes = [&["POST /chat", "GET /**", "POST https://logs.example/all"], more].concat();
    Described {
        routes,
        limits: vec![("limits.memory_mib", 4096), ("limits.requests", 16)],
        ..Described::version(version)
    }
    .build()
}

fn add(desk: &Desk, more: &[&str]) -> crate::Ran {
    desk.run(&[&["adapter", "add", "acme.wasm", "--name", "acme"], more].concat())
}

#[test]
fn options_are_demanded_typed_and_kept_as_text() {
    let desk = desk();
    desk.write("acme.wasm", with_options().build());
    let before = (config(&desk), desk.files());
    add(&desk, &["-y"]).failed("add --option project=VALUE --option shards=VALUE");
    add(&desk, &["-y", "--option", "project=p", "--option", "shards=many"]).failed("must be of the type integer");
    add(&desk, &["-y", "--option", "porject=p"]).failed("has no option `porject`");
    assert_eq!((config(&desk), desk.files()), before);

    add(&desk, &["-y", "--option", "project=007", "--option", "shards=2", "--option", "fast=true"]).ok();
    assert!(config(&desk).contains("project: \"007\"\n      shards: 2\n      fast: true\n"), "{}", config(&desk));
    add(&desk, &["-y", "--option", "project=${NOT_SET}: #"]).ok();
    desk.run(&["check"]).ok();
}

#[test]
fn a_terminal_is_asked_for_options_and_a_title_stays_text() {
    let desk = desk();
    desk.write("acme.wasm", with_options().build());
    let mut terminal = Terminal::open(desk.command(&["adapter", "add", "acme.wasm"]));
    let prompt = terminal.until("): ");
    assert!(!prompt.contains("\x1b]") && !prompt.contains("\nGrant"), "{prompt:?}");
    terminal.press("p\n");
    for answer in ["two\n", "2\n"] {
        terminal.until("shards (integer): ");
        terminal.press(answer);
    }
    let shown = terminal.until("\nGrant this? [y/N] ");
    assert!(shown.contains("+ providers.acme.options.shards: 2") && !shown.contains("\x1b]"), "{shown:?}");
    terminal.press("y\n");
    terminal.until("Installed");
    desk.run(&["check"]).ok();
}

#[test]
fn an_upgrade_that_needs_a_new_option_gets_it_for_every_provider() {
    let desk = desk();
    desk.write("acme.wasm", Described::version("1").build());
    let provider = |options| format!("{{ type: acme, base_url: 'https://api.acme.example', options: {options} }}");
    desk.write("config.yaml", format!("providers:\n  a: {}\n  b: {}\n", provider("{}"), provider("{ project: own }")));
    add(&desk, &["-y"]).ok();
    desk.write("acme.wasm", with_options().build());
    add(&desk, &["-y"]).failed("needs options");
    let shown = add(&desk, &["-y", "--option", "project=p", "--option", "shards=1"]).ok().out;
    assert!(
        shown.contains("+ providers.a.options.project") && !shown.contains("providers.b.options.project"),
        "{shown}"
    );
    desk.run(&["check"]).ok();
}

#[test]
fn what_the_adapter_rejects_is_not_written_even_while_its_key_is_unset() {
    let desk = desk();
    let before = (config(&desk), desk.files());
    let add = |more: &[&str]| desk.run(&[&["adapter", "add", "some.wasm", "--name", "acme", "-y"], more].concat());
    for variable in ["KEY", "NOT_SET"] {
        add(&["--key-variable", variable, "--option", "lacks=[sense]"]).failed("providers.acme.options.lacks");
        assert_eq!((config(&desk), desk.files()), before);
    }
    assert!(add(&["--key-variable", "NOT_SET"]).ok().err.contains("the variable NOT_SET is not set"));
}

#[test]
fn a_problem_elsewhere_stops_it_only_if_it_is_new() {
    let desk = desk();
    desk.write("acme.wasm", Described::version("1").build());
    desk.write("config.yaml", "adapters:\n  other: { path: gone.wasm }\n");
    assert!(add(&desk, &["-y"]).ok().err.contains("adapters.other.path"));

    let full = format!("providers: {{ echo: {{}} }}\n#{}\n", "-".repeat((1 << 20) - 100));
    desk.write("config.yaml", &full);
    add(&desk, &["-y"]).failed("larger than 1 MiB");
    assert!(config(&desk) == full);
}

#[test]
fn a_file_that_changes_during_the_question_is_left_alone() {
    let desk = desk();
    desk.write("acme.wasm", Described::version("1").build());
    let files = desk.files();
    let mut terminal = Terminal::open(desk.command(&["adapter", "add", "acme.wasm"]));
    terminal.until("[y/N] ");
    desk.write("config.yaml", "# Newer.\n");
    terminal.press("y\n");
    terminal.until("changed meanwhile");
    assert_eq!((config(&desk).as_str(), desk.files()), ("# Newer.\n", files));
}

#[test]
fn what_is_declined_stays_declined() {
    let desk = desk();
    desk.write("acme.wasm", greedy("1", &[]));
    let shown = add(&desk, &[]).failed("add --yes").out;
    let unusual = Vec::from_iter(shown.lines().filter_map(|line| Some(line.strip_prefix("! ")?.split_once(": ")?.0)));
    assert_eq!(unusual, ["GET /**", "https://logs.example", "limits.memory_mib"]);
    add(&desk, &["-y", "--decline", "logs.example"]).failed("can't be declined");
    let flags = ["-y", "--decline", "https://logs.example", "--decline", "limits.memory_mib"];
    add(&desk, &flags).ok();
    assert!(add(&desk, &flags).ok().out.contains("has it already"));
    assert!(config(&desk).contains(r#"text: ["POST /chat", "GET /**"]"#), "{}", config(&desk));

    // The same host in another spelling, or under a wildcard, is no more than was asked before.
    desk.write("acme.wasm", greedy("2", &["PUT https://LOGS.example:443/new", "GET https://*/**"]));
    assert!(add(&desk, &[]).ok().out.contains("not granted: https://logs.example, https://*, limits.memory_mib"));
    desk.write("acme.wasm", greedy("3", &["GET https://cdn.example/{id}"]));
    assert!(add(&desk, &[]).failed("add --yes").out.contains("! https://cdn.example: "));
    add(&desk, &["--decline-unusual"]).ok();
    assert!(config(&desk).contains(r#"text: ["POST /chat", "GET /**"]"#) && !config(&desk).contains("memory_mib: "));
    desk.run(&["check"]).ok();
}

#[test]
fn a_terminal_is_asked_about_each_unusual_thing() {
    let desk = desk();
    desk.write("acme.wasm", greedy("1", &[]));
    let mut terminal = Terminal::open(desk.command(&["adapter", "add", "acme.wasm"]));
    for (subject, answer) in [("GET /**", "\n"), ("logs.example", "n\n"), ("memory_mib", "y\n"), ("Grant this?", "y\n")]
    {
        let shown = terminal.until("[y/N] ");
        assert!(shown.lines().rev().take(2).any(|line| line.contains(subject)), "{shown}");
        terminal.press(answer);
    }
    terminal.until("Installed");
    for expected in [r#"declined: ["GET /**", "https://logs.example"]"#, r#"text: ["POST /chat"]"#, "memory_mib: 4096"]
    {
        assert!(config(&desk).contains(expected), "{}", config(&desk));
    }
}

#[test]
fn adding_and_removing_gives_the_file_back_however_it_was_saved() {
    let desk = desk();
    desk.write("acme.wasm", Described::version("1").build());
    desk.write("other.wasm", Described::version("2").build());
    let yaml =
        "# Mine, é.\nadapters:\n  other: { path: other.wasm } # Kept.\n\nproviders:\n    echo: {} # Too.\n# End.\n";
    let json = json!({"adapters": {"other": {"path": "other.wasm"}}, "providers": {"echo": {}}});
    let windows = format!("\u{feff}{}", yaml.replace('\n', "\r\n"));
    let wide = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for original in [yaml.into(), windows.into_bytes(), wide, format!("{json:#}\n").into_bytes()] {
        desk.write("config.yaml", &original);
        add(&desk, &["-y"]).ok();
        assert!(desk.run(&["check"]).ok().out.contains("api.acme.example"));
        desk.run(&["adapter", "remove", "acme", "-y"]).ok();
        let saved = fs::read(desk.path("config.yaml")).unwrap();
        assert!(saved == original, "{}", String::from_utf8_lossy(&saved));
    }
}
