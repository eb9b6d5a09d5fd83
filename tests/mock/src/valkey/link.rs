//! The network between one client and a Valkey. It has threads of its own, so that a busy test doesn't stall it.

use std::{
    io::{Read, Write},
    net::{Shutdown, SocketAddr, TcpListener, TcpStream},
    sync::{Arc, Condvar, Mutex, MutexGuard},
    thread,
};

use super::PASSWORD;

/// Passes bytes on, until it is told to fail.
pub struct Link {
    scheme: &'static str,
    address: SocketAddr,
    shared: Arc<Shared>,
}

/// How a [`Link`] fails.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// Each connection is closed when it is next used.
    Cut,
    /// Requests are applied, and their replies are lost.
    LoseReplies,
    /// The next request that has this text waits until the fault is mended, even if its sender has gone.
    Delay(&'static str),
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    fault: Option<Fault>,
    is_delaying: bool,
    is_closed: bool,
    sent: Vec<u8>,
}

impl Link {
    pub(super) fn start(scheme: &'static str, port: Arc<Mutex<Option<u16>>>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
        let link = Self { scheme, address: listener.local_addr().expect("an address"), shared: Arc::default() };
        let shared = link.shared.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten().take_while(|_| !shared.lock().is_closed) {
                let port = *port.lock().expect("no panic");
                if let Some(server) = port.and_then(|port| TcpStream::connect(("127.0.0.1", port)).ok()) {
                    pump(&client, &server, shared.clone(), Shared::pass_request);
                    pump(&server, &client, shared.clone(), Shared::pass_reply);
                }
            }
        });
        link
    }

    /// Its URL, with the password.
    pub fn url(&self) -> String {
        format!("{}://:{}@{}", self.scheme, PASSWORD.replace('/', "%2F").replace('@', "%40"), self.address)
    }

    /// Fails so from now on.
    pub fn fail(&self, fault: Fault) {
        self.shared.lock().fault = Some(fault);
    }

    /// Works again.
    pub fn mend(&self) {
        self.shared.lock().fault = None;
        self.shared.changed.notify_all();
    }

    /// How many times the client has sent this text.
    pub fn count(&self, text: &str) -> usize {
        String::from_utf8_lossy(&self.shared.lock().sent).matches(text).count()
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.shared.lock().is_closed = true;
        self.mend();
        // This wakes the thread that listens.
        TcpStream::connect(self.address).ok();
    }
}

/// Each gives whether to pass the bytes on, or nothing to close the connection.
impl Shared {
    fn pass_request(&self, bytes: &[u8]) -> Option<bool> {
        let mut state = self.lock();
        state.sent.extend_from_slice(bytes);
        match state.fault {
            Some(Fault::Cut) => return None,
            Some(Fault::Delay(text)) if !state.is_delaying && String::from_utf8_lossy(bytes).contains(text) => {
                state.is_delaying = true;
                self.changed.wait_while(state, |state| state.fault.is_some()).ok()?.is_delaying = false;
            }
            _ => {}
        }
        Some(true)
    }

    fn pass_reply(&self, _: &[u8]) -> Option<bool> {
        Some(self.lock().fault != Some(Fault::LoseReplies))
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no panic")
    }
}

fn pump(from: &TcpStream, to: &TcpStream, shared: Arc<Shared>, pass: fn(&Shared, &[u8]) -> Option<bool>) {
    let mut from = from.try_clone().expect("a socket");
    let mut to = to.try_clone().expect("a socket");
    to.set_nodelay(true).ok();
    thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = from.read(&mut buffer)
            && let Some(is_passed) = pass(&shared, &buffer[..length])
            && (!is_passed || to.write_all(&buffer[..length]).is_ok())
        {}
        to.shutdown(Shutdown::Write).ok();
    });
}
