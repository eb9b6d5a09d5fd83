//! The record of one request.

use std::{
    collections::BTreeSet,
    mem,
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use http::request::Parts;
use tolmach_core::{Abandoned, Attempt, ErrorCode, Usage, Warning};
use tolmach_dialect::{Dialect, Failure, Reply, Stamp};

use crate::{
    ServerConfig, admission::Admission, connections::Connection, endpoint::Endpoint, places::Full, request,
    server::Shared,
};

/// nginx's status for a client that left before its response began.
const CLIENT_LEFT: u16 = 499;

/// The most bytes of a name that a client or a vendor chose.
const MAX_NAME_BYTES: usize = 128;

const MAX_WARNING_CODES: usize = 8;

/// What is known of one request. However it ends, it is counted and logged.
pub struct Record {
    pub id: String,
    pub stamp: Stamp,
    pub endpoint: Endpoint,
    pub dialect: Dialect,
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
    /// Absent where the server is mounted in another.
    connection: Option<Arc<Connection>>,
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
            key: None,
            status: None,
            outcome: None,
            abandoned: Abandoned::default(),
            admission: None,
            shared,
            model: None,
            began: Instant::now(),
            first_content: None,
            connection,
            is_in_flight: false,
            is_closed: false,
        }
    }

    /// Counts the request among those under way, if there is room for it.
    pub fn take_place(&mut self, config: &ServerConfig) -> Result<(), Failure> {
        let requests = config.max_requests.get();
        let connections = self.connection.as_ref().map(|connection| connection.limits(config.max_connections.get()));
        let limit = connections.map_or(requests, |connections| connections.busy.min(requests));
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
        self.shared.metrics.in_flight.inc();
        if let Some(connection) = &self.connection {
            connection.begin_request();
        }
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
    ///
    /// The line has no error's message, since vendors quote prompts in theirs.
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
        let answering = answer.map(|answer| answer.provider.as_str()).filter(|name| !name.is_empty());
        let provider = answering.or(attempts.last().map(|attempt| attempt.provider.as_str()));
        let estimated = attempts.iter().any(|attempt| attempt.estimated);
        let usage = if estimated {
            attempts.iter().map(|attempt| attempt.usage).fold(Usage::default(), Usage::plus)
        } else {
            answer.map_or_else(Usage::default, |answer| answer.usage)
        };

        if let Some(admission) = self.admission.take() {
            admission.settle(attempts, answer);
        }
        let metrics = &self.shared.metrics;
        if self.is_in_flight {
            metrics.in_flight.dec();
            self.shared.places.give_back(self.key.as_deref().unwrap_or_default());
            if let Some(connection) = &self.connection {
                connection.end_request();
            }
        }
        metrics.request(self.endpoint.label(), status, outcome, elapsed);
        for (number, attempt) in attempts.iter().enumerate() {
            metrics.attempt(attempt, self.first_content.filter(|_| number + 1 == attempts.len()));
        }
        // With no router, a call that was dropped lists no attempts, yet it has consumed something.
        if let Some(provider) = answering.filter(|_| attempts.is_empty()) {
            let dropped = (outcome == "client_left").then_some(ErrorCode::Cancelled);
            let code = error.map(|error| error.code).or(dropped);
            let attempt = Attempt { provider: provider.into(), code, usage, ..Attempt::default() };
            metrics.attempt(&attempt, self.first_content);
        }

        let costs = attempts.iter().filter_map(|attempt| attempt.cost_usd);
        tracing::info!(
            target: "tolmach_server::request",
            id = self.id,
            key = self.key,
            endpoint = self.endpoint.label(),
            model = self.model,
            provider,
            status,
            outcome,
            error = error.map(|error| error.code.as_str()),
            vendor_status = error.and_then(|error| error.http_status),
            vendor_request_id = error.and_then(|error| error.request_id.as_deref()).map(shortened),
            attempts = (attempts.len() > 1).then_some(attempts.len()),
            ms = elapsed.as_millis() as u64,
            first_token_ms = self.first_content.map(|time| time.as_millis() as u64),
            input_tokens = usage.input_tokens,
            output_tokens = usage.output_tokens,
            cache_read_tokens = usage.cache_read_tokens,
            cache_write_tokens = usage.cache_write_tokens,
            reasoning_tokens = usage.reasoning_tokens,
            audio_seconds = usage.audio_seconds,
            cost_usd = costs.reduce(|sum, cost| sum + cost),
            estimated = estimated.then_some(true),
            warnings = answer.map(|answer| answer.warnings.len()).filter(|count| *count > 0),
            warning_codes = answer.and_then(|answer| warning_codes(&answer.warnings)),
        );
    }
}

impl Drop for Record {
    fn drop(&mut self) {
        self.close(None);
    }
}

/// Agents don't show warnings, so the log names them. An adapter chooses its codes, so only plain words are kept.
fn warning_codes(warnings: &[Warning]) -> Option<String> {
    let is_word = |code: &&str| code.len() <= 32 && code.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
    let codes = warnings.iter().map(|warning| Some(warning.code.as_str()).filter(is_word).unwrap_or("other"));
    let codes: Vec<_> = codes.collect::<BTreeSet<_>>().into_iter().take(MAX_WARNING_CODES).collect();
    (!codes.is_empty()).then(|| codes.join(","))
}

fn shortened(name: &str) -> &str {
    &name[..name.floor_char_boundary(MAX_NAME_BYTES)]
}
