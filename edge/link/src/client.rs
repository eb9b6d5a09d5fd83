//! The body of the response to the client.

use std::cell::RefCell;

use crate::{
    Link,
    bindings::{
        exports::tolmach::edge::client::Guest,
        wasi::{
            clocks::monotonic_clock::{now, subscribe_instant},
            io::{poll::poll, streams::OutputStream},
        },
    },
    nanoseconds,
};

/// Short enough for the idle timeouts of usual proxies.
const PING_MS: u64 = 15_000;

thread_local! {
    static CLIENT: RefCell<Option<Client>> = RefCell::default();
}

struct Client {
    body: OutputStream,
    ping: Vec<u8>,
    last_written: u64,
    give_up: u64,
}

impl Guest for Link {
    fn attach(body: OutputStream, ping: Vec<u8>, patience_ms: u64) {
        let give_up = now().saturating_add(nanoseconds(patience_ms));
        CLIENT.set(Some(Client { body, ping, last_written: now(), give_up }));
    }

    fn write(bytes: Vec<u8>) -> bool {
        CLIENT.with_borrow_mut(|client| client.as_mut().and_then(|client| client.write(&bytes)).is_some())
    }

    fn detach() {
        CLIENT.take();
    }
}

/// Whether the client is still there, as far as can be known. It gets a ping if one is due.
pub fn is_there() -> bool {
    CLIENT.with_borrow_mut(|client| match client {
        Some(client) if now() - client.last_written >= nanoseconds(PING_MS) => {
            client.write(&client.ping.clone()).is_some()
        }
        Some(client) => client.body.check_write().is_ok(),
        None => true,
    })
}

impl Client {
    fn write(&mut self, mut bytes: &[u8]) -> Option<()> {
        while !bytes.is_empty() {
            let (first, rest) = bytes.split_at(self.room()?.min(bytes.len() as u64) as usize);
            self.body.write(first).ok()?;
            bytes = rest;
        }
        self.body.flush().ok()?;
        self.room()?;
        self.last_written = now();
        Some(())
    }

    /// Waits until the stream takes more, which is also when a flush is complete.
    fn room(&self) -> Option<u64> {
        loop {
            match self.body.check_write().ok()? {
                0 if now() >= self.give_up => return None,
                0 => drop(poll(&[&self.body.subscribe(), &subscribe_instant(self.give_up)])),
                room => return Some(room),
            }
        }
    }
}
