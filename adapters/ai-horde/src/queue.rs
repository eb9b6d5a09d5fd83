//! A job's way through the queue: submitted once, polled until it is done, and cancelled if nobody will read it.
//!
//! `accepted` ends the router's retries and leaves the host a request to send if it ends the call. Each poll gives a
//! `progress`, which restarts the host's wait for the first content.

use std::time::Duration;

use serde::Deserialize;
use tolmach_sdk::{
    Config, Error, ErrorCode, Events, Job, JobRequest, Result, Task, VendorError,
    http::{self, Io, Payload, Request},
    json::{self, Object},
};

use crate::with_client_agent;

/// A poll that hangs counts as failed, well before the host would end the call.
const POLL_TIMEOUT: Duration = Duration::from_secs(30);
/// Polls that may fail in a row. With the usual interval they span two minutes.
const MAX_FAILED_POLLS: u32 = 8;
/// Polls in a row that may find no worker for the job. Workers come and go, but a misspelt model never comes.
const MAX_UNSERVED_POLLS: u32 = 60;

/// The paths of one kind of job. The last two end with the job's id.
pub struct Paths {
    pub submit: &'static str,
    pub poll: &'static str,
    /// Gives the result, and cancels.
    pub status: &'static str,
}

/// Makes a job's body, with this `allow_downgrade`.
type Body = Box<dyn Fn(&Config, Option<bool>) -> Result<Payload>>;

/// Submits the body that `write` makes, and passes the finished job's status to `decode`.
pub fn job<R: JobRequest + 'static>(
    config: Config,
    paths: &'static Paths,
    request: R,
    write: impl Fn(&mut Object, &R) -> Result<()> + 'static,
    poll_ms: u32,
    decode: impl Fn(&str, &mut Events) -> Result<()> + 'static,
) -> Job {
    let interval = Duration::from_millis(poll_ms.into());
    let unsent: Option<Body> = Some(Box::new(move |config, downgrade| {
        config.json(&request, |body| write(body.field("allow_downgrade", downgrade), &request))
    }));
    let id = String::new();
    Job::task(Queued { config, paths, interval, decode, unsent, id, is_done: false, failures: 0, unserved: 0 })
}

struct Queued<D> {
    config: Config,
    paths: &'static Paths,
    interval: Duration,
    decode: D,
    unsent: Option<Body>,
    id: String,
    /// Only the result is left to fetch.
    is_done: bool,
    failures: u32,
    unserved: u32,
}

#[derive(Deserialize)]
struct Receipt {
    id: String,
    warnings: Option<Vec<Notice>>,
}

#[derive(Deserialize)]
struct Notice {
    message: String,
}

#[derive(Deserialize)]
struct Status {
    done: bool,
    faulted: Option<bool>,
    is_possible: Option<bool>,
    processing: Option<u32>,
    queue_position: Option<i64>,
    /// In seconds.
    wait_time: Option<f64>,
}

impl<D: Fn(&str, &mut Events) -> Result<()> + 'static> Task for Queued<D> {
    fn step(&mut self, io: &mut Io, out: &mut Events) -> Result<()> {
        if let Some(body) = self.unsent.take() {
            return self.submit(&body, io, out);
        }
        let path = if self.is_done { self.paths.status } else { self.paths.poll };
        if !self.is_done || self.failures > 0 {
            io.sleep(self.interval * (1 << self.failures).min(10));
        }
        let polled = io.fetch(self.request("GET", path)).and_then(|body| Ok((json::parse::<Status>(&body)?, body)));
        match polled {
            Ok((status, body)) => self.advance(&status, &body, path == self.paths.status, io, out),
            Err(error) => self.poll_failed(error, io),
        }
    }
}

impl<D: Fn(&str, &mut Events) -> Result<()>> Queued<D> {
    fn submit(&mut self, body: &Body, io: &mut Io, out: &mut Events) -> Result<()> {
        let mut send =
            |downgrade| io.send(with_client_agent(self.config.post(self.paths.submit, body(&self.config, downgrade)?)));
        // The vendor doesn't say when it has downgraded a job, so it is allowed to only once it has refused the whole.
        let mut response = match send(None) {
            Err(error) if error.vendor_code.as_deref() == Some("KudosUpfront") => {
                let response = send(Some(true))?;
                out.warn("changed-setting", "the account lacks the kudos for this job, so the vendor made it smaller");
                response
            }
            sent => sent?,
        };
        let body = response.bytes().map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let receipt = match body.as_deref().map_err(Error::clone).and_then(json::parse::<Receipt>) {
            Ok(receipt) => receipt,
            Err(error) => {
                // The status says that the job was taken, even if its id was lost.
                if response.status() == 202 && !body.is_ok_and(|body| VendorError::find(&body).is_some()) {
                    out.accepted("unknown", None);
                }
                return Err(error);
            }
        };
        self.id = receipt.id;
        out.accepted(&self.id, Some(self.request("DELETE", self.paths.status)));
        receipt.warnings.into_iter().flatten().for_each(|notice| out.warn("vendor-notice", notice.message));
        Ok(())
    }

    fn advance(&mut self, status: &Status, body: &str, has_result: bool, io: &mut Io, out: &mut Events) -> Result<()> {
        self.failures = 0;
        self.unserved = if status.is_possible == Some(false) { self.unserved + 1 } else { 0 };
        if status.faulted == Some(true) {
            let message = "the vendor's workers failed at the job";
            return Err(Error::new(ErrorCode::Unavailable, message).vendor_code("faulted"));
        }
        if status.done && has_result {
            (self.decode)(body, out)?;
            return out.done();
        }
        if self.unserved >= MAX_UNSERVED_POLLS && !status.done {
            let message = "no worker can serve the job: check the model's name, and ask for less";
            return self.give_up(Error::new(ErrorCode::Unavailable, message), io);
        }
        self.is_done = status.done;
        out.progress(status.done.then_some(1.0), Some(status.describe()));
        Ok(())
    }

    fn poll_failed(&mut self, mut error: Error, io: &mut Io) -> Result<()> {
        self.failures += 1;
        if error.http_status == Some(404) {
            error.code = ErrorCode::Unavailable;
            error.message = "the job has expired at the vendor".into();
            // A proxy can say 404 too, while the vendor restarts. The vendor's own has a code.
            if error.vendor_code.is_some() {
                return Err(error);
            }
        }
        if self.failures < MAX_FAILED_POLLS { Ok(()) } else { self.give_up(error, io) }
    }

    /// The host cancels only the jobs of calls that it ends itself.
    fn give_up(&self, error: Error, io: &mut Io) -> Result<()> {
        // If this fails too, the job expires.
        let _ = io.send(self.request("DELETE", self.paths.status));
        Err(error)
    }

    fn request(&self, method: &'static str, path: &str) -> Request {
        let url = self.config.url(&format!("{path}/{}", http::escape(&self.id)));
        // The pictures themselves may take longer.
        let timeout = (method == "DELETE" || path == self.paths.poll).then_some(POLL_TIMEOUT);
        Request { timeout, ..with_client_agent(Request::new(method, url)) }
    }
}

impl Status {
    fn describe(&self) -> String {
        let place = match self.queue_position {
            _ if self.done => return "fetching the result".into(),
            _ if self.is_possible == Some(false) => return "waiting for a worker that can serve the job".into(),
            _ if self.processing.is_some_and(|count| count > 0) => "being worked on".into(),
            Some(place @ 1..) => format!("number {place} in the queue"),
            _ => "in the queue".into(),
        };
        match self.wait_time {
            Some(seconds @ 1.0..) => format!("{place}, about {seconds:.0} s to go"),
            _ => place,
        }
    }
}

/// Whether a result's `state` says that a filter withheld it.
pub fn is_censored(state: Option<&str>) -> bool {
    matches!(state, Some("censored" | "csam"))
}

/// The results in a finished job's status. It has at least one.
pub fn generations<'a, T: Deserialize<'a>>(status: &'a str) -> Result<Vec<T>> {
    #[derive(Deserialize)]
    struct Finished<T> {
        generations: Vec<T>,
    }
    let results = json::parse::<Finished<T>>(status)?.generations;
    if results.is_empty() { Err(Error::bad_response("the vendor's finished job has no result")) } else { Ok(results) }
}
