//! A connection that speaks HTTP/2.
//!
//! It uses `h2` itself, since hyper can't end a stream that is never read, or close a connection that idles. All
//! streams run in the connection's task, so their calls end when it does.

use std::{future::poll_fn, panic::AssertUnwindSafe, pin::pin, task::Poll};

use bytes::Bytes;
use futures_util::{FutureExt, StreamExt, stream::FuturesUnordered};
use h2::{
    Reason,
    server::{Builder, Connection},
};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    time::{Instant, sleep, timeout},
};

use super::{Client, LINGER, MAX_BUFFER_BYTES, MAX_HEAD_BYTES, MAX_STALL, discard, http2_stream};

/// The most requests at once on one connection. Clients queue further ones, or open another.
const MAX_STREAMS: u32 = 128;

/// What a client may send ahead of the server's reading: 20 MB a second over a round trip of 50 ms.
const STREAM_WINDOW_BYTES: u32 = 1 << 20;
const CONNECTION_WINDOW_BYTES: u32 = 2 * STREAM_WINDOW_BYTES;

pub async fn serve(stream: &mut (impl AsyncRead + AsyncWrite + Unpin), client: &Client) {
    let handshake = Builder::new()
        .max_concurrent_streams(MAX_STREAMS)
        // A proxy may cancel all its requests at once.
        .max_pending_accept_reset_streams(MAX_STREAMS as usize)
        .max_header_list_size(MAX_HEAD_BYTES as u32)
        .max_send_buffer_size(MAX_BUFFER_BYTES)
        .initial_window_size(STREAM_WINDOW_BYTES)
        .initial_connection_window_size(CONNECTION_WINDOW_BYTES)
        .handshake(&mut *stream);
    let handshake = client.closing.run_until_cancelled(timeout(client.header_timeout, handshake));
    let Some(Ok(Ok(mut connection))) = handshake.await else { return };
    let has_served = serve_streams(&mut connection, client).await;
    connection.abrupt_shutdown(Reason::NO_ERROR);
    // The end of an answer may still wait in the buffers.
    let patience = if has_served { MAX_STALL } else { LINGER };
    timeout(patience, poll_fn(|context| connection.poll_closed(context))).await.ok();
    drop(connection);
    // A client acknowledges what it reads. Were the socket closed, that would reset it before the answer's end.
    if has_served {
        tokio::select! {
            () = discard(stream) => {}
            () = sleep(MAX_STALL) => {}
            () = client.closing.cancelled().then(|()| sleep(LINGER)) => {}
        }
    }
}

/// Serves until the connection ends, or has nothing to do and should end. Gives whether there was any request.
async fn serve_streams(
    connection: &mut Connection<impl AsyncRead + AsyncWrite + Unpin, Bytes>,
    client: &Client,
) -> bool {
    let mut streams = FuturesUnordered::new();
    let mut idle = pin!(sleep(client.header_timeout));
    let mut closing = pin!(client.closing.cancelled());
    let mut is_ending = false;
    let mut has_served = false;
    loop {
        let may_end = is_ending && streams.is_empty();
        let accepting = poll_fn(|context| match connection.poll_accept(context) {
            // A stream counts until its last frame has been written.
            Poll::Pending if may_end && !connection.has_streams() => Poll::Ready(None),
            polled => polled,
        });
        tokio::select! {
            accepted = accepting => {
                let Some(Ok((request, responder))) = accepted else { return has_served };
                // A panic must not cut the other streams.
                streams.push(AssertUnwindSafe(http2_stream::serve(request, responder, client)).catch_unwind());
                has_served = true;
                is_ending = false;
                // Python's httpx drops its open streams at a GOAWAY, so only a client that goes on asking gets one early.
                if client.closing.is_cancelled() {
                    connection.graceful_shutdown();
                }
            }
            Some(_) = streams.next() => {
                if streams.is_empty() {
                    idle.as_mut().reset(Instant::now() + client.header_timeout);
                }
            }
            () = &mut closing, if streams.is_empty() && !is_ending => {
                is_ending = true;
                idle.as_mut().reset(Instant::now() + MAX_STALL);
            }
            () = &mut idle, if streams.is_empty() => {
                if is_ending {
                    return has_served;
                }
                is_ending = true;
                idle.as_mut().reset(Instant::now() + MAX_STALL);
            }
        }
    }
}
