//! The real program, run as users run it.
#![cfg(unix)]

mod adapter;
mod agent;
mod chat;
mod conversation;
mod debugging;
mod edge;
mod jobs;
mod local;
mod operator;
mod routes;
mod serve;
mod terminal;

use std::{
    fs,
    io::Write,
    path::PathBuf,
    process::{Child, Command, Output, Stdio},
};

use serde_json::{Value, json};
use tempfile::TempDir;
use tolmach_mock::{MockVendor, Received, Reply};

/// A folder to work in, and a configuration whose provider `p` is a mock on OpenAI's wire.
struct Desk {
    folder: TempDir,
    vendor: MockVendor,
}

impl Desk {
    fn new(script: impl Fn(&Received) -> Reply + Send + Sync + 'static) -> Self {
        let desk = Self { folder: tempfile::tempdir().unwrap(), vendor: tolmach_tests::vendor_on_a_thread(script) };
        desk.write("config.yaml", json!({"providers": {"p": tolmach_tests::provider("openai")}}).to_string());
        desk
    }

    fn offline() -> Self {
        Self::new(|_| Reply::status(500))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// The names of the files, besides the configuration.
    fn files(&self) -> Vec<String> {
        let names =
            fs::read_dir(self.folder.path()).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names: Vec<_> = names.filter(|name| name != "config.yaml").collect();
        names.sort();
        names
    }

    /// The program with no configuration.
    fn bare(&self, arguments: &[&str]) -> Command {
        let mut command = tolmach_tests::program();
        command.args(arguments).current_dir(self.folder.path()).env("URL", self.vendor.url());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn command(&self, arguments: &[&str]) -> Command {
        self.bare(&[arguments, &["--config", "config.yaml"]].concat())
    }

    fn run(&self, arguments: &[&str]) -> Ran {
        run(&mut self.command(arguments))
    }

    fn pipe(&self, input: &[u8], arguments: &[&str]) -> Ran {
        let mut child = self.command(arguments).stdin(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        finish(child)
    }

    fn last_request(&self) -> Value {
        self.vendor.received().pop().unwrap().json()
    }
}

#[derive(Debug)]
struct Ran {
    status: Option<i32>,
    out: String,
    err: String,
}

fn run(command: &mut Command) -> Ran {
    finish(command.spawn().unwrap())
}

fn finish(child: Child) -> Ran {
    let Output { status, stdout, stderr } = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Ran { status: status.code(), out: text(&stdout), err: text(&stderr) }
}

fn interrupt(child: &Child) {
    rustix::process::kill_process(rustix::process::Pid::from_child(child), rustix::process::Signal::INT).unwrap();
}

impl Ran {
    #[track_caller]
    fn ok(self) -> Self {
        assert_eq!(self.status, Some(0), "{self:#?}");
        self
    }

    #[track_caller]
    fn failed(self, cause: &str) -> Self {
        assert!(self.status == Some(1) && (self.err.contains(cause) || self.out.contains(cause)), "{self:#?}");
        self
    }

    #[track_caller]
    fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{self:#?}"))
    }

    fn json_lines(&self) -> Vec<Value> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}
