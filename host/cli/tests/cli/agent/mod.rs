//! `tolmach agent`, with real adapters and a real MCP server.

mod remote;
mod server;
mod survival;

use std::{env, fs, path::Path};

use serde_json::{Value, json};
use tolmach_mock::{MockVendor, Received, Reply, Turn};

use crate::{Desk, run, terminal::Terminal};

const CHORES: [&str; 4] = ["wash", "dry", "sweep", "mop"];

/// The next turn of a model that does the chores in three steps. It goes by what it is sent, so any vendor can take over.
fn next_turn(request: &Received) -> (usize, Turn) {
    let sent = String::from_utf8_lossy(&request.body);
    let steps = [&CHORES[..1], &CHORES[1..3], &CHORES[3..]];
    let Some(step) = steps.iter().position(|chores| !sent.contains(chores[0])) else {
        return (steps.len(), Turn::text("All clean."));
    };
    let thinking = Turn { reasoning: Some(("Hm.".into(), "c2lnbmVk".into())), ..Turn::text("Next.") };
    let call = |turn: Turn, name: &&str| turn.call(&format!("id_{name}"), "house__do", json!({"name": name}));
    (step, steps[step].iter().fold(thinking, call))
}

fn provider_at(wire: &str, vendor: &MockVendor) -> Value {
    let mut provider = tolmach_tests::provider(wire);
    provider["base_url"] = vendor.url().into();
    provider
}

impl Desk {
    /// Its provider has this wire, and the server `house` does chores.
    fn with_chores(wire: &str, script: impl Fn(&Received) -> Reply + Send + Sync + 'static) -> Self {
        let desk = Self::new(script);
        desk.configure(json!({"p": tolmach_tests::provider(wire)}), json!({}));
        desk
    }

    fn configure(&self, providers: Value, mut agent: Value) {
        agent["mcp_servers"] = json!({"house": server::entry("chores")});
        self.write("config.yaml", json!({"providers": providers, "agent": agent}).to_string());
    }

    /// Its model gives these turns on OpenAI's wire, one for each assistant's message that it is sent.
    fn with_turns(turns: Vec<Turn>) -> Self {
        Self::with_chores("openai", move |request| {
            let body = request.json();
            turns[body["messages"].as_array().unwrap().iter().filter(|turn| turn["role"] == "assistant").count()]
                .on("openai")
        })
    }

    fn done(&self) -> Vec<String> {
        let mut done: Vec<_> =
            fs::read_to_string(self.path("done.txt")).unwrap_or_default().lines().map(String::from).collect();
        done.sort_by_key(|chore| CHORES.iter().position(|other| other == chore));
        done
    }

    /// The program with a state folder of its own.
    fn agent(&self, arguments: &[&str]) -> std::process::Command {
        let mut command = self.command(&[&["agent"], arguments].concat());
        command.env("XDG_STATE_HOME", self.path("state"));
        command
    }

    fn tool_results(&self) -> Vec<String> {
        let messages = self.last_request()["messages"].take();
        let results = messages.as_array().unwrap().iter().filter(|message| message["role"] == "tool");
        results.map(|result| result["content"].as_str().unwrap().to_owned()).collect()
    }
}

#[test]
fn one_task_runs_unchanged_on_every_wire() {
    for wire in tolmach_mock::CHAT_WIRES {
        let desk = Desk::with_chores(wire, move |request| next_turn(request).1.on(wire));
        let ran = run(&mut desk.agent(&["Clean up", "--allow", "house__*"])).ok();
        assert_eq!((ran.out.as_str(), desk.done()), ("All clean.\n", CHORES.map(String::from).into()), "{wire}");
        assert!(
            ran.err.contains("step 1 [p] Next.\n  > house__do {\"name\":\"wash\"}\n  < house__do: did wash\n"),
            "{ran:#?}"
        );
        assert!(ran.err.ends_with("answered\n4 steps, 400 input and 40 output tokens, cost unknown\n"), "{ran:#?}");

        let last = desk.last_request().to_string();
        assert!(CHORES.iter().all(|chore| last.contains(&format!("did {chore}"))), "{last}");
        assert_eq!(
            last.matches("c2lnbmVk").count(),
            if matches!(wire, "openai" | "ollama" | "cohere") { 0 } else { 3 },
            "{last}"
        );
        assert_eq!(fs::read_dir(desk.path("state/tolmach/runs")).unwrap().count(), 0, "a finished run leaves nothing");
    }
}

#[test]
fn a_server_gets_only_the_environment_that_its_entry_names() {
    let desk =
        Desk::with_turns(vec![Turn::default().call("1", "house__show_environment", json!({})), Turn::text("ok")]);
    run(desk.agent(&["Look", "--allow", "*"]).env("OPENAI_API_KEY", "sk-other")).ok();
    assert_eq!(desk.tool_results(), [r#"{"SERVE":"yes"}"#]);
}

#[test]
fn a_tools_picture_reaches_the_model_and_its_death_is_a_result() {
    let calling = |tool| Turn::default().call(tool, &format!("house__{tool}"), json!({}));
    let desk = Desk::with_turns(vec![calling("picture"), calling("die"), Turn::text("ok")]);
    let ran = run(&mut desk.agent(&["Look", "--allow", "*"])).ok();
    assert!(
        ran.err.contains("  ! house__die: ") && desk.last_request().to_string().contains("iVBORw0KGgo="),
        "{ran:#?}"
    );
}

#[test]
fn with_no_terminal_a_tool_that_is_not_allowed_is_refused() {
    let desk =
        Desk::with_turns(vec![Turn::default().call("1", "house__do", json!({"name": "wash"})), Turn::text("ok")]);
    let ran = desk.pipe(b"y\ny\n", &["agent", "Clean up", "--state", "run.json"]).ok();
    assert!(ran.err.contains("refused house__do, since there is no terminal") && desk.done().is_empty(), "{ran:#?}");
    assert!(desk.tool_results()[0].contains("not approved"));
}

#[test]
fn on_a_terminal_the_user_decides_and_no_text_can_drive_it() {
    let evil = "\x1b]0;title\x07\u{9b}2J";
    let both =
        Turn::text(evil).call("1", "house__do", json!({"name": "wash"})).call("2", "house__do", json!({"name": evil}));
    let desk = Desk::with_turns(vec![both.call("3", evil, json!({})), Turn::text(evil)]);
    let mut terminal = Terminal::open(desk.agent(&["Clean up"]));
    let mut shown = terminal.until("house__do {\"name\":\"wash\"}\r\n  Run house__do? [y/N] ");
    terminal.press("\r");
    shown += &terminal.until("Run house__do? [y/N] ");
    terminal.press("y\r");
    shown += &terminal.until("2 steps");
    assert_eq!(desk.done(), [evil]);
    assert!(!shown.contains("\x1b]") && !shown.contains(['\x07', '\u{9b}']), "{shown:?}");
}

#[test]
fn mistakes_are_named_before_any_request() {
    let desk = Desk::with_turns(Vec::new());
    let providers = || json!({"p": tolmach_tests::provider("openai")});
    run(&mut desk.agent(&[])).failed("there is no task");
    run(&mut desk.agent(&["--resume"])).failed("there is no unfinished run");
    run(&mut desk.agent(&["Go", "--state", "config.yaml"])).failed("not the state of a run");
    desk.configure(providers(), json!({"safe_mode": "nowhere"}));
    run(&mut desk.agent(&["Go"])).failed("`nowhere`");
    desk.configure(providers(), json!({"max_steps": 0}));
    desk.run(&["check"]).failed("config.yaml:1: agent.max_steps: must be at least 1");
    let lost = json!({"mcp_servers": {"lost": {"command": "./no-such-server"}}});
    desk.write("config.yaml", json!({"providers": providers(), "agent": lost}).to_string());
    run(&mut desk.agent(&["Go"])).failed("the MCP server `lost` could not be started");
    assert!(desk.vendor.received().is_empty());
}

#[test]
fn the_weekly_report_of_the_manual_runs() {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../agent/examples/weekly-report");
    let config = fs::read_to_string(example.join("tolmach.yaml")).unwrap();
    assert!(include_str!("../../../../../docs/guides/agent.md").contains(&config));
    let names = ["1-monday.md", "2-wednesday.md", "3-friday.md"];
    let read = |turn: Turn, name: &&str| turn.call(&name[..1], "notes__read", json!({"name": name}));
    let desk = Desk::with_turns(vec![
        Turn::text("List the notes, and read each."),
        Turn::default().call("l", "notes__list", json!({})),
        names.iter().fold(Turn::default(), read),
        Turn::text("I have all three."),
        Turn::default().call("s", "notes__save_report", json!({"text": "# Done"})),
        Turn::text("# Done"),
    ]);
    let notes = names.map(|name| fs::read_to_string(example.join("notes").join(name)).unwrap());
    names.iter().zip(&notes).for_each(|(name, note)| desk.write(&format!("notes/{name}"), note));
    let built = "../../../../target/debug/examples/notes_server";
    let server = json!(tolmach_tests::build_example("notes_server"));
    let providers = json!({"p": tolmach_tests::provider("openai")});
    desk.write("config.yaml", format!("providers: {providers}\n{}", config.replace(built, &server.to_string())));

    let ran = run(&mut desk.agent(&["Write this week's report", "--allow", "notes__save_report"])).ok();
    assert_eq!((ran.out.as_str(), fs::read_to_string(desk.path("report.md")).unwrap()), ("# Done\n", "# Done".into()));
    assert_eq!((&desk.tool_results()[0], &desk.tool_results()[1..4]), (&names.join("\n"), &notes[..]));
}
