//! The two databases, and what a process exchanges with either. The embedded one takes only the usage.

mod embedded;
mod roster;
mod valkey;

use std::{ops::RangeInclusive, sync::Arc, time::Duration};

use jiff::civil::Date;
use tokio::{task::spawn_blocking, time::Instant};

use self::{embedded::Embedded, valkey::Valkey};
use crate::{
    Location, StoreError,
    claim::{Claim, Measure},
    loads::Report,
    usage::Row,
};

/// The version of what either database holds. A newer one is refused and left as it is.
const FORMAT: i64 = 1;

pub(crate) enum Database {
    Embedded(Box<Embedded>),
    Valkey(Box<Valkey>),
}

pub(crate) struct Request {
    pub rows: Vec<Row>,
    /// Whether no row is left unwritten. If one is, there are no loads or claims.
    pub is_complete: bool,
    /// All that this process had spent by then.
    pub own_nanos: i64,
    pub loads: Vec<Report>,
    /// Those of each call.
    pub claims: Vec<Vec<Claim>>,
    pub notes: Vec<Note>,
    pub wants_all_notes: bool,
    pub deadline: Instant,
}

pub(crate) enum Outcome {
    Done(Reply),
    /// The database lacks what it once had. Nothing was applied.
    DataLost,
}

#[derive(Default)]
pub(crate) struct Reply {
    /// Those that have changed since the last reply.
    pub rows: Vec<Row>,
    pub notes: Vec<Note>,
    pub has_more: bool,
    /// For each call's claims.
    pub verdicts: Vec<Vec<Result<(), Excess>>>,
    /// How many share the limits, unless some have yet to come back after an outage.
    pub replicas: Option<i64>,
}

/// Something that one replica's router tells the others.
pub(crate) struct Note {
    pub text: String,
    pub expires: Instant,
}

/// By how much a measure is above a claim's ceiling.
#[derive(Clone, Copy)]
pub(crate) struct Excess {
    pub measure: Measure,
    pub amount: i64,
    /// When that much will have expired at some replica, if it is known.
    pub frees_in: Option<Duration>,
}

impl Database {
    /// It connects when it is first used, and again after any failure.
    pub fn new(location: &Location, writer: Arc<str>) -> Self {
        match location {
            Location::Folder(folder) => Self::Embedded(Box::new(Embedded::new(folder))),
            Location::Valkey(url) => Self::Valkey(Box::new(Valkey::new(url.clone(), writer))),
        }
    }

    /// The embedded database blocks the thread.
    pub async fn exchange(&mut self, request: &Request) -> Result<Outcome, StoreError> {
        match self {
            Self::Embedded(embedded) => embedded.exchange(&request.rows),
            Self::Valkey(valkey) => valkey.exchange(request).await,
        }
    }
}

pub(crate) async fn read(location: &Location, days: RangeInclusive<Date>) -> Result<Vec<Row>, StoreError> {
    match location {
        Location::Folder(folder) => {
            let embedded = Embedded::new(folder);
            spawn_blocking(move || embedded.read(&days)).await.map_err(|error| StoreError::new(location, error))?
        }
        Location::Valkey(url) => valkey::read(url, &days).await,
    }
}
