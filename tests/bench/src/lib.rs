//! The loop that every client of the benchmark runs, so that all are measured alike.
//!
//! A client's one argument is a file that holds a [`Task`]. It warms up, prints a line and waits for one. Then it
//! works, prints its figures and waits again. The harness reads CPU time and memory during those two pauses.

use std::{
    env, fs, io,
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
pub use crc32fast::Hasher as Checksum;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{
    task::{JoinSet, LocalSet},
    time::{sleep, timeout},
};

const MAX_CALL: Duration = Duration::from_secs(120);

/// One request, and how often to make it.
#[derive(Deserialize)]
pub struct Task {
    /// What the client calls: a URL, or a configuration of tolmach.
    pub target: String,
    /// The sandbox's pool, for a client that embeds tolmach.
    pub pool: Option<u32>,
    /// How many calls of the provider `rogue` such a client keeps spinning meanwhile.
    pub spinning: usize,
    /// `chat`, `speak`, `transcribe`, `image` or `embed`.
    pub job: String,
    /// The request as OpenAI's API takes it, but for the attachment.
    pub body: Value,
    /// A picture to chat about, or a sound to transcribe.
    pub attachment: Option<PathBuf>,
    checksum: u32,
    pace: Pace,
}

#[derive(Clone, Copy, Deserialize)]
struct Pace {
    warm_up: usize,
    clients: u32,
    /// The clients start over this many seconds, so that their tokens don't arrive in step.
    spread: f64,
    /// Each client stops at whichever of these comes first.
    calls: usize,
    seconds: f64,
}

impl Task {
    /// The task that this program was given.
    pub fn given() -> Result<&'static Self> {
        let path = env::args_os().nth(1).context("the one argument is the file of a task")?;
        Ok(Box::leak(serde_json::from_slice(&fs::read(path)?)?))
    }

    /// The role and text of each message.
    pub fn messages(&self) -> impl Iterator<Item = (&str, &str)> {
        items(&self.body["messages"]).map(|message| (text(&message["role"]), text(&message["content"])))
    }

    /// Runs the task. Each client makes one call at a time, and gives the checksum of its answer's content.
    pub async fn run<C>(&'static self, new_client: impl Fn() -> C) -> Result<()>
    where
        C: AsyncFnMut() -> Result<Checksum> + 'static,
    {
        let Pace { warm_up, clients, spread, calls, .. } = self.pace;
        self.repeat(new_client(), warm_up, 0.0).await.context("warming up")?;
        pause(&json!("ready"))?;

        let started = Instant::now();
        let tasks = LocalSet::new();
        let mut running = JoinSet::new();
        for index in 0..clients {
            let delay = spread * f64::from(index) / f64::from(clients);
            running.spawn_local_on(self.repeat(new_client(), calls, delay), &tasks);
        }
        let mut latencies = Vec::new();
        for client in tasks.run_until(running.join_all()).await {
            latencies.extend(client?);
        }
        let seconds = started.elapsed().as_secs_f64();

        latencies.sort();
        let last = latencies.len().checked_sub(1).context("no call was made")?;
        let [p50, p99, max] = [50, 99, 100].map(|percent| latencies[last * percent / 100].as_secs_f64() * 1e3);
        pause(&json!({"calls": latencies.len(), "seconds": seconds, "p50_ms": p50, "p99_ms": p99, "max_ms": max}))
    }

    async fn repeat(
        &self,
        mut client: impl AsyncFnMut() -> Result<Checksum>,
        calls: usize,
        delay: f64,
    ) -> Result<Vec<Duration>> {
        sleep(Duration::from_secs_f64(delay)).await;
        let started = Instant::now();
        let mut latencies = Vec::new();
        while latencies.len() < calls && started.elapsed().as_secs_f64() < self.pace.seconds {
            let sent = Instant::now();
            let checksum = timeout(MAX_CALL, client()).await??;
            latencies.push(sent.elapsed());
            ensure!(checksum.finalize() == self.checksum, "the answer is not the one that the vendor gave");
        }
        Ok(latencies)
    }
}

/// A string's text, or else nothing.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// An array's items, or else none.
pub fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn pause(report: &Value) -> Result<()> {
    println!("{report}");
    io::stdin().read_line(&mut String::new())?;
    Ok(())
}
