//! What operators see: metrics, and one log line for each request.

mod metrics;
mod record;

pub use metrics::Metrics;
pub use record::Record;
