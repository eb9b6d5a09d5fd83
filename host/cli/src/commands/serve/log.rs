//! The server's log on standard output: text on a terminal, and JSON lines elsewhere.
//!
//! A thread writes the lines in batches. So a request costs no system call, and a stalled reader holds up no stream.

use std::{
    io::{self, IsTerminal, Write},
    mem,
    sync::{Condvar, Mutex, MutexGuard, PoisonError, mpsc},
    thread,
    time::Duration,
};

/// The most that waits for a stalled reader. Further lines are counted and dropped.
const MAX_WAITING_BYTES: usize = 8 << 20;

/// How long a line waits for others to join it.
const BATCH_DELAY: Duration = Duration::from_millis(20);

/// How long the last lines wait for a stalled reader when the server stops.
const MAX_EXIT_WAIT: Duration = Duration::from_secs(2);

static WAITING: Mutex<Waiting> = Mutex::new(Waiting { lines: Vec::new(), dropped: 0 });
static ARRIVED: Condvar = Condvar::new();

struct Waiting {
    lines: Vec<u8>,
    dropped: u64,
}

/// Writes the last lines when it is dropped.
pub struct Log(());

pub fn start() -> io::Result<Log> {
    let subscriber = tracing_subscriber::fmt().with_env_filter(crate::log_filter("info")).with_writer(|| Line);
    if io::stdout().is_terminal() {
        subscriber.init();
    } else {
        subscriber.json().flatten_event(true).with_current_span(false).with_span_list(false).init();
    }
    thread::Builder::new().name("log".into()).spawn(|| {
        loop {
            drop(ARRIVED.wait_while(waiting(), |waiting| waiting.lines.is_empty()));
            thread::sleep(BATCH_DELAY);
            write_out();
        }
    })?;
    Ok(Log(()))
}

impl Drop for Log {
    fn drop(&mut self) {
        // A write to a full pipe can't be interrupted, so it is left to a thread that the process need not wait for.
        let (written, wait) = mpsc::channel();
        let writer = thread::Builder::new().name("last-log".into()).spawn(move || {
            write_out();
            written.send(()).ok();
        });
        if writer.is_ok() {
            wait.recv_timeout(MAX_EXIT_WAIT).ok();
        }
    }
}

fn write_out() {
    // Taking this lock first keeps batches in order.
    let mut stdout = io::stdout().lock();
    let Waiting { lines, dropped } = mem::replace(&mut *waiting(), Waiting { lines: Vec::new(), dropped: 0 });
    // If the log is closed there is nobody to tell, and clients are still served.
    stdout.write_all(&lines).ok();
    if dropped > 0 {
        tracing::warn!(lines = dropped, "the log was not read in time, so lines were dropped");
    }
}

fn waiting() -> MutexGuard<'static, Waiting> {
    WAITING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The subscriber writes each line in one piece.
struct Line;

impl Write for Line {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let mut waiting = waiting();
        if waiting.lines.is_empty() {
            ARRIVED.notify_one();
        }
        if waiting.lines.len() < MAX_WAITING_BYTES {
            waiting.lines.extend_from_slice(line);
        } else {
            waiting.dropped += 1;
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
