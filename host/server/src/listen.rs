//! Connections: accepting them, bounding them, and letting them finish.

use std::{io, net::SocketAddr, pin::pin, time::Duration};

use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{
    io::{copy, sink},
    net::{TcpListener, TcpSocket, TcpStream},
    runtime::Handle,
    time::{sleep, timeout},
};
use tolmach_core::CancellationToken;

use crate::{
    Server,
    connections::{Connection, Connections},
    handle,
};

/// The most bytes in a request's line and headers.
const MAX_HEAD_BYTES: usize = 32 << 10;

/// The most that a connection buffers each way. A client that has this much unread stops its provider being read.
const MAX_BUFFER_BYTES: usize = 64 << 10;

/// How long input is still read and dropped after the last response. Closing on a client that is in mid-upload would
/// reset the connection, and it would never see why it was refused.
const LINGER: Duration = Duration::from_secs(5);

/// An open port of a [`Server`], which speaks HTTP/1.1.
#[derive(Debug)]
#[must_use = "nothing is served until it is run"]
pub struct Listener {
    server: Server,
    socket: TcpListener,
    address: SocketAddr,
    runtimes: Vec<Handle>,
    max_files: u64,
}

impl Listener {
    pub(crate) fn bind(server: Server, address: SocketAddr) -> io::Result<Self> {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        // On Windows this would let another program take the port over.
        socket.set_reuseaddr(cfg!(unix))?;
        // Connections inherit it. Without it, a client that never reads would keep its place for ever.
        #[cfg(target_os = "linux")]
        socket2::SockRef::from(&socket).set_tcp_user_timeout(Some(Duration::from_secs(300)))?;
        socket.bind(address)?;
        let socket = socket.listen(8192)?;
        Ok(Self { server, address: socket.local_addr()?, socket, runtimes: Vec::new(), max_files: u64::MAX })
    }

    /// Where it listens, with the port that the system chose if it was asked for port 0.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves each connection on whichever of these runtimes has the fewest tasks, and not on the current one.
    pub fn spread_over(self, runtimes: Vec<Handle>) -> Self {
        Self { runtimes, ..self }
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
        let shared = self.server.0.clone();
        let current = shared.current.load();
        let connection = Connection::new(self.max_files);
        let limits = connection.limits(current.config.max_connections.get());
        if !connections.make_room(limits.open) || stream.set_nodelay(true).is_err() {
            return;
        }
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new())
            .header_read_timeout(current.config.header_timeout)
            .max_header_size(MAX_HEAD_BYTES)
            .max_buf_size(MAX_BUFFER_BYTES);
        let carrier = connection.clone();
        let service = service_fn(move |request| handle::respond(shared.clone(), request, Some(carrier.clone())));
        // A token of its own, so that connections on different threads share no lock.
        let closing = closing.child_token();
        let least_busy = self.runtimes.iter().min_by_key(|runtime| runtime.metrics().num_alive_tasks());
        // A socket wakes the runtime that it was registered with.
        let unregistered = stream.into_std();
        let serving = async move {
            let Ok(mut stream) = unregistered.and_then(TcpStream::from_std) else { return };
            let served = {
                let mut connection = pin!(http.serve_connection(TokioIo::new(&mut stream), service));
                if let Some(served) = closing.run_until_cancelled(connection.as_mut()).await {
                    served
                } else {
                    connection.as_mut().graceful_shutdown();
                    connection.await
                }
            };
            if served.err().is_none_or(|error| error.is_parse()) {
                closing.run_until_cancelled(timeout(LINGER, copy(&mut stream, &mut sink()))).await;
            }
        };
        connections.spawn(connection, serving, least_busy.unwrap_or(&Handle::current()));
    }
}
