//! TCP connections.

use std::{
    future::ready,
    io,
    net::{IpAddr, SocketAddr},
    time::Duration,
};

use futures_util::{FutureExt, future::select_ok};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
    time::sleep,
};

/// How long one address has before the next is tried beside it (RFC 8305).
const ATTEMPT_DELAY: Duration = Duration::from_millis(250);

pub trait Socket: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Socket for T {}

/// Connects to whichever address answers first.
pub async fn race(addresses: Vec<IpAddr>, port: u16) -> io::Result<Box<dyn Socket>> {
    let Some((&first, others)) = addresses.split_first() else {
        return Err(io::Error::other("the name has no address"));
    };
    // A refusal, as from `::1` where a server listens on IPv4 alone, ends the delay early.
    let mut leader = TcpStream::connect(SocketAddr::new(first, port)).boxed();
    let mut racers = match tokio::time::timeout(ATTEMPT_DELAY, &mut leader).await {
        Ok(Err(_)) if !others.is_empty() => Vec::new(),
        Ok(decided) => vec![ready(decided).boxed()],
        Err(_) => vec![leader],
    };
    racers.extend((0..).zip(others).map(|(place, &address)| {
        sleep(ATTEMPT_DELAY * place).then(move |()| TcpStream::connect(SocketAddr::new(address, port))).boxed()
    }));
    let (socket, _) = select_ok(racers).await?;
    socket.set_nodelay(true)?;
    Ok(Box::new(socket))
}

/// Whether the error is `ENFILE` or `EMFILE`, or on Windows `WSAEMFILE` or `WSAENOBUFS`. None has an `ErrorKind`.
pub fn lacks_files(error: &io::Error) -> bool {
    const CODES: [i32; 2] = if cfg!(windows) { [10_024, 10_055] } else { [23, 24] };
    error.raw_os_error().is_some_and(|code| CODES.contains(&code))
}
