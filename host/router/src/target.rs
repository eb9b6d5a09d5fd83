//! One entry in a route's lists.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use crate::{health::Member, lock};

pub(crate) struct Target {
    pub member: Arc<Member>,
    /// As the route has it: `PROVIDER` or `PROVIDER/MODEL`.
    pub label: String,
    /// A moving average of the time to first content.
    latency: Mutex<Option<Duration>>,
}

impl Target {
    pub fn new(member: Arc<Member>, label: &str) -> Arc<Self> {
        Arc::new(Self { member, label: label.to_owned(), latency: Mutex::default() })
    }

    pub fn latency(&self) -> Option<Duration> {
        *lock(&self.latency)
    }

    pub fn record_latency(&self, time: Duration) {
        let mut average = lock(&self.latency);
        *average = Some(average.map_or(time, |average| (average * 3 + time) / 4));
    }
}
