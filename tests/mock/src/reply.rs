//! The script for one response.

use std::{future::pending, io, sync::Arc, time::Duration};

use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream, stream::BoxStream};
use http::{HeaderMap, HeaderName, HeaderValue, Response, StatusCode};
use http_body_util::StreamBody;
use hyper::body::Frame;
use tokio::{sync::Notify, task::yield_now, time::sleep};

type Chunks = BoxStream<'static, io::Result<Bytes>>;
pub(crate) type Body = StreamBody<BoxStream<'static, io::Result<Frame<Bytes>>>>;

/// The script for one response: a head, then steps in the order in which they were added.
#[must_use]
pub struct Reply {
    opening: Opening,
    headers: HeaderMap,
    body: Vec<Chunks>,
}

enum Opening {
    Status(StatusCode),
    Silence,
    Reset,
}

impl Reply {
    /// A response with no body so far.
    pub fn status(status: u16) -> Self {
        Self::opening(Opening::Status(StatusCode::from_u16(status).expect("a status")))
    }

    /// A whole JSON response, from a value or its text.
    pub fn json(status: u16, body: impl ToString) -> Self {
        Self::status(status).header("content-type", "application/json").chunk(body.to_string())
    }

    /// An event stream with no events so far.
    pub fn sse() -> Self {
        Self::status(200).header("content-type", "text/event-stream")
    }

    /// Never answers.
    pub fn silence() -> Self {
        Self::opening(Opening::Silence)
    }

    /// Closes the connection with no answer.
    pub fn reset() -> Self {
        Self::opening(Opening::Reset)
    }

    /// Adds a header.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.append(
            HeaderName::try_from(name).expect("a name"),
            HeaderValue::from_bytes(value.as_bytes()).expect("a value"),
        );
        self
    }

    /// Sends bytes.
    pub fn chunk(self, bytes: impl Into<Bytes>) -> Self {
        self.chunks([bytes.into()])
    }

    /// Sends each item as a chunk, as fast as the reader takes them. There may be no end to them.
    pub fn chunks(self, chunks: impl IntoIterator<Item = Bytes, IntoIter: Send + 'static>) -> Self {
        self.stream(stream::iter(chunks))
    }

    /// Sends each item as a chunk when it comes.
    pub fn stream(mut self, chunks: impl Stream<Item = Bytes> + Send + 'static) -> Self {
        self.body.push(chunks.map(Ok).boxed());
        self
    }

    /// Sends one SSE event with no name.
    pub fn data(self, data: impl ToString) -> Self {
        self.chunk(format!("data: {}\n\n", data.to_string()))
    }

    /// Sends one named SSE event.
    pub fn event(self, name: &str, data: impl ToString) -> Self {
        self.chunk(format!("event: {name}\ndata: {}\n\n", data.to_string()))
    }

    /// Sends nothing for a while.
    pub fn pause(self, time: Duration) -> Self {
        self.after(async move { sleep(time).await })
    }

    /// Sends nothing until the test calls `notify_one`.
    pub fn wait_for(self, signal: Arc<Notify>) -> Self {
        self.after(async move { signal.notified().await })
    }

    /// Sends nothing more, and keeps the connection open.
    pub fn stall(self) -> Self {
        self.after(pending())
    }

    /// Breaks the connection in mid-body.
    pub fn cut(self) -> Self {
        // Yielding first lets the server flush what came before.
        let mut reply = self.after(yield_now());
        reply.body.push(stream::iter([Err(io::Error::other("cut by the script"))]).boxed());
        reply
    }

    fn opening(opening: Opening) -> Self {
        Self { opening, headers: HeaderMap::new(), body: Vec::new() }
    }

    fn after(self, wait: impl Future<Output = ()> + Send + 'static) -> Self {
        self.stream(stream::once(wait).filter_map(async |()| None))
    }

    pub(crate) async fn play(self) -> io::Result<Response<Body>> {
        let status = match self.opening {
            Opening::Status(status) => status,
            Opening::Silence => pending().await,
            Opening::Reset => return Err(io::Error::other("reset by the script")),
        };
        let frames = stream::iter(self.body).flatten().map(|chunk| chunk.map(Frame::data));
        let mut response = Response::new(StreamBody::new(frames.boxed()));
        *response.status_mut() = status;
        *response.headers_mut() = self.headers;
        Ok(response)
    }
}
