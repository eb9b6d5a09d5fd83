//! An HTTP/2 connection, which many calls share.
//!
//! It uses h2 without hyper, which tells the vendor to send more whenever it takes a frame. See [`super::inbox`].

use std::{
    future::pending,
    io,
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    task::{Context, Poll, Waker, ready},
    time::Duration,
};

use h2::{
    Ping, PingPong,
    client::{Builder, SendRequest},
};
use http::{Method, Request, Response, header::CONTENT_LENGTH};
use http_body::Body;
use http_body_util::BodyExt;
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    task::JoinSet,
    time::{sleep, timeout},
};
use tolmach_policy::Fault;

use super::{
    inbox::{Inbox, Inboxes},
    socket::Socket,
    upload::UploadBody,
};

/// What RFC 9113 advises every server to allow. More calls open another connection.
const MAX_STREAMS: u32 = 100;
const STREAM_WINDOW_BYTES: u32 = 512 * 1024;
const MAX_HEADER_BYTES: u32 = 16 * 1024;
/// In frames of one byte, this much makes a quarter of what h2 allows to be unread.
const GATHER_EVERY_BYTES: usize = 256 * 1024;
const PING_INTERVAL: Duration = Duration::from_secs(60);
const PING_TIMEOUT: Duration = Duration::from_secs(20);

/// Each clone outside the pool stands for one stream.
#[derive(Clone)]
pub struct Http2 {
    sender: SendRequest<<UploadBody as Body>::Data>,
    shared: Arc<Shared>,
    clones: Arc<()>,
}

#[derive(Default)]
struct Shared {
    inboxes: Inboxes,
    /// Whether anything has been read since the last look.
    heard: AtomicBool,
}

impl Http2 {
    pub async fn open(socket: Box<dyn Socket>) -> Result<Self, Fault> {
        let shared = Arc::<Shared>::default();
        let (sender, mut connection) = Builder::new()
            .enable_push(false)
            .max_header_list_size(MAX_HEADER_BYTES)
            .initial_max_send_streams(MAX_STREAMS as usize)
            .initial_window_size(STREAM_WINDOW_BYTES)
            // Room for every stream's window, so that calls that don't read can't stall those that do.
            .initial_connection_window_size(STREAM_WINDOW_BYTES * (MAX_STREAMS + 1))
            .handshake(Watched { socket, shared: shared.clone(), read: 0 })
            .await
            .map_err(Fault::broken)?;
        let dead = until_dead(connection.ping_pong(), shared.clone());
        tokio::spawn(async move {
            // The pings have a task of their own, so that no frame pays for a look at their timer.
            let mut dead = JoinSet::from_iter([dead]);
            tokio::select! {
                biased;
                _ = connection => {}
                _ = dead.join_next() => {}
            }
        });
        Ok(Self { sender, shared, clones: Arc::default() })
    }

    /// Past the vendor's own limit, a request would wait for a stream that a slow reader holds.
    pub fn has_room(&self) -> bool {
        Arc::strong_count(&self.clones) <= self.sender.current_max_send_streams().min(MAX_STREAMS as usize)
    }

    pub fn is_closed(&mut self) -> bool {
        matches!(self.sender.poll_ready(&mut Context::from_waker(Waker::noop())), Poll::Ready(Err(_)))
    }

    pub async fn send(&mut self, request: Request<UploadBody>) -> Result<Response<Inbox>, h2::Error> {
        let (mut head, mut body) = request.into_parts();
        let length = body.size_hint().lower();
        if length > 0 || !matches!(head.method, Method::GET | Method::HEAD | Method::DELETE) {
            head.headers.insert(CONTENT_LENGTH, length.into());
        }
        let data = body.frame().await.and_then(|frame| frame.ok()?.into_data().ok());
        let (response, mut upload) = self.sender.send_request(Request::from_parts(head, ()), data.is_none())?;
        if let Some(data) = data {
            // If the stream has ended already, the response says why.
            upload.send_data(data, true).ok();
        }
        Ok(response.await?.map(|stream| self.shared.inboxes.open(stream)))
    }
}

/// Waits until a connection that has fallen silent leaves a ping unanswered.
async fn until_dead(pings: Option<PingPong>, shared: Arc<Shared>) {
    let Some(mut pings) = pings else { return pending().await };
    loop {
        sleep(PING_INTERVAL).await;
        let is_silent = !shared.heard.swap(false, Ordering::Relaxed);
        if is_silent && timeout(PING_TIMEOUT, pings.ping(Ping::opaque())).await.is_err() {
            return;
        }
    }
}

/// A socket that has the inboxes gather their frames as it is read.
struct Watched {
    socket: Box<dyn Socket>,
    shared: Arc<Shared>,
    /// Bytes since they last did.
    read: usize,
}

impl AsyncRead for Watched {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context<'_>, into: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        if self.read >= GATHER_EVERY_BYTES {
            self.read = 0;
            self.shared.inboxes.gather();
        }
        let before = into.filled().len();
        ready!(Pin::new(&mut self.socket).poll_read(context, into))?;
        self.read += into.filled().len() - before;
        self.shared.heard.store(true, Ordering::Relaxed);
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Watched {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.socket).poll_write(context, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        pieces: &[io::IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.socket).poll_write_vectored(context, pieces)
    }

    fn is_write_vectored(&self) -> bool {
        self.socket.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(context)
    }
}
