//! `tolmach serve` as a process: its configuration, its signals and its log.

mod team;

use std::{
    io::{BufRead, BufReader, Lines, Read},
    net::TcpStream,
    process::ChildStdout,
    sync::Arc,
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process};
use tokio::sync::Notify;
use tolmach_mock::{CANARY_KEY, openai};

use super::*;

/// A running server. Dropping it kills it.
struct Serving {
    child: Child,
    address: String,
    log: Lines<BufReader<ChildStdout>>,
}

impl Serving {
    fn start(desk: &Desk) -> Self {
        let mut child = desk.command(&["serve", "--listen", "localhost:0", "--threads", "2"]).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
        let address = line.trim().strip_prefix("listening on http://").expect(&line).into();
        Self { log: BufReader::new(child.stdout.take().unwrap()).lines(), child, address }
    }

    fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// The next line of the log that has this text.
    fn logged(&mut self, text: &str) -> Value {
        serde_json::from_str(&self.log.by_ref().map(Result::unwrap).find(|line| line.contains(text)).unwrap()).unwrap()
    }

    fn ask(&self, model: &str, key: &str) -> BufReader<TcpStream> {
        let messages = json!([{"role": "user", "content": "a private prompt"}]);
        let body = json!({"model": model, "stream": true, "messages": messages}).to_string();
        let mut socket = TcpStream::connect(&self.address).unwrap();
        socket.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        let head =
            format!("host: localhost\r\nconnection: close\r\nx-api-key: {key}\r\ncontent-length: {}", body.len());
        write!(socket, "POST /v1/chat/completions HTTP/1.1\r\n{head}\r\n\r\n{body}").unwrap();
        BufReader::new(socket)
    }

    /// A stream that has sent `Hel` so far.
    fn open(&self) -> BufReader<TcpStream> {
        let mut stream = self.ask("p", "");
        stream.by_ref().lines().map(Result::unwrap).find(|line| line.contains("Hel")).unwrap();
        stream
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

fn rest(stream: impl Read) -> String {
    std::io::read_to_string(stream).unwrap()
}

/// A vendor that says `Hel`, and finishes when it is told to.
fn pausing() -> (Desk, Arc<Notify>) {
    let go_on = Arc::new(Notify::new());
    let signal = go_on.clone();
    let reply =
        move |_: &Received| openai::finish(Reply::sse().data(openai::text("Hel")).wait_for(signal.clone()), "stop");
    (Desk::new(reply), go_on)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stream_outlives_a_bad_reload_a_good_one_and_a_stop() {
    let (desk, go_on) = pausing();
    let mut serving = Serving::start(&desk);
    let stream = serving.open();

    desk.write("config.yaml", "providers: {newer: {type: echo}}\nserver: {max_request: 1}");
    serving.signal(Signal::HUP);
    assert!(serving.logged("kept the old")["error"].as_str().unwrap().contains("max_requests"));
    assert!(rest(serving.ask("newer", "")).starts_with("HTTP/1.1 404"));

    desk.write("config.yaml", "providers: {newer: {type: echo}}");
    serving.signal(Signal::HUP);
    serving.logged("reloaded");
    assert!(rest(serving.ask("newer", "")).contains("[DONE]"));

    serving.signal(Signal::TERM);
    serving.logged("stopping");
    go_on.notify_one();
    assert!(rest(stream).contains("[DONE]"));
    assert_eq!(serving.logged(r#""provider":"p""#)["outcome"], "ok");
    assert!(serving.child.wait().unwrap().success());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_second_signal_stops_at_once() {
    let (desk, _never) = pausing();
    let mut serving = Serving::start(&desk);
    let stream = serving.open();
    serving.signal(Signal::TERM);
    serving.logged("stopping");
    serving.signal(Signal::INT);
    assert!(!rest(stream).contains("[DONE]"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_client_that_leaves_closes_the_vendors_connection() {
    let (desk, _never) = pausing();
    let mut serving = Serving::start(&desk);
    drop(serving.open());
    desk.vendor.all_closed().await;
    assert_eq!(serving.logged("/v1/chat")["outcome"], "client_left");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_log_names_the_key_and_holds_no_secret() {
    let desk = Desk::new(|_| openai::error(400, "bad", &format!("a private prompt with {CANARY_KEY}")));
    let providers = json!({"p": tolmach_tests::provider("openai"), "echo": {"type": "echo"}});
    let server = json!({"keys": [{"name": "ci", "key": "client-key"}]});
    desk.write("config.yaml", json!({"providers": providers, "server": server}).to_string());
    let mut serving = Serving::start(&desk);

    let answer = rest(serving.ask("echo", "client-key"));
    let line = serving.logged("/v1/chat");
    assert_eq!((&line["key"], &line["status"], &line["input_tokens"]), (&json!("ci"), &json!(200), &json!(3)));
    assert!(answer.contains(&format!("x-request-id: {}", line["id"].as_str().unwrap())));

    let refusal = rest(serving.ask("p", "client-key"));
    assert!(refusal.starts_with("HTTP/1.1 400") && !refusal.contains(CANARY_KEY), "{refusal}");
    assert!(!format!("{:?}", desk.vendor.received()[0].headers).contains("client-key"));
    serving.signal(Signal::TERM);
    let log = serving.log.by_ref().map(Result::unwrap).collect::<String>() + &line.to_string();
    assert!(log.contains(r#""vendor_status":400"#), "{log}");
    assert!(["private", "client-key", CANARY_KEY].iter().all(|secret| !log.contains(secret)), "{log}");
}

#[tokio::test(flavor = "multi_thread")]
async fn it_does_not_start_open_to_others_or_with_a_wrong_section() {
    let desk = Desk::offline();
    desk.run(&["serve", "--listen", "0.0.0.0:0"]).failed("`server.keys` must be set");
    run(&mut desk.bare(&["serve", "--listen", "127.0.0.1:0"])).failed("there are no providers");
    desk.write("config.yaml", "providers: {echo: {}}\nserver:\n  keys: [{name: ci, key: '${UNSET}'}]");
    desk.run(&["serve", "--listen", "127.0.0.1:0"]).failed("UNSET");
    desk.run(&["check"]).failed("UNSET");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_wrong_certificate_or_origin_is_reported_with_its_line() {
    let desk = Desk::offline();
    desk.write("chain.pem", "not PEM");
    desk.write("config.yaml", "providers: {echo: {}}\nserver:\n  tls:\n    certificate: chain.pem\n    key: key.pem");
    desk.run(&["check"]).failed("config.yaml:4: server.tls.certificate: ");
    desk.run(&["serve", "--listen", "127.0.0.1:0"]).failed("chain.pem: there is no certificate in PEM");
    desk.write("config.yaml", "providers: {echo: {}}\nserver:\n  cors_origins: ['*']");
    desk.run(&["check"]).failed("config.yaml:3: server.cors_origins[0]: expected an origin");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_example_for_users_of_litellm_is_valid() {
    let (_, example) = include_str!("../../../../docs/guides/litellm.md").split_once("# tolmach\n").unwrap();
    let desk = Desk::offline();
    desk.write("config.yaml", example.split("```").next().unwrap());
    let keys = ["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "TOLMACH_KEY"].map(|name| (name, CANARY_KEY));
    run(desk.command(&["check"]).envs(keys)).ok();
}
