use std::{fs, io::Read, os::unix::fs::PermissionsExt, sync::Arc};

use serde_json::json;
use tokio::sync::Notify;
use tolmach_mock::{CANARY_KEY, Reply, openai};

use crate::{Desk, finish, interrupt, run};

#[test]
fn echo_needs_no_configuration() {
    let desk = Desk::offline();
    assert_eq!(run(&mut desk.bare(&["chat", "-m", "echo", "Hello", "there"])).ok().out, "Hello there");
    run(&mut desk.bare(&["chat", "Hello"])).failed("OPENAI_API_KEY");
    run(&mut desk.bare(&["chat", "-m", "openai/gpt-5", "Hello"])).failed("set OPENAI_API_KEY");
    run(&mut desk.bare(&["chat", "-m", "echo"])).failed("there is no prompt");
}

#[test]
fn each_piece_is_printed_as_it_arrives_and_a_pipe_gets_it_untouched() {
    let go_on = Arc::new(Notify::new());
    let signal = go_on.clone();
    let desk = Desk::new(move |_| {
        openai::finish(
            Reply::sse().data(openai::text("one")).wait_for(signal.clone()).data(openai::text("\x1b[2J\r")),
            "stop",
        )
    });
    let mut child = desk.command(&["chat", "?"]).spawn().unwrap();
    let mut first = [0; 3];
    child.stdout.as_mut().unwrap().read_exact(&mut first).unwrap();
    go_on.notify_one();
    let ran = finish(child).ok();
    assert_eq!((&first, ran.out.as_str(), ran.err.as_str()), (b"one", "\x1b[2J\r", ""));
}

#[test]
fn json_has_the_whole_answer() {
    let desk = Desk::new(|_| {
        let call = |index, arguments| json!({"index": index, "id": format!("call_{index}"), "function": {"name": "f", "arguments": arguments}});
        let calls = json!({"tool_calls": [call(0, "{\n\"city\": \"Oslo\"}"), call(1, "{\"cut")]});
        let reply = Reply::sse().data(openai::delta(json!({"reasoning_content": "Hm"}))).data(openai::text("Hi"));
        openai::finish(reply.data(openai::delta(calls)), "tool_calls")
    });
    let ran = desk.run(&["chat", "--json", "?"]).ok();
    assert_eq!(ran.out.lines().count(), 1);
    let answer = ran.json();
    assert_eq!([&answer["provider"], &answer["model"], &answer["text"], &answer["reasoning"]], ["p", "m", "Hi", "Hm"]);
    assert_eq!(answer["tool_calls"][0], json!({"id": "call_0", "name": "f", "arguments": {"city": "Oslo"}}));
    assert_eq!(answer["tool_calls"][1]["arguments"], "{\"cut");
    assert_eq!(answer["finish"], json!({"reason": "tool-calls", "vendor": "tool_calls"}));
    assert_eq!(answer["usage"].get("output_tokens"), Some(&json!(null)));
    assert_eq!(answer["attempts"][0]["provider"], "p");
}

#[test]
fn a_failure_keeps_what_had_arrived() {
    let desk = Desk::new(|_| Reply::sse().data(openai::text("Half")));
    let answer = desk.run(&["chat", "--json", "?"]).failed("bad-response").json();
    assert_eq!([&answer["error"]["code"], &answer["text"]], ["bad-response", "Half"]);
    assert_eq!(desk.run(&["chat", "?"]).failed("error: bad-response").out, "Half");

    let events = desk.run(&["chat", "--events", "?"]).failed("bad-response").json_lines();
    let types: Vec<_> = events.iter().map(|event| &event["type"]).collect();
    assert_eq!(types, ["started", "block_start", "text", "error"]);

    desk.write("config.yaml", "provider: {}");
    assert_eq!(desk.run(&["chat", "--json", "?"]).failed("did you mean").json()["error"]["code"], "invalid-config");
}

#[test]
fn the_pipe_the_files_and_the_settings_reach_the_vendor() {
    let desk = Desk::new(|_| {
        Reply::json(
            200,
            json!({"choices": [{"message": {"role": "assistant", "content": "Hi"}, "finish_reason": "length"}]}),
        )
    });
    desk.write("notes.ts", "\u{feff}let a = 1;");
    desk.write("picture", b"\x89PNG\r\n\x1a\n\0\0");
    desk.write("schema.json", r#"{"type": "object", "properties": {}}"#);
    let settings =
        "chat --no-stream -m p/big -s Brief -a notes.ts -a picture -t 0.5 --seed -1 --stop END --schema schema.json";
    let arguments: Vec<_> = settings.split(' ').chain(["--extra", r#"openai={"user":"ann"}"#, "Explain"]).collect();
    let ran = desk.pipe(b"piped\n", &arguments).ok();
    assert_eq!(ran.out, "Hi");
    assert!(ran.err.starts_with("warning: the answer was cut short"), "{ran:?}");

    let request = desk.last_request();
    assert_ne!(request["stream"], true);
    let sent = ["model", "temperature", "seed", "stop", "user"].map(|key| &request[key]);
    assert_eq!(json!(sent), json!(["big", 0.5, -1, ["END"], "ann"]));
    assert_eq!(request["response_format"]["json_schema"]["schema"], json!({"type": "object", "properties": {}}));
    assert_eq!(request["messages"][0]["content"], "Brief");
    let parts = &request["messages"][1]["content"];
    assert_eq!([&parts[0]["text"], &parts[2]["text"]], ["notes.ts:\nlet a = 1;\n", "piped\n\nExplain"]);
    assert!(parts[1]["image_url"]["url"].as_str().unwrap().starts_with("data:image/png;base64,"));

    desk.pipe(b"\xc3\x28", &["chat"]).failed("standard input is not UTF-8");
    desk.run(&["chat", "-a", "nothing.png", "?"]).failed("can't read nothing.png");
}

#[test]
fn a_capture_is_private_has_no_key_and_is_written_on_failure_too() {
    let desk = Desk::new(|_| openai::error(400, "bad", &format!("bad key {CANARY_KEY}")));
    desk.write("capture.json", "readable by all");
    let ran = run(desk.command(&["chat", "--capture", "capture.json", "secret prompt"]).env("TOLMACH_LOG", "trace"));
    let capture = fs::read_to_string(desk.path("capture.json")).unwrap();
    assert!(![&capture, &ran.failed("invalid-request").err].iter().any(|text| text.contains(CANARY_KEY)));
    assert_eq!(desk.path("capture.json").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let exchange = &serde_json::from_str::<serde_json::Value>(&capture).unwrap()[0];
    assert!(exchange["request"]["body"].as_str().unwrap().contains("secret prompt"));
    assert_eq!(exchange["response"]["status"], 400);
}

#[test]
fn ctrl_c_cancels_the_call() {
    let desk = Desk::new(|_| Reply::sse().data(openai::text("Hi")).stall());
    let mut child = desk.command(&["chat", "--events", "?"]).spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    interrupt(&child);
    let ran = finish(child);
    assert_eq!(ran.status, Some(130));
    assert!(ran.out.lines().last().unwrap().contains(r#""code":"cancelled""#), "{ran:?}");
}

#[test]
fn a_closed_pipe_ends_the_call_quietly() {
    let desk =
        Desk::new(|_| Reply::sse().chunks(std::iter::repeat(format!("data: {}\n\n", openai::text("more")).into())));
    let mut child = desk.command(&["chat", "?"]).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    assert_eq!(finish(child).ok().err, "");
}

#[test]
fn the_timeout_ends_a_silent_call() {
    Desk::new(|_| Reply::silence()).run(&["chat", "--timeout", "0.2", "?"]).failed("error: timeout");
}
