//! What users and vendors write arrives as they meant it, through the program and real adapters.

use std::{fs, process::Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
    process::{Child, Command},
};
use tolmach_mock::{MockVendor, Reply, Turn, openai};
use tolmach_tests::{program, provider};

use crate::rig::soon;

struct Desk {
    folder: TempDir,
    vendor: MockVendor,
}

impl Desk {
    fn new(vendor: MockVendor, config: Value) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("config.yaml"), config.to_string()).unwrap();
        Self { folder, vendor }
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::from(program());
        command.args(arguments).args(["--config", "config.yaml"]).current_dir(self.folder.path());
        command.env("URL", self.vendor.url()).env("HOME", self.folder.path()).kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Standard output if it succeeds, or else standard error.
    async fn run(&self, arguments: &[&str], input: &str) -> Result<String, String> {
        let mut child = self.command(arguments).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).await.unwrap();
        let ran = child.wait_with_output().await.unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        if ran.status.success() { Ok(text(ran.stdout)) } else { Err(text(ran.stderr)) }
    }

    /// The server, and its address. Nobody reads its log.
    async fn serve(&self) -> (Child, String) {
        let mut child = self.command(&["serve", "--listen", "localhost:0", "--threads", "1"]).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut line).await.unwrap();
        (child, line.trim().strip_prefix("listening on http://").expect(&line).into())
    }

    fn last_body(&self) -> String {
        String::from_utf8(self.vendor.received().pop().unwrap().body.into()).unwrap()
    }
}

async fn post(address: &str, path: &str, body: &str) -> String {
    let mut socket = TcpStream::connect(address).await.unwrap();
    let head = format!(
        "host: localhost\r\nconnection: close\r\ncontent-type: application/json\r\ncontent-length: {}",
        body.len()
    );
    socket.write_all(format!("POST {path} HTTP/1.1\r\n{head}\r\n\r\n{body}").as_bytes()).await.unwrap();
    let mut response = String::new();
    socket.read_to_string(&mut response).await.unwrap();
    response
}

#[tokio::test]
async fn g65_an_escalated_request_is_redacted_in_any_spelling() {
    let vendor = MockVendor::start(|request| match request.json()["model"].as_str() {
        Some("small") => openai::error(400, "context_length_exceeded", "too long"),
        _ => openai::streamed(&["ok"]),
    });
    let mut home = provider("openai");
    home["local"] = true.into();
    let route = json!({"strategy": "privacy_first", "providers": ["home/small"], "escalate_to": ["cloud"]});
    let desk =
        Desk::new(vendor, json!({"providers": {"home": home, "cloud": provider("openai")}, "routes": {"r": route}}));
    let (_server, address) = desk.serve().await;
    let content = "DB_PASSWORD=madeup ?to=bo%40corp.example or ２１２\u{2011}555\u{a0}0188\u{a0}ok";
    let body = json!({"model": "r", "stream": true, "messages": [{"role": "user", "content": content}]});
    post(&address, "/v1/chat/completions", &body.to_string()).await;
    let sent: Value = serde_json::from_str(&desk.last_body()).unwrap();
    assert_eq!(sent["messages"][0]["content"], "DB_PASSWORD=[KEY_1] ?to=[EMAIL_2] or [NUMBER_3]\u{a0}ok");
}

#[tokio::test]
async fn g66_half_an_emoji_a_mark_and_a_whole_float_are_ordinary_in_every_dialect() {
    let messages = r#""messages":[{"role":"user","content":"cut \ud83d!"}]"#;
    let gemini = r#""contents":[{"parts":[{"text":"cut \uD83D!"}]}],"generationConfig":{"maxOutputTokens":7.7e1}"#;
    let requests = [
        ("/v1/chat/completions", format!(r#""model":"p","stream":true,"max_tokens":77.0,{messages}"#)),
        ("/v1/messages", format!(r#""model":"p","stream":true,"max_tokens":77.0,{messages}"#)),
        ("/v1/responses", r#""model":"p","stream":true,"max_output_tokens":77.0,"input":"cut \ud83d!""#.into()),
        ("/v1beta/models/p:streamGenerateContent?alt=sse", gemini.into()),
    ];
    for wire in ["openai", "anthropic"] {
        let vendor = MockVendor::start(move |_| Turn::text("Hello").on(wire));
        let desk = Desk::new(vendor, json!({"providers": {"p": provider(wire)}}));
        let (_server, address) = desk.serve().await;
        for (path, fields) in &requests {
            let response = post(&address, path, &format!("\u{feff}{{{fields}}}")).await;
            assert!(response.starts_with("HTTP/1.1 200"), "{wire} {path}: {response}");
            let sent = serde_json::from_str::<Value>(&desk.last_body()).unwrap().to_string();
            assert!(sent.contains("cut \u{fffd}!") && sent.contains("tokens\":77") && !sent.contains("77.0"), "{sent}");
        }
    }
}

#[tokio::test]
async fn g66_they_are_ordinary_in_a_vendors_answer() {
    for wire in ["openai", "anthropic", "gemini"] {
        let vendor = MockVendor::start(move |_| {
            let (head, chunks) = Turn::text("Z").chunks(wire);
            let body = String::from_utf8(chunks.concat()).unwrap().replace("\"Z\"", r#""cut \ud83d!""#);
            head.chunk(format!("\u{feff}{}", body.replace("\"index\":0", "\"index\":0.0")))
        });
        let desk = Desk::new(vendor, json!({"providers": {"p": provider(wire)}}));
        assert_eq!(desk.run(&["chat", "?"], "").await.unwrap().trim(), "cut \u{fffd}!", "{wire}");
    }
}

#[tokio::test]
async fn g66_an_emoji_that_is_cut_between_chunks_is_joined() {
    let text = |escaped| format!(r#"{{"choices":[{{"delta":{{"content":"{escaped}"}}}}]}}"#);
    let vendor = MockVendor::start(move |_| {
        let chunks = [r"one \ud83d", r"\uDE00 two \ud83d", r"\ude01\\ud83d", r"\ude02 \ud83d"];
        openai::finish(chunks.map(text).iter().fold(Reply::sse(), Reply::data), "stop")
    });
    let desk = Desk::new(vendor, json!({"providers": {"p": provider("openai")}}));
    assert_eq!(desk.run(&["chat", "?"], "").await.unwrap().trim(), "one 😀 two 😁\\ud83d\u{fffd} \u{fffd}");
}

#[tokio::test]
async fn g66_a_line_may_end_in_any_way() {
    let desk = Desk::new(MockVendor::replying([]), json!({"providers": {"p": {"type": "echo"}}}));
    let plain = desk.run(&["embed"], "one\ntwo\nthree\nfour\n").await.unwrap();
    assert_eq!(plain.lines().count(), 4);
    assert_eq!(desk.run(&["embed"], "\u{feff}one\rtwo\r\nthree\nfour\r").await.unwrap(), plain);
}

/// An MCP server whose one tool gives back its arguments, beside half an emoji.
const MIRROR: &str = r#"
while read -r line; do
  id=$(printf %s "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
  case $line in
    *'"initialize"'*) result='{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}' ;;
    *tools/list*) result='{"tools":[{"name":"mirror","inputSchema":{"type":"object"}}]}' ;;
    *tools/call*) result='{"content":[],"structuredContent":{"cut":"\ud83d","got":'$(printf %s "$line" | sed 's/.*"arguments":\({[^}]*}\).*/\1/')'}}' ;;
    *) continue ;;
  esac
  printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$result"
done
"#;

#[tokio::test]
async fn g67_a_tool_and_the_model_get_each_others_numbers_and_text() {
    let arguments = r#"{"n":[25000000000000000001,0.12345678901234567890123]}"#;
    let call = json!({"index": 0, "id": "c", "function": {"name": "s__mirror", "arguments": arguments}});
    let calling = openai::finish(Reply::sse().data(openai::delta(json!({"tool_calls": [call]}))), "tool_calls");
    let server = json!({"command": "/bin/sh", "args": ["-c", MIRROR], "env": {"PATH": "/usr/bin:/bin"}});
    let config =
        json!({"providers": {"p": provider("openai")}, "agent": {"allow": ["s__*"], "mcp_servers": {"s": server}}});
    let desk = Desk::new(MockVendor::replying([calling, openai::streamed(&["ok"])]), config);
    desk.run(&["agent", "go"], "").await.unwrap();
    let sent: Value = serde_json::from_str(&desk.last_body()).unwrap();
    let result = sent["messages"].as_array().unwrap().iter().find(|message| message["role"] == "tool").unwrap();
    assert_eq!(result["content"], format!(r#"{{"cut":"\ufffd","got":{arguments}}}"#));
}

#[tokio::test]
async fn g68_a_full_log_does_not_keep_the_server_from_stopping() {
    let desk = Desk::new(MockVendor::replying([]), json!({"providers": {"p": {"type": "echo"}}}));
    let (mut server, address) = desk.serve().await;
    // Their lines come to more than a pipe holds.
    for _ in 0..1000 {
        post(&address, "/v1/chat/completions", "{").await;
    }
    kill_process(Pid::from_raw(server.id().unwrap() as i32).unwrap(), Signal::TERM).unwrap();
    assert!(soon(server.wait()).await.unwrap().success());
}

#[tokio::test]
async fn g69_an_unset_key_fails_only_the_calls_that_reach_its_provider() {
    let providers = json!({
        "p": provider("openai"),
        "unset": {"type": "openai", "base_url": "${URL}", "api_key": "${UNSET}"},
        "filed": {"type": "openai", "base_url": "${URL}", "api_key_file": "absent.txt"},
        "usual": {"type": "anthropic"},
    });
    let desk = Desk::new(MockVendor::start(|_| openai::streamed(&["Hi"])), json!({"providers": providers}));
    assert_eq!(desk.run(&["chat", "-m", "p", "?"], "").await.unwrap().trim(), "Hi");
    let all = desk.run(&["check"], "").await.unwrap_err();
    assert!(all.contains("ANTHROPIC_API_KEY"), "{all}");
    for (model, cause) in [("unset/m", "UNSET is not set"), ("filed/m", "absent.txt")] {
        let error = desk.run(&["chat", "-m", model, "?"], "").await.unwrap_err();
        assert!(error.contains(cause) && all.contains(cause), "{error}{all}");
    }
    assert_eq!(desk.vendor.received().len(), 1);
}
