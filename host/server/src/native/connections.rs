//! The open connections, and which of them give way to new ones.
//!
//! Requests can hold fewer connections than may be open, so at the limit some are idle. Those that have been idle
//! longest are closed, and so nobody is kept out by connections that ask for nothing.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Instant,
};

use tokio::{
    runtime::Handle,
    task::{self, AbortHandle, JoinSet},
};

/// How many connections may be open beside those that requests hold, for probes and for requests that get a 503.
const MAX_SPARE: u32 = 512;

/// Finding the idle connections takes a look at all, so this part of them is closed in one go.
const EVICTION_DIVISOR: usize = 64;

/// How many connections there may be.
#[derive(Clone, Copy)]
pub struct ConnectionLimits {
    pub open: u32,
    /// With a request under way.
    pub busy: u32,
}

impl ConnectionLimits {
    /// Half of the process's files are left for connections to vendors.
    pub fn new(max_connections: u32, max_files: u64) -> Self {
        let by_files = u32::try_from(max_files / 2).unwrap_or(u32::MAX);
        let busy = max_connections.min(by_files - MAX_SPARE.min(by_files / 8));
        Self { open: busy.saturating_add(MAX_SPARE).min(by_files), busy }
    }
}

/// What one connection is doing. Its requests keep that up to date.
pub struct Connection {
    max_files: u64,
    activity: Mutex<Activity>,
}

#[derive(Clone, Copy)]
struct Activity {
    /// How many of its requests hold a place. On HTTP/2 there can be several.
    requests: u32,
    /// When it opened, or its latest request ended.
    since: Instant,
    /// Whether any request has held a place.
    has_served: bool,
}

impl Connection {
    pub fn new(max_files: u64) -> Arc<Self> {
        let activity = Activity { requests: 0, since: Instant::now(), has_served: false };
        Arc::new(Self { max_files, activity: Mutex::new(activity) })
    }

    pub fn limits(&self, max_connections: u32) -> ConnectionLimits {
        ConnectionLimits::new(max_connections, self.max_files)
    }

    pub fn begin_request(&self) {
        let mut activity = self.activity();
        activity.requests += 1;
        activity.has_served = true;
    }

    pub fn end_request(&self) {
        let mut activity = self.activity();
        activity.requests -= 1;
        activity.since = Instant::now();
    }

    fn activity(&self) -> MutexGuard<'_, Activity> {
        self.activity.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The tasks that serve connections. Dropping it cuts them all.
#[derive(Default)]
pub struct Connections {
    tasks: JoinSet<()>,
    /// Those that have not been evicted.
    open: HashMap<task::Id, (Arc<Connection>, AbortHandle)>,
}

impl Connections {
    pub fn spawn(&mut self, connection: Arc<Connection>, task: impl Future<Output = ()> + Send + 'static, on: &Handle) {
        let task = self.tasks.spawn_on(task, on);
        self.open.insert(task.id(), (connection, task));
    }

    /// Waits for one to close, unless there are none.
    pub async fn join_next(&mut self) -> Option<()> {
        let id = self.tasks.join_next_with_id().await?.map_or_else(|error| error.id(), |(id, ())| id);
        self.open.remove(&id);
        Some(())
    }

    /// Whether so many evicted connections still hold their files that new ones should wait for them.
    pub fn is_behind(&self) -> bool {
        self.tasks.len() - self.open.len() > self.open.len() / 8
    }

    pub async fn shutdown(&mut self) {
        self.tasks.shutdown().await;
    }

    /// Gives whether there is room for one more, after closing idle ones if need be.
    pub fn make_room(&mut self, limit: u32) -> bool {
        let limit = limit as usize;
        if let Some(excess) = self.open.len().checked_sub(limit) {
            self.evict(excess + 1);
        }
        self.open.len() < limit
    }

    /// Closes about this many idle connections, or more where there are many.
    pub fn evict(&mut self, count: usize) {
        let idle = self.open.iter().filter_map(|(id, (connection, _))| {
            let Activity { requests, since, has_served } = *connection.activity();
            (requests == 0).then_some((has_served, since, *id))
        });
        let (served, unserved): (Vec<_>, Vec<_>) = idle.partition(|(has_served, ..)| *has_served);
        // So silent connections cost clients none that they use, and clients' idle ones cost newcomers none.
        let mut crowd = if served.len() > unserved.len() { served } else { unserved };
        crowd.sort_unstable_by_key(|(_, idle_since, _)| *idle_since);
        for (.., id) in crowd.iter().take(count.max(crowd.len() / EVICTION_DIVISOR)) {
            if let Some((_, task)) = self.open.remove(id) {
                task.abort();
            }
        }
    }
}
