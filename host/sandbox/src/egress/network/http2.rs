//! An HTTP/2 connection, which many calls share.

use std::{sync::Arc, time::Duration};

use hyper::client::conn::http2::{Builder, SendRequest};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use tolmach_policy::Fault;

use super::{socket::Socket, upload::UploadBody};

/// What RFC 9113 advises every server to allow. More calls open another connection.
const MAX_STREAMS: u32 = 100;
const STREAM_WINDOW_BYTES: u32 = 512 * 1024;

/// Each clone outside the pool stands for one stream.
#[derive(Clone)]
pub struct Http2 {
    pub sender: SendRequest<UploadBody>,
    clones: Arc<()>,
}

impl Http2 {
    pub async fn open(socket: Box<dyn Socket>) -> Result<Self, Fault> {
        let (sender, connection) = Builder::new(TokioExecutor::new())
            .timer(TokioTimer::new())
            .keep_alive_interval(Duration::from_secs(60))
            .initial_stream_window_size(STREAM_WINDOW_BYTES)
            // Room for every stream's window, so that calls that don't read can't stall those that do.
            .initial_connection_window_size(STREAM_WINDOW_BYTES * (MAX_STREAMS + 1))
            .handshake(TokioIo::new(socket))
            .await
            .map_err(Fault::broken)?;
        tokio::spawn(connection);
        Ok(Self { sender, clones: Arc::default() })
    }

    pub fn has_room(&self) -> bool {
        Arc::strong_count(&self.clones) <= MAX_STREAMS as usize
    }
}
