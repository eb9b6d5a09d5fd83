//! What the listener, the metrics and the traces are told of one request.

use std::sync::Arc;

use http::request::Parts;

use super::{Connection, Platform, trace::Trace};
use crate::{Backend, ServerConfig, summary::Summary};

pub struct Watch {
    /// Absent where the server is mounted in another.
    connection: Option<Arc<Connection>>,
    /// Absent unless the server has a tracer.
    trace: Option<Box<Trace>>,
}

impl Watch {
    pub fn new(platform: &Platform, head: &Parts, connection: Option<Arc<Connection>>) -> Self {
        Self { connection, trace: platform.tracer.get().map(|_| Trace::begin(head)) }
    }

    /// How many connections may have a request under way.
    pub fn max_connections(&self, config: &ServerConfig) -> Option<u32> {
        Some(self.connection.as_ref()?.limits(config.max_connections.get()).busy)
    }

    pub fn begin_request(&self, platform: &Platform) {
        platform.metrics.in_flight.inc();
        if let Some(connection) = &self.connection {
            connection.begin_request();
        }
    }

    pub fn end_request(&self, platform: &Platform) {
        platform.metrics.in_flight.dec();
        if let Some(connection) = &self.connection {
            connection.end_request();
        }
    }

    /// Gives the id of its trace, if it has one.
    pub fn report(&self, platform: &Platform, summary: &Summary<'_>, backend: &Backend) -> Option<String> {
        platform.metrics.count(summary, backend);
        Some(self.trace.as_ref()?.end(platform.tracer.get()?, summary, backend)?.to_string())
    }
}
