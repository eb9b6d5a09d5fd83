//! Usage, limits and routers' notes in Valkey or Redis. Each exchange is one call of `exchange.lua`.

use std::{
    collections::BTreeMap,
    error::Error,
    io,
    ops::RangeInclusive,
    sync::{Arc, LazyLock},
    time::Duration,
};

use jiff::civil::Date;
use redis::{
    AsyncConnectionConfig, Client, ErrorKind, RedisError, RedisResult, Script, aio::MultiplexedConnection,
    io::tcp::TcpSettings,
};
use rustls::crypto::{CryptoProvider, aws_lc_rs};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout, timeout_at};

use super::{
    Excess, FORMAT, Note, Outcome, Reply, Request,
    roster::{LEASE_MS, Roster},
};
use crate::{
    Period, StoreError, ValkeyUrl,
    claim::{Account, Claim, Measure},
    ledger::KEPT_DAYS,
    sync::{INTERVAL, MAX_BATCH},
    usage::{Row, RowId, Totals},
};

/// No call waits for a connection, so this only bounds how long a server takes to start without its store.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
const READ_TIMEOUT: Duration = Duration::from_secs(10);

const STATE: &str = "{tolmach}:state";
const USAGE: &str = "{tolmach}:usage";
/// In the script's order.
const KEYS: [&str; 7] =
    [STATE, USAGE, "{tolmach}:changes", "{tolmach}:spent", "{tolmach}:replicas", "{tolmach}:loads", "{tolmach}:notes"];

static EXCHANGE: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("exchange.lua")));

pub(crate) struct Valkey {
    url: ValkeyUrl,
    replica: Arc<str>,
    connection: Option<MultiplexedConnection>,
    roster: Roster,
    /// The number of the last exchange. One that arrives after a later one is ignored.
    sent: u64,
    /// The number of the last that is known to be applied. A Valkey that doesn't remember it has lost data.
    applied: u64,
    /// The last versions that have been read.
    rows_version: i64,
    notes_version: i64,
}

/// What the script returns, in its order.
type Returned = (i64, Vec<(String, i64)>, Page<(String, String)>, Page<(String, i64)>, Vec<Vec<Vec<i64>>>);
/// The last version on it, whether there may be more, and its entries.
type Page<T> = (i64, bool, Vec<T>);

impl Valkey {
    pub fn new(url: ValkeyUrl, replica: Arc<str>) -> Self {
        let roster = Roster::default();
        Self { url, replica, connection: None, roster, sent: 0, applied: 0, rows_version: 0, notes_version: 0 }
    }

    pub async fn exchange(&mut self, request: &Request) -> Result<Outcome, StoreError> {
        if request.wants_all_notes {
            self.notes_version = 0;
        }
        let error = match self.run_script(request).await {
            Ok(returned) => return Ok(Outcome::Done(self.reply(returned, request.is_complete))),
            Err(error) => error,
        };
        self.roster.cut_off();
        if error.code() != Some("DATALOST") {
            self.connection = None;
            return Err(store_error(&self.url, &error));
        }
        self.applied = 0;
        self.rows_version = 0;
        self.notes_version = 0;
        Ok(Outcome::DataLost)
    }

    async fn run_script(&mut self, request: &Request) -> RedisResult<Returned> {
        let began = Instant::now();
        let mut connection = match &self.connection {
            Some(connection) => connection.clone(),
            None => self.connection.insert(connect(&self.url).await?).clone(),
        };
        let deadline = request.deadline + began.elapsed();
        self.sent += 1;
        let mut script = EXCHANGE.key(&KEYS[..]);
        script.arg(self.argument(request).to_string());
        timeout_at(deadline, script.invoke_async(&mut connection)).await.map_err(|_| timed_out())?
    }

    fn argument(&self, request: &Request) -> Value {
        let now = Instant::now();
        let rows = request.rows.iter().map(|(id, totals)| {
            json!({
                "id": json!([id.day, id.key, id.model, id.writer]).to_string(),
                "totals": [totals.requests, totals.input_tokens, totals.cached_tokens, totals.output_tokens, totals.nanos],
                "accounts": ([Period::Day, Period::Month].map(|it| Account::new(&id.key, it, id.day).to_string())),
            })
        });
        let loads = request.loads.iter().map(|report| {
            json!({"scope": report.scope.to_string(), "load": report.load, "frees_in": millis(report.frees_in)})
        });
        let claim = |claim: &Claim| {
            let account = claim.account.as_ref().map(Account::to_string).unwrap_or_default();
            json!({"scope": claim.scope.to_string(), "amount": claim.amount, "ceiling": claim.ceiling, "account": account})
        };
        let calls = request.claims.iter().map(|claims| Value::from_iter(claims.iter().map(claim)));
        let notes = request.notes.iter().map(|note| json!({"text": note.text, "lasts": millis(note.expires - now)}));
        json!({
            "format": FORMAT,
            "lease": LEASE_MS,
            "kept_days": KEPT_DAYS,
            "page": MAX_BATCH,
            "replica": self.replica,
            "number": self.sent,
            "applied": self.applied,
            "is_complete": request.is_complete,
            "rows_version": self.rows_version,
            "notes_version": self.notes_version,
            "rows": Value::from_iter(rows),
            "loads": Value::from_iter(loads),
            "calls": Value::from_iter(calls),
            "notes": Value::from_iter(notes),
        })
    }

    fn reply(&mut self, (clock, last_writes, rows, notes, verdicts): Returned, is_complete: bool) -> Reply {
        let (rows_version, has_more_rows, rows) = rows;
        let (notes_version, has_more_notes, notes) = notes;
        self.applied = self.sent;
        self.rows_version = rows_version;
        self.notes_version = notes_version;
        let now = Instant::now();
        let note = |(text, lasts)| Note { text, expires: now + duration(lasts) };
        Reply {
            rows: rows.iter().filter_map(|(id, totals)| row(id, totals)).collect(),
            notes: notes.into_iter().map(note).collect(),
            has_more: has_more_rows || has_more_notes,
            verdicts: verdicts.iter().map(|call| call.iter().map(|numbers| verdict(numbers)).collect()).collect(),
            replicas: is_complete.then(|| self.roster.update(BTreeMap::from_iter(last_writes), clock)).flatten(),
        }
    }
}

pub(super) async fn read(url: &ValkeyUrl, days: &RangeInclusive<Date>) -> Result<Vec<Row>, StoreError> {
    let failed = |error| store_error(url, &error);
    let mut connection = connect(url).await.map_err(failed)?;
    let format = redis::cmd("HGET").arg(STATE).arg("format").query_async::<Option<i64>>(&mut connection).await;
    if let Some(format) = format.map_err(failed)?.filter(|&format| format > FORMAT) {
        return Err(StoreError::newer_format(url, format));
    }
    let mut rows = Vec::new();
    let mut cursor = 0;
    loop {
        let mut scan = redis::cmd("HSCAN");
        scan.arg(USAGE).arg(cursor).arg("COUNT").arg(MAX_BATCH);
        let (next, page): (u64, BTreeMap<String, String>) = scan.query_async(&mut connection).await.map_err(failed)?;
        rows.extend(page.iter().filter_map(|(id, totals)| row(id, totals)).filter(|(id, _)| days.contains(&id.day)));
        if next == 0 {
            return Ok(rows);
        }
        cursor = next;
    }
}

async fn connect(url: &ValkeyUrl) -> RedisResult<MultiplexedConnection> {
    // The client takes the process's default, and panics if a build has two candidates and none is chosen.
    if url.has_tls() && CryptoProvider::get_default().is_none() {
        aws_lc_rs::default_provider().install_default().ok();
    }
    let client = Client::open(url.info().clone().set_tcp_settings(TcpSettings::default().set_nodelay(true)))?;
    let config = AsyncConnectionConfig::new().set_connection_timeout(None).set_response_timeout(Some(READ_TIMEOUT));
    let connecting = client.get_multiplexed_async_connection_with_config(&config);
    timeout(CONNECT_TIMEOUT, connecting).await.map_err(|_| timed_out())?
}

fn timed_out() -> RedisError {
    io::Error::new(io::ErrorKind::TimedOut, "it did not answer in time").into()
}

fn store_error(url: &ValkeyUrl, error: &RedisError) -> StoreError {
    let cause = url.without_password(&error.to_string());
    match error.code() {
        Some("NEWERFORMAT") => StoreError::newer_format(url, error.detail().unwrap_or_default()),
        Some("NOAUTH") => StoreError::permanent(url, "it needs a password, as in redis://:PASSWORD@HOST"),
        Some("WRONGPASS") => StoreError::permanent(url, "it refuses the user or the password"),
        Some("NOPERM") => StoreError::permanent(url, cause),
        _ if error.kind() == ErrorKind::InvalidClientConfig || is_about_certificate(error) => {
            StoreError::permanent(url, cause)
        }
        _ => StoreError::new(url, cause),
    }
}

fn is_about_certificate(error: &RedisError) -> bool {
    let cause = error.source().and_then(|cause| cause.downcast_ref::<Arc<dyn Error + Send + Sync>>());
    let tls = cause.and_then(|cause| cause.downcast_ref::<io::Error>()?.get_ref()?.downcast_ref::<rustls::Error>());
    matches!(tls, Some(rustls::Error::InvalidCertificate(_)))
}

fn row(id: &str, totals: &str) -> Option<Row> {
    let (day, key, model, writer) = serde_json::from_str(id).ok()?;
    let [requests, input_tokens, cached_tokens, output_tokens, nanos] = serde_json::from_str(totals).ok()?;
    Some((RowId { day, key, model, writer }, Totals { requests, input_tokens, cached_tokens, output_tokens, nanos }))
}

fn verdict(numbers: &[i64]) -> Result<(), Excess> {
    let &[measure, amount, frees_in] = numbers else { return Ok(()) };
    let measure = Measure::ALL.get(measure as usize).copied().unwrap_or(Measure::Open);
    // The script knows only when the oldest request expires, and hears that it has with that replica's next exchange.
    let frees_in = (measure == Measure::MinuteRequests && amount == 1).then(|| duration(frees_in) + 2 * INTERVAL);
    Err(Excess { measure, amount, frees_in })
}

fn millis(time: Duration) -> u64 {
    time.as_millis() as u64
}

fn duration(millis: i64) -> Duration {
    Duration::from_millis(millis.clamp(0, u32::MAX.into()) as u64)
}
