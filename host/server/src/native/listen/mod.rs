//! Connections: accepting them, bounding them, and letting them finish.

mod certificate;
mod handshake;
mod http1;
mod http2;
mod http2_stream;

use std::{convert::Infallible, io, net::SocketAddr, pin::pin, sync::Arc, time::Duration};

use http::{Request, Response};
use http_body::Body;
use tokio::{
    io::{AsyncRead, copy, sink},
    net::{TcpListener, TcpSocket, TcpStream},
    runtime::Handle,
    time::{sleep, timeout},
};
use tolmach_core::CancellationToken;

pub use self::certificate::{TlsError, TlsFiles};
use self::{certificate::ALPN_HTTP2, handshake::Handshakes};
use super::connections::{Connection, Connections};
use crate::{ResponseBody, Server, handle, server::Shared};

/// The most bytes in a request's line and headers.
const MAX_HEAD_BYTES: usize = 32 << 10;

/// The most that a connection buffers each way. A client that has this much unread stops its provider being read.
const MAX_BUFFER_BYTES: usize = 64 << 10;

/// How long input is still read and dropped after the last response. Closing on a client that is in mid-upload would
/// reset the connection, and it would never see why it was refused.
const LINGER: Duration = Duration::from_secs(5);

/// How long a client may read nothing. Without a limit it would keep its place for ever.
const MAX_STALL: Duration = Duration::from_secs(300);

/// An open port of a [`Server`]. It speaks HTTP/1.1, and with [TLS](crate::ServerConfig::tls) also HTTP/2.
#[derive(Debug)]
#[must_use = "nothing is served until it is run"]
pub struct Listener {
    server: Server,
    socket: TcpListener,
    address: SocketAddr,
    runtimes: Vec<Handle>,
    handshakes: Handshakes,
    max_files: u64,
}

impl Listener {
    pub(crate) fn bind(server: Server, address: SocketAddr) -> io::Result<Self> {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        // On Windows this would let another program take the port over.
        socket.set_reuseaddr(cfg!(unix))?;
        // Connections inherit it.
        #[cfg(target_os = "linux")]
        socket2::SockRef::from(&socket).set_tcp_user_timeout(Some(MAX_STALL))?;
        socket.bind(address)?;
        let socket = socket.listen(8192)?;
        let address = socket.local_addr()?;
        Ok(Self { server, address, socket, runtimes: Vec::new(), handshakes: Handshakes::new(1), max_files: u64::MAX })
    }

    /// Where it listens, with the port that the system chose if it was asked for port 0.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// `http://` or `https://`, and its address.
    pub fn url(&self) -> String {
        let scheme = if self.server.0.platform.tls.load().is_some() { "https" } else { "http" };
        format!("{scheme}://{}", self.address)
    }

    /// Serves each connection on whichever of these runtimes has the fewest tasks, and not on the current one.
    pub fn spread_over(self, runtimes: Vec<Handle>) -> Self {
        Self { handshakes: Handshakes::new(runtimes.len()), runtimes, ..self }
    }

    /// Says how many files the process may open. Clients' connections then take at most half, whatever
    /// [`max_connections`](crate::ServerConfig::max_connections) says, so that calls can still reach their vendors.
    pub fn max_files(self, max_files: u64) -> Self {
        Self { max_files, ..self }
    }

    /// Serves until `shutdown` completes. It then closes the port, and waits for open requests to finish, for at most
    /// [`shutdown_timeout`](crate::ServerConfig::shutdown_timeout). Dropping the future cuts every connection.
    pub async fn run(self, shutdown: impl Future<Output = ()>) {
        let closing = CancellationToken::new();
        let mut connections = Connections::default();
        let mut shutdown = pin!(shutdown);
        loop {
            tokio::select! {
                biased;
                () = &mut shutdown => break,
                Some(()) = connections.join_next() => {}
                accepted = self.socket.accept(), if !connections.is_behind() => match accepted {
                    Ok((stream, _)) => self.serve(stream, &closing, &mut connections),
                    Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
                    Err(error) => {
                        // Most likely no file is free, and trying again at once would spin.
                        tracing::warn!(%error, "can't accept a connection");
                        connections.evict(1);
                        sleep(Duration::from_millis(100)).await;
                    }
                },
            }
        }
        self.server.drain();
        drop(self.socket);
        closing.cancel();
        let shutdown_timeout = self.server.0.current.load().config.shutdown_timeout;
        if timeout(shutdown_timeout, async { while connections.join_next().await.is_some() {} }).await.is_err() {
            tracing::warn!("cutting the requests that did not finish in time");
        }
        connections.shutdown().await;
    }

    fn serve(&self, stream: TcpStream, closing: &CancellationToken, connections: &mut Connections) {
        let config = &self.server.0.current.load().config;
        let connection = Connection::new(self.max_files);
        let limits = connection.limits(config.max_connections.get());
        if !connections.make_room(limits.open) || stream.set_nodelay(true).is_err() {
            return;
        }
        let client = Client {
            shared: self.server.0.clone(),
            connection: connection.clone(),
            header_timeout: config.header_timeout,
            // A token of its own, so that connections on different threads share no lock.
            closing: closing.child_token(),
        };
        let tls = self.server.0.platform.tls.load_full().map(|config| (config, self.handshakes.clone()));
        let least_busy = self.runtimes.iter().min_by_key(|runtime| runtime.metrics().num_alive_tasks());
        // A socket wakes the runtime that it was registered with.
        let unregistered = stream.into_std();
        let serving = async move {
            let Ok(mut stream) = unregistered.and_then(TcpStream::from_std) else { return };
            match tls {
                None => http1::serve(&mut stream, &client).await,
                // Boxed, so that a plain connection doesn't keep room for it.
                Some((config, handshakes)) => Box::pin(serve_tls(&mut stream, config, &handshakes, &client)).await,
            }
        };
        connections.spawn(connection, serving, least_busy.unwrap_or(&Handle::current()));
    }
}

/// What serving one connection needs.
struct Client {
    shared: Arc<Shared>,
    connection: Arc<Connection>,
    header_timeout: Duration,
    /// Cancelled when the server shuts down.
    closing: CancellationToken,
}

impl Client {
    fn respond<B: Body<Data: Send> + Send>(
        &self,
        request: Request<B>,
    ) -> impl Future<Output = Result<Response<ResponseBody>, Infallible>> + use<B> {
        handle::respond(self.shared.clone(), request, Some(self.connection.clone()))
    }
}

async fn serve_tls(
    stream: &mut TcpStream,
    config: Arc<rustls::ServerConfig>,
    handshakes: &Handshakes,
    client: &Client,
) {
    let handshake = Box::pin(handshakes.accept(stream, config, client.header_timeout));
    let Some(Some(mut stream)) = client.closing.run_until_cancelled(handshake).await else { return };
    if stream.get_ref().1.alpn_protocol() == Some(ALPN_HTTP2) {
        http2::serve(&mut stream, client).await;
    } else {
        http1::serve(&mut stream, client).await;
    }
}

/// Reads and drops input until the client closes.
async fn discard(stream: &mut (impl AsyncRead + Unpin)) {
    copy(stream, &mut sink()).await.ok();
}
