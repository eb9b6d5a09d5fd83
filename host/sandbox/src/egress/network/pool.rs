//! Connections between calls.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
    time::Duration,
};

use tokio::{
    runtime::{self, Handle},
    time::{Instant, sleep},
};
use tolmach_policy::{Origin, Permit, Reach};

use super::{http1::Http1, http2::Http2, silence::Blames};

/// Below the minute after which load balancers tend to drop a connection without a word.
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);

pub enum Connection {
    Http1(Box<Http1>),
    Http2(Http2),
}

/// A connection serves only requests that could have dialled it themselves.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct PoolKey {
    origin: Origin,
    reach: Reach,
    /// A socket works only while the runtime that opened it runs.
    runtime: runtime::Id,
}

impl PoolKey {
    pub fn new(permit: &Permit) -> Self {
        Self { origin: permit.origin.clone(), reach: permit.reach, runtime: Handle::current().id() }
    }
}

#[derive(Default)]
pub struct Pool {
    /// Each key that is here has a task that sweeps its list, and removes the key once the list is empty.
    idle: Mutex<HashMap<PoolKey, Vec<(Instant, Connection)>>>,
    blames: Blames,
}

/// Puts an HTTP/1 connection back when its response has ended.
pub struct PoolHandle {
    pool: Weak<Pool>,
    key: PoolKey,
}

impl Pool {
    /// The connection that was used last, and so is the least likely to have been closed.
    pub fn take(&self, key: &PoolKey) -> Option<Connection> {
        let mut lists = self.lock();
        let list = lists.get_mut(key)?;
        for place in (0..list.len()).rev() {
            let (used, Connection::Http2(shared)) = list.get_mut(place)? else { return Some(list.remove(place).1) };
            if shared.is_closed() {
                list.remove(place);
            } else if shared.has_room() {
                *used = Instant::now();
                return Some(Connection::Http2(shared.clone()));
            }
        }
        None
    }

    pub fn put(self: &Arc<Self>, key: PoolKey, connection: Connection) {
        let mut lists = self.lock();
        let list = lists.entry(key).or_insert_with_key(|key| {
            tokio::spawn(sweep(self.handle(key)));
            Vec::new()
        });
        list.push((Instant::now(), connection));
    }

    /// What killed one idle connection has most likely killed the others. Streams that are open go on.
    pub fn close_idle(&self, key: &PoolKey) {
        if let Some(list) = self.lock().get_mut(key) {
            list.clear();
        }
    }

    pub fn handle(self: &Arc<Self>, key: &PoolKey) -> PoolHandle {
        PoolHandle { pool: Arc::downgrade(self), key: key.clone() }
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<PoolKey, Vec<(Instant, Connection)>>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl PoolHandle {
    /// Whether the connections are to blame for a request that got no response. If so, the idle ones are closed.
    pub fn blame(&self, sent: Instant) -> bool {
        let pool = self.pool.upgrade().filter(|pool| pool.blames.cover(&self.key, sent));
        pool.inspect(|pool| pool.close_idle(&self.key)).is_some()
    }

    pub fn put(self, connection: Box<Http1>) {
        if let Some(pool) = self.pool.upgrade() {
            pool.put(self.key, Connection::Http1(connection));
        }
    }
}

async fn sweep(PoolHandle { pool, key }: PoolHandle) {
    loop {
        sleep(IDLE_TIMEOUT / 2).await;
        let Some(pool) = pool.upgrade() else { return };
        let mut lists = pool.lock();
        let Some(list) = lists.get_mut(&key) else { return };
        list.retain(|(used, _)| used.elapsed() < IDLE_TIMEOUT);
        if list.is_empty() {
            lists.remove(&key);
            return;
        }
    }
}
