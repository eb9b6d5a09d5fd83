//! The program as a server, so that a request takes the relay where it can.

use std::{fs, process::Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Lines},
    net::TcpStream,
    process::{Child, ChildStdout, Command},
};
use tolmach_mock::MockVendor;
use tolmach_tests::program;

pub const CHAT: &str = "/v1/chat/completions";

pub struct Gateway {
    pub address: String,
    log: Lines<BufReader<ChildStdout>>,
    pub process: Child,
    _folder: TempDir,
}

/// A provider of this type at the mock, with the default model `m` and every other default.
pub fn entry(provider_type: &str) -> Value {
    json!({"type": provider_type, "base_url": "${URL}", "api_key": "${KEY}", "default_model": "m"})
}

pub fn chat(model: &str) -> Value {
    json!({"model": model, "messages": [{"role": "user", "content": "Hi"}]})
}

/// The program, under a limit as `ulimit` takes it.
pub fn limited(limit: &str) -> std::process::Command {
    let program = program();
    let mut shell = std::process::Command::new("/bin/sh");
    shell.env_clear().envs(program.get_envs().filter_map(|(name, value)| Some((name, value?))));
    shell.args(["-c", &format!("ulimit {limit} && exec \"$0\" \"$@\"")]).arg(program.get_program());
    shell
}

impl Gateway {
    pub async fn start(providers: Value, vendor: &MockVendor) -> Self {
        Self::run(program(), providers, vendor).await
    }

    /// `command` is the program, or what starts it.
    pub async fn run(command: std::process::Command, providers: Value, vendor: &MockVendor) -> Self {
        Self::configured(command, json!({"providers": providers}), vendor).await
    }

    /// The same with a whole configuration.
    pub async fn configured(command: std::process::Command, config: Value, vendor: &MockVendor) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("config.yaml");
        fs::write(&file, config.to_string()).unwrap();
        let mut command = Command::from(command);
        command.args(["serve", "--listen", "localhost:0", "--threads", "1", "--config"]).arg(file);
        command.env("URL", vendor.url()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        let mut process = command.spawn().unwrap();
        let mut line = String::new();
        BufReader::new(process.stderr.as_mut().unwrap()).read_line(&mut line).await.unwrap();
        let address = line.trim().strip_prefix("listening on http://").expect(&line).into();
        let log = BufReader::new(process.stdout.take().unwrap()).lines();
        Self { address, log, process, _folder: folder }
    }

    /// Sends a request on a connection of its own.
    pub async fn send(&self, path: &str, body: &Value) -> TcpStream {
        let mut socket = TcpStream::connect(&self.address).await.unwrap();
        write(&mut socket, path, body, "close").await;
        socket
    }

    /// The whole response, with its head.
    pub async fn ask(&self, path: &str, body: &Value) -> String {
        let mut response = String::new();
        self.send(path, body).await.read_to_string(&mut response).await.unwrap();
        response
    }

    /// The log's line for the next request that has ended.
    pub async fn logged(&mut self) -> Value {
        loop {
            let line: Value = serde_json::from_str(&self.log.next_line().await.unwrap().unwrap()).unwrap();
            if line["outcome"].is_string() {
                return line;
            }
        }
    }
}

/// With no body, it is a `GET`.
pub async fn write(socket: &mut TcpStream, path: &str, body: &Value, connection: &str) {
    let method = if body.is_null() { "GET" } else { "POST" };
    let body = if body.is_null() { String::new() } else { body.to_string() };
    let head = format!("host: localhost\r\nconnection: {connection}\r\ncontent-length: {}", body.len());
    socket.write_all(format!("{method} {path} HTTP/1.1\r\n{head}\r\n\r\n{body}").as_bytes()).await.unwrap();
}

/// Reads until this text has come, and gives all that has.
pub async fn read_until(socket: &mut TcpStream, text: &str) -> String {
    let mut read = Vec::new();
    while !String::from_utf8_lossy(&read).contains(text) {
        assert_ne!(socket.read_buf(&mut read).await.unwrap(), 0, "{}", String::from_utf8_lossy(&read));
    }
    String::from_utf8_lossy(&read).into()
}
