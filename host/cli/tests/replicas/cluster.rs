//! Three servers with one configuration, and their clients.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, Command, Stdio},
    sync::{
        Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
};

use futures_util::future::join_all;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::vendor::{MAX_OUTPUT_TOKENS, Vendor};

pub const SERVERS: usize = 3;
/// Each makes one call at a time, so this is the most that are in flight.
pub const CLIENTS: usize = 12;

pub struct Cluster {
    folder: TempDir,
    servers: Vec<Server>,
    client: reqwest::Client,
    /// The key and model of each call, round and round.
    mix: Vec<(&'static str, &'static str)>,
    pub sent: AtomicUsize,
}

struct Server {
    process: Mutex<Child>,
    url: String,
    is_killed: AtomicBool,
}

impl Cluster {
    pub fn start(config: &Value, authority: &Path, mix: Vec<(&'static str, &'static str)>) -> Self {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("config.yaml"), config.to_string()).unwrap();
        fs::copy(authority, folder.path().join("ca.pem")).unwrap();
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let servers = (0..SERVERS).map(|number| Server::start(folder.path(), number)).collect();
        Self { folder, servers, client, mix, sent: AtomicUsize::new(0) }
    }

    /// Makes calls until the vendor has billed so many. Each client takes the living servers in turn.
    pub async fn call_until(&self, vendor: &Vendor, calls: usize) {
        let client = async |first: usize| {
            let servers = (0..SERVERS).cycle().skip(first).filter(|&it| !self.servers[it].is_killed.load(SeqCst));
            for server in servers.take_while(|_| vendor.calls() < calls) {
                if let Err(error) = self.call(server).await {
                    assert!(self.servers[server].is_killed.load(SeqCst), "{error:?}");
                }
            }
        };
        join_all((0..CLIENTS).map(client)).await;
    }

    async fn call(&self, server: usize) -> reqwest::Result<()> {
        let (key, model) = self.mix[self.sent.fetch_add(1, SeqCst) % self.mix.len()];
        let prompt = format!("{key} {server} and enough words that the estimate of the input is not below the bill");
        let messages = [json!({"role": "user", "content": prompt})];
        let body = json!({"model": model, "stream": true, "max_tokens": MAX_OUTPUT_TOKENS, "messages": messages});
        let request = self.client.post(format!("{}/v1/chat/completions", self.servers[server].url));
        let response = request.bearer_auth(format!("secret-of-{key}")).body(body.to_string()).send().await?;
        let status = response.status().as_u16();
        let text = response.text().await?;
        let is_served = status == 200 && text.contains("[DONE]");
        assert!(is_served || (status == 429 && key != "free"), "{key} got {status}: {text}");
        Ok(())
    }

    pub fn kill(&self, server: usize) {
        self.servers[server].kill();
    }

    /// Whether each living server's `/readyz` says that its store is up. All must be ready either way.
    pub async fn stores_up(&self) -> Vec<bool> {
        let mut answers = Vec::new();
        for server in self.servers.iter().filter(|server| !server.is_killed.load(SeqCst)) {
            let response = self.client.get(format!("{}/readyz", server.url)).send().await.unwrap();
            assert_eq!(response.status(), 200);
            answers.push(!response.text().await.unwrap().contains("store"));
        }
        answers
    }

    /// What `tolmach usage` says that each key has spent, in millionths of a dollar.
    pub async fn recorded(&self) -> BTreeMap<String, u64> {
        let mut command = program(self.folder.path());
        command.args(["usage", "--from", "2000-01-01", "--by", "key", "--json"]);
        let output = tokio::task::spawn_blocking(move || command.output()).await.unwrap().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let rows: Vec<Value> = serde_json::from_slice(&output.stdout).unwrap();
        let micros = |row: &Value| (row["usd"].as_f64().unwrap() * 1e6).round() as u64;
        rows.iter().map(|row| (row["key"].as_str().unwrap().to_owned(), micros(row))).collect()
    }

    /// All that the servers have logged.
    pub fn logs(&self) -> String {
        (0..SERVERS)
            .map(|number| fs::read_to_string(self.folder.path().join(format!("{number}.log"))).unwrap())
            .collect()
    }
}

impl Server {
    fn start(folder: &Path, number: usize) -> Self {
        let mut command = program(folder);
        command.args(["serve", "--listen", "127.0.0.1:0", "--threads", "1"]).stderr(Stdio::piped());
        let process = command.stdout(File::create(folder.join(format!("{number}.log"))).unwrap()).spawn().unwrap();
        let mut server = Self { process: Mutex::new(process), url: String::new(), is_killed: AtomicBool::new(false) };
        let stderr = BufReader::new(server.process.get_mut().unwrap().stderr.as_mut().unwrap());
        let mut lines = stderr.lines().map(Result::unwrap).inspect(|line| eprintln!("{line}"));
        server.url = lines.find_map(|line| Some(line.strip_prefix("listening on ")?.to_owned())).unwrap();
        server
    }

    fn kill(&self) {
        self.is_killed.store(true, SeqCst);
        let mut process = self.process.lock().unwrap();
        process.kill().ok();
        process.wait().ok();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}

fn program(folder: &Path) -> Command {
    let mut command = tolmach_tests::program();
    command.env("TOLMACH_CONFIG", folder.join("config.yaml")).env("SSL_CERT_FILE", folder.join("ca.pem"));
    command
}
