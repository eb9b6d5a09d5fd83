//! A connection that speaks HTTP/1.1.

use std::pin::pin;

use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    time::timeout,
};

use super::{Client, LINGER, MAX_BUFFER_BYTES, MAX_HEAD_BYTES, discard};

pub async fn serve(stream: &mut (impl AsyncRead + AsyncWrite + Unpin), client: &Client) {
    let served = {
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new())
            .header_read_timeout(client.header_timeout)
            .max_header_size(MAX_HEAD_BYTES)
            .max_buf_size(MAX_BUFFER_BYTES);
        let service = service_fn(|request| client.respond(request));
        let mut connection = pin!(http.serve_connection(TokioIo::new(&mut *stream), service));
        if let Some(served) = client.closing.run_until_cancelled(connection.as_mut()).await {
            served
        } else {
            connection.as_mut().graceful_shutdown();
            connection.await
        }
    };
    if served.err().is_none_or(|error| error.is_parse()) {
        client.closing.run_until_cancelled(timeout(LINGER, discard(stream))).await;
    }
}
