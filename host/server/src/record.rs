//! The record of one request.

use std::{
    mem,
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use http::{Version, request::Parts};
use tolmach_core::{Abandoned, Attempt, ErrorCode};
use tolmach_dialect::{Dialect, Failure, Reply, Stamp};

use crate::{
    ServerConfig,
    admission::Admission,
    endpoint::Endpoint,
    places::Full,
    platform::{Connection, Watch},
    request,
    server::Shared,
    summary::{Summary, shortened},
};

/// nginx's status for a client that left before its response began.
const CLIENT_LEFT: u16 = 499;

/// What is known of one request. However it ends, it is counted and logged.
pub struct Record {
    pub id: String,
    pub stamp: Stamp,
    pub endpoint: Endpoint,
    pub dialect: Dialect,
    pub version: Version,
    /// The name of the client's key.
    pub key: Option<String>,
    /// Absent until a response has begun.
    pub status: Option<u16>,
    /// The code of the failure that the client was sent.
    pub outcome: Option<&'static str>,
    /// The attempts of a call that was dropped before its end.
    pub abandoned: Abandoned,
    /// Present once the call is within its key's limits.
    pub admission: Option<Box<Admission>>,
    shared: Arc<Shared>,
    model: Option<String>,
    began: Instant,
    first_content: Option<Duration>,
    watch: Watch,
    is_in_flight: bool,
    is_closed: bool,
}

impl Record {
    pub fn open(shared: Arc<Shared>, endpoint: Endpoint, head: &Parts, connection: Option<Arc<Connection>>) -> Self {
        let unix_seconds = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let stamp = Stamp { random: fastrand::u128(..), unix_seconds };
        Self {
            id: request::id(&head.headers).map_or_else(|| stamp.id("req_"), Into::into),
            stamp,
            endpoint,
            dialect: endpoint.dialect(head),
            version: head.version,
            key: None,
            status: None,
            outcome: None,
            abandoned: Abandoned::default(),
            admission: None,
            watch: Watch::new(&shared.platform, head, connection),
            shared,
            model: None,
            began: Instant::now(),
            first_content: None,
            is_in_flight: false,
            is_closed: false,
        }
    }

    /// Counts the request among those under way, if there is room for it.
    pub fn take_place(&mut self, config: &ServerConfig) -> Result<(), Failure> {
        let requests = config.max_requests.get();
        let limit = self.watch.max_connections(config).map_or(requests, |connections| connections.min(requests));
        if let Err(full) =
            self.shared.places.take(self.key.as_deref().unwrap_or_default(), limit, config.keys.len() > 1)
        {
            let limited = if limit < requests { "connections" } else { "requests" };
            let message = match full {
                Full::Server => format!("the server is at its limit of {limited}"),
                Full::Key => format!("this key has its share of the server's limit of {limited}"),
            };
            return Err(Failure::new(503, "overloaded", message).retry_after(Duration::from_secs(1)));
        }
        self.is_in_flight = true;
        self.watch.begin_request(&self.shared.platform);
        Ok(())
    }

    /// The stored items that this client may refer to.
    pub fn items(&self) -> tolmach_dialect::openai::ItemStore {
        self.shared.items.for_owner(self.key.as_deref().unwrap_or_default())
    }

    pub fn note_model(&mut self, model: Option<&str>) {
        self.model = model.map(|model| shortened(model).into());
    }

    pub fn note_content(&mut self) {
        self.first_content.get_or_insert_with(|| self.began.elapsed());
    }

    /// Counts and logs the request, once.
    pub fn close(&mut self, reply: Option<&Reply>) {
        if mem::replace(&mut self.is_closed, true) {
            return;
        }
        let answer = reply.map(Reply::answer);
        let error = reply.and_then(Reply::error);
        let is_finished = self.status.is_some() && reply.is_none_or(Reply::is_ended);
        let outcome = error.map(|error| self.dialect.failure(error).code).or(self.outcome);
        let outcome = outcome.unwrap_or(if is_finished { "ok" } else { "client_left" });
        let status = self.status.unwrap_or(CLIENT_LEFT);
        let elapsed = self.began.elapsed();

        let abandoned = self.abandoned.take();
        let listed = error.map(|error| &error.attempts).into_iter().chain([&abandoned]).find(|list| !list.is_empty());
        let attempts = listed.or(answer.map(|answer| &answer.attempts)).map_or(&[][..], Vec::as_slice);

        if let Some(admission) = self.admission.take() {
            admission.settle(attempts, answer);
        }
        if self.is_in_flight {
            self.shared.places.give_back(self.key.as_deref().unwrap_or_default());
            self.watch.end_request(&self.shared.platform);
        }
        // With no router, a call that was dropped lists no attempts, yet it has consumed something.
        let unlisted =
            answer.filter(|answer| attempts.is_empty() && !answer.provider.is_empty()).map(|answer| Attempt {
                provider: answer.provider.clone(),
                code: error.map(|error| error.code).or((outcome == "client_left").then_some(ErrorCode::Cancelled)),
                began: Some(self.began),
                elapsed,
                usage: answer.usage,
                ..Attempt::default()
            });
        self.report(&Summary {
            id: &self.id,
            key: self.key.as_deref(),
            endpoint: self.endpoint,
            model: self.model.as_deref(),
            status,
            outcome,
            elapsed,
            first_content: self.first_content,
            is_stream: reply.is_some_and(Reply::can_ping),
            attempts: unlisted.as_ref().map_or(attempts, std::slice::from_ref),
            answer,
            error,
        });
    }

    fn report(&self, summary: &Summary<'_>) {
        let trace_id = self.watch.report(&self.shared.platform, summary, &self.shared.current.load().backend);
        summary.log(trace_id.as_deref());
    }
}

impl Drop for Record {
    fn drop(&mut self) {
        self.close(None);
    }
}
