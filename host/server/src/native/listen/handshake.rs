//! The TLS handshake.

use std::{sync::Arc, time::Duration};

use rustls::server::Acceptor;
use tokio::{io::AsyncWriteExt, net::TcpStream, sync::Semaphore, task::yield_now, time::timeout};
use tokio_rustls::{LazyConfigAcceptor, server::TlsStream};

/// The longest that a handshake may take, if `header_timeout` is not shorter.
const MAX_TIME: Duration = Duration::from_secs(10);

/// How many handshakes a thread signs before all its other work has a turn. One takes up to a millisecond.
const MAX_SIGNING_PER_THREAD: usize = 4;

const NOT_TLS: &[u8] = b"HTTP/1.1 400 Bad Request\r\ncontent-type: text/plain\r\nconnection: close\r\n\r\n\
                         this port speaks TLS: use https://\n";

/// Bounds the handshakes of one listener. Clones share the bound.
#[derive(Clone, Debug)]
pub struct Handshakes(Arc<Semaphore>);

impl Handshakes {
    pub fn new(threads: usize) -> Self {
        Self(Arc::new(Semaphore::new(threads.max(1) * MAX_SIGNING_PER_THREAD)))
    }

    /// Gives nothing if the handshake fails or is late.
    pub async fn accept<'a>(
        &self,
        stream: &'a mut TcpStream,
        config: Arc<rustls::ServerConfig>,
        header_timeout: Duration,
    ) -> Option<TlsStream<&'a mut TcpStream>> {
        let handshake = async move {
            let mut first = [0];
            stream.peek(&mut first).await.ok()?;
            if first[0].is_ascii_uppercase() {
                stream.write_all(NOT_TLS).await.ok()?;
                stream.shutdown().await.ok()?;
                super::discard(stream).await;
                return None;
            }
            let hello = LazyConfigAcceptor::new(Acceptor::default(), stream).await.ok()?;
            // A permit is never held while the client is waited for, so clients that stall keep nobody out.
            let permit = self.0.acquire().await.ok()?;
            yield_now().await;
            let signed = hello.into_stream(config);
            drop(permit);
            signed.await.ok()
        };
        timeout(header_timeout.min(MAX_TIME), handshake).await.ok()?
    }
}
