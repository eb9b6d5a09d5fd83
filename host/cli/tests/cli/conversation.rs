//! Conversations on a terminal, and going on with them.

use std::{fs, os::unix::fs::PermissionsExt, process::Command};

use serde_json::{Value, json};
use tolmach::History;
use tolmach_mock::{Reply, openai};

use crate::{Desk, interrupt, run, terminal::Terminal};

const LAST: &str = "state/tolmach/conversation.json";

impl Desk {
    /// The program with a state folder of its own.
    fn chat(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(&[&["chat"], arguments].concat());
        command.env("XDG_STATE_HOME", self.path("state"));
        command
    }

    fn said(&self) -> Vec<Value> {
        self.last_request()["messages"].as_array().unwrap().iter().map(|turn| turn["content"].clone()).collect()
    }
}

impl Terminal {
    /// Types a line, and waits for its effect.
    fn enter(&mut self, line: &str, effect: &str) -> String {
        self.answer_prompt(&format!("{line}\r"));
        self.until(effect)
    }
}

#[test]
fn a_conversation_remembers_its_turns_and_survives_ctrl_c() {
    let desk =
        Desk::new(|request| match request.json()["messages"].as_array().unwrap().last().unwrap()["content"].as_str() {
            Some("stall") => Reply::sse().data(openai::text("Well")).stall(),
            _ => openai::streamed(&["Noted"]),
        });
    let mut terminal = Terminal::open(desk.chat(&["--system", "Brief"]));
    terminal.answer_prompt("one\r");
    terminal.until("Noted");
    terminal.answer_prompt("stall\r");
    terminal.until("Well");
    interrupt(&terminal.child);
    terminal.answer_prompt("two\r");
    terminal.until("Noted");
    assert_eq!(desk.said(), ["Brief", "one", "Noted", "two"]);

    terminal.answer_prompt("/clear\r");
    terminal.until("\n");
    terminal.answer_prompt("three\r");
    terminal.until("Noted");
    assert_eq!(desk.said(), ["Brief", "three"]);
    terminal.answer_prompt("\x04");
    assert_eq!(terminal.child.wait().unwrap().code(), Some(0));
}

#[test]
fn commands_never_reach_the_model_and_a_wrong_one_loses_nothing() {
    let desk = Desk::new(|_| openai::streamed(&["Noted"]));
    desk.write("notes.md", "mine");
    let mut terminal = Terminal::open(desk.chat(&[]));
    terminal.enter("/help", "with a space.");
    terminal.enter("/hepl", "no command `/hepl`");
    terminal.enter("/save chat.md", "nothing to save");
    assert!(desk.vendor.received().is_empty());

    terminal.enter("one", "Noted");
    terminal.enter("/model nowhere/x", "error:");
    terminal.enter("/model p/large", "The model is p/large.");
    terminal.enter("/usr/bin?", "Noted");
    assert_eq!(desk.said(), ["one", "Noted", "/usr/bin?"]);
    assert_eq!(desk.last_request()["model"], "large");

    terminal.enter("/save notes.md", "there already");
    for file in ["chat.md", "chat.md", "chat.json"] {
        terminal.enter(&format!("/save {file}"), "Saved");
    }
    let read = |name| fs::read_to_string(desk.path(name)).unwrap();
    assert_eq!(read("notes.md"), "mine");
    assert_eq!(
        read("chat.md"),
        "## User\n\none\n\n## Assistant\n\nNoted\n\n## User\n\n/usr/bin?\n\n## Assistant\n\nNoted\n"
    );
    assert_eq!(serde_json::from_str::<History>(&read("chat.json")).unwrap().messages.len(), 4);
}

#[test]
fn the_last_conversation_goes_on_with_any_model_until_it_is_cleared() {
    let desk = Desk::new(|_| openai::streamed(&["Noted"]));
    run(&mut desk.chat(&["not a conversation"])).ok();
    run(&mut desk.chat(&["--continue", "?"])).failed("no conversation to continue");

    let mut terminal = Terminal::open(desk.chat(&["--system", "Brief", "-m", "p/first"]));
    terminal.enter("one", "Noted");
    terminal.until("> ");
    drop(terminal);
    assert_eq!(fs::metadata(desk.path(LAST)).unwrap().permissions().mode() & 0o777, 0o600);

    run(&mut desk.chat(&["--continue", "--events", "two"])).ok();
    assert_eq!(desk.last_request()["model"], "first");
    let mut unconfigured = desk.bare(&["chat", "--continue", "?"]);
    run(unconfigured.env("XDG_STATE_HOME", desk.path("state"))).failed("config.yaml");

    let mut terminal = Terminal::open(desk.chat(&["--continue", "-m", "p/second", "--system", "Long"]));
    terminal.until("> two\r\nNoted");
    terminal.enter("three", "Noted");
    assert_eq!(desk.said(), ["Long", "one", "Noted", "two", "Noted", "three"]);
    assert_eq!(desk.last_request()["model"], "second");
    terminal.enter("/clear", "\n");
    terminal.enter("/help", "with a space.");
    assert!(!desk.path(LAST).exists());
}

#[test]
fn sources_and_cost_are_shown_beside_the_answer() {
    let desk = Desk::new(|_| {
        let cited = json!({"url": "https://example.com/sky", "title": "The sky", "start_index": 0, "end_index": 4});
        let annotation = json!({"type": "url_citation", "url_citation": cited});
        let message = json!({"role": "assistant", "content": "Blue", "annotations": [annotation, annotation]});
        let usage = json!({"prompt_tokens": 1000, "completion_tokens": 100});
        Reply::json(
            200,
            json!({"model": "m", "choices": [{"message": message, "finish_reason": "stop"}], "usage": usage}),
        )
    });
    let mut provider = tolmach_tests::provider("openai");
    provider["models"] = json!({"m": {"prices": {"input": 1, "output": 5}}});
    desk.write("config.yaml", json!({"providers": {"p": provider}}).to_string());
    let arguments = ["-m", "p/m", "--no-stream", "?"];

    let piped = run(&mut desk.chat(&arguments)).ok();
    assert_eq!((&*piped.out, piped.err.trim()), ("Blue", "1. The sky <https://example.com/sky>"));
    Terminal::open(desk.chat(&arguments)).until("[p/m, 1000 tokens in, 100 out, $0.001500]");
}
