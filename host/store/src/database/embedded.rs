//! Usage in an SQLite file, which any number of processes on one machine may share.

use std::{
    fs, io,
    ops::RangeInclusive,
    path::{Path, PathBuf},
    thread,
    time::{Duration, SystemTime},
};

use jiff::civil::Date;
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior, config::DbConfig, params, types::Type};

use super::{FORMAT, Outcome, Reply};
use crate::{
    StoreError,
    ledger::first_kept_day,
    today,
    usage::{Row, RowId, Totals},
};

const FILE_NAME: &str = "usage.sqlite";
const MAX_BUSY_RETRIES: u32 = 5;
const BUSY_PAUSE: Duration = Duration::from_millis(50);

/// A row's `version` is that of the transaction that last changed it, so a process can read only what is new.
const SCHEMA: &str = "
    CREATE TABLE usage (
        day TEXT NOT NULL, key TEXT NOT NULL, model TEXT NOT NULL, writer TEXT NOT NULL,
        requests INTEGER NOT NULL, input_tokens INTEGER NOT NULL, cached_tokens INTEGER NOT NULL,
        output_tokens INTEGER NOT NULL, nano_usd INTEGER NOT NULL, version INTEGER NOT NULL,
        PRIMARY KEY (day, key, model, writer)
    ) STRICT, WITHOUT ROWID;
    CREATE INDEX usage_by_version ON usage (version);";

const WRITE: &str = "
    INSERT INTO usage VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)
    ON CONFLICT DO UPDATE
    SET requests = ?5, input_tokens = ?6, cached_tokens = ?7, output_tokens = ?8, nano_usd = ?9, version = ?10
    WHERE requests < ?5";

const READ_CHANGED: &str = "SELECT * FROM usage INDEXED BY usage_by_version WHERE version > ?1 AND day >= ?2";
const READ_DAYS: &str = "SELECT * FROM usage WHERE day BETWEEN ?1 AND ?2";

pub(crate) struct Embedded {
    file: PathBuf,
    connection: Option<Connection>,
    /// When the file that was last opened was made, which tells it from one that has taken its place.
    created: Option<SystemTime>,
    /// The last version that has been read.
    version: i64,
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error("format {0}")]
    NewerFormat(i64),
}

impl Embedded {
    pub fn new(folder: &Path) -> Self {
        Self { file: folder.join(FILE_NAME), connection: None, created: None, version: 0 }
    }

    pub fn exchange(&mut self, rows: &[Row]) -> Result<Outcome, StoreError> {
        self.try_exchange(rows).map_err(|failure| self.error(failure))
    }

    pub fn read(&self, days: &RangeInclusive<Date>) -> Result<Vec<Row>, StoreError> {
        self.try_read(days).map_err(|failure| self.error(failure))
    }

    fn try_exchange(&mut self, rows: &[Row]) -> Result<Outcome, Failure> {
        let kept = self.connection.take().filter(|_| self.file_created() == self.created);
        let mut connection = kept.map_or_else(|| self.open(), Ok)?;
        let created = self.file_created();
        let behaviour = if rows.is_empty() { TransactionBehavior::Deferred } else { TransactionBehavior::Immediate };
        let transaction = connection.transaction_with_behavior(behaviour)?;
        format(&transaction)?;
        let mut latest: i64 =
            transaction.query_one("SELECT coalesce(max(version), 0) FROM usage", [], |it| it.get(0))?;
        let is_replaced = self.version > 0 && created != self.created;
        self.created = created;
        if is_replaced || latest < self.version {
            self.version = 0;
            return Ok(Outcome::DataLost);
        }

        let since = params![self.version, first_kept_day(today()).to_string()];
        let changed = transaction.prepare_cached(READ_CHANGED)?.query_map(since, row)?.collect::<Result<_, _>>()?;
        if write(&transaction, rows, latest + 1)? > 0 {
            latest += 1;
        }
        transaction.commit()?;
        self.version = latest;
        self.connection = Some(connection);
        Ok(Outcome::Done(Reply { rows: changed, replicas: Some(1), ..Reply::default() }))
    }

    fn open(&self) -> Result<Connection, Failure> {
        self.file.parent().map_or(Ok(()), fs::create_dir_all)?;
        let mut connection = Connection::open(&self.file)?;
        // The log's files then stay, and without them the database couldn't be read on a read-only disk.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        if format(&connection)? == 0 {
            use_log(&connection)?;
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            // Another process may have been quicker.
            if format(&transaction)? == 0 {
                transaction.execute_batch(SCHEMA)?;
                transaction.pragma_update(None, "user_version", FORMAT)?;
            }
            transaction.commit()?;
        }
        // A commit then outlasts the process at once, however slow the disk is.
        connection.pragma_update(None, "synchronous", "normal")?;
        Ok(connection)
    }

    fn try_read(&self, days: &RangeInclusive<Date>) -> Result<Vec<Row>, Failure> {
        if !self.file.try_exists()? {
            return Ok(Vec::new());
        }
        let connection = Connection::open_with_flags(&self.file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        if format(&connection)? == 0 {
            return Ok(Vec::new());
        }
        let mut statement = connection.prepare(READ_DAYS)?;
        let rows = statement.query_map([days.start().to_string(), days.end().to_string()], row)?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    fn file_created(&self) -> Option<SystemTime> {
        fs::metadata(&self.file).ok().map(|file| file.created().unwrap_or(SystemTime::UNIX_EPOCH))
    }

    fn error(&self, failure: Failure) -> StoreError {
        match failure {
            Failure::NewerFormat(format) => StoreError::newer_format(self.file.display(), format),
            _ => StoreError::new(self.file.display(), failure),
        }
    }
}

/// SQLite doesn't wait here, as it does elsewhere, for another process that is making the same file.
fn use_log(connection: &Connection) -> rusqlite::Result<()> {
    let switch = || connection.pragma_update(None, "journal_mode", "wal");
    for _ in 0..MAX_BUSY_RETRIES {
        match switch() {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => thread::sleep(BUSY_PAUSE),
            result => return result,
        }
    }
    switch()
}

/// It is 0 for a new file.
fn format(connection: &Connection) -> Result<i64, Failure> {
    let format = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    if format > FORMAT { Err(Failure::NewerFormat(format)) } else { Ok(format) }
}

/// Gives the number of rows that changed.
fn write(connection: &Connection, rows: &[Row], version: i64) -> rusqlite::Result<usize> {
    let mut statement = connection.prepare_cached(WRITE)?;
    let write = |(id, totals): &Row| {
        statement.execute(params![
            id.day.to_string(),
            id.key,
            id.model,
            id.writer,
            totals.requests,
            totals.input_tokens,
            totals.cached_tokens,
            totals.output_tokens,
            totals.nanos,
            version,
        ])
    };
    rows.iter().map(write).sum()
}

fn row(row: &rusqlite::Row<'_>) -> rusqlite::Result<Row> {
    let day = row.get::<_, String>("day")?.parse::<Date>();
    let day = day.map_err(|error| rusqlite::Error::FromSqlConversionFailure(0, Type::Text, error.into()))?;
    let id = RowId { day, key: row.get("key")?, model: row.get("model")?, writer: row.get("writer")? };
    let totals = Totals {
        requests: row.get("requests")?,
        input_tokens: row.get("input_tokens")?,
        cached_tokens: row.get("cached_tokens")?,
        output_tokens: row.get("output_tokens")?,
        nanos: row.get("nano_usd")?,
    };
    Ok((id, totals))
}
