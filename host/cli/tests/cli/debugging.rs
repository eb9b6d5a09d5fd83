//! What an adapter's author sees of it: its options, its output and its first compilation.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
};

use serde_json::json;

use crate::{Desk, run, terminal::Terminal};

const PANIC: &str = r#"{"panic": ["step one\u001b[2J", "no such field"]}"#;

fn rogue_desk() -> Desk {
    let desk = Desk::offline();
    let component = std::fs::read(tolmach_tests::rogue_component()).unwrap();
    let adapter = json!({"path": "rogue.wasm", "sha256": tolmach::Digest::of(&component)});
    desk.write("rogue.wasm", component);
    let provider = json!({"options": {"declare": {"tolmach/default-models": {"text": "suggested"}}}});
    desk.write("config.yaml", json!({"adapters": {"rogue": adapter}, "providers": {"rogue": provider}}).to_string());
    desk
}

#[test]
fn inspect_shows_the_options() {
    let desk = Desk::offline();
    let shown = run(&mut desk.bare(&["adapter", "inspect", "openai"])).ok().out;
    let line = r#"call_ids  (short | nine | any, default "short")  The ids of tool calls that the server takes"#;
    assert!(shown.contains(line), "{shown}");
    let all = run(&mut desk.bare(&["adapter", "inspect", "ai-horde", "--json"])).ok().json();
    assert_eq!(all["options_schema"]["properties"]["template"]["default"], "chatml");
}

#[test]
fn a_suggested_model_serves_a_call_that_names_none() {
    let answer = rogue_desk().run(&["chat", "--json", r#"{"remember": ""}"#]).ok().json();
    assert_eq!(answer["attempts"][0]["model"], "suggested");
}

#[test]
fn a_panic_is_shown_on_request() {
    let desk = rogue_desk();
    assert!(!desk.run(&["chat", PANIC]).failed("add --verbose").err.contains("step one"));
    let logged = desk.run(&["chat", "--verbose", PANIC]).failed("no such field").err;
    assert!(logged.contains(r"step one\u{1b}[2J") && !logged.contains('\x1b'), "{logged}");
}

#[test]
fn a_verbose_server_logs_a_panic_and_tells_no_client() {
    let desk = rogue_desk();
    let mut server = desk.command(&["serve", "--verbose", "--listen", "localhost:0"]).spawn().unwrap();
    let mut line = String::new();
    BufReader::new(server.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
    let mut socket = TcpStream::connect(line.trim().strip_prefix("listening on http://").expect(&line)).unwrap();
    let body = json!({"model": "rogue", "messages": [{"role": "user", "content": PANIC}]}).to_string();
    let head = format!("host: localhost\r\nconnection: close\r\ncontent-length: {}", body.len());
    write!(socket, "POST /v1/chat/completions HTTP/1.1\r\n{head}\r\n\r\n{body}").unwrap();
    let mut response = String::new();
    socket.read_to_string(&mut response).unwrap();

    rustix::process::kill_process(rustix::process::Pid::from_child(&server), rustix::process::Signal::TERM).unwrap();
    let log = crate::finish(server).out;
    assert!(log.contains("no such field"), "{log}");
    assert!(response.contains("crashed") && !response.contains("no such field"), "{response}");
}

#[test]
fn a_first_compilation_shows_progress_on_a_terminal() {
    let desk = rogue_desk();
    let check = || {
        let mut command = desk.command(&["check"]);
        command.env("TOLMACH_CACHE", desk.path("cache"));
        Terminal::open(command).until("is valid")
    };
    assert!(check().contains("for its first use"));
    assert!(!check().contains("compiling"));
}
