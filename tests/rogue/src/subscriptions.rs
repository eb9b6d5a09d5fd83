//! Many pollables on one stream.

use wasip2::{cli::stdin::get_stdin, io::poll::poll};

use crate::{Config, http::Fetch};

/// Reads a response through the last of its pollables. The stream is dropped after it, which traps if one is left.
pub fn read(config: &Config, subscriptions: usize) -> String {
    let response = Fetch::chat("").send(config).expect("a response");
    let body = response.consume().expect("a body");
    let stream = body.stream().expect("a stream");
    let mut pollables: Vec<_> = (0..subscriptions).map(|_| stream.subscribe()).collect();
    assert_eq!(poll(&[&pollables[0], &pollables[1]]), [0, 1]);
    let last = pollables.pop().expect("a pollable");
    drop(pollables);

    let mut bytes = Vec::new();
    while let Ok(piece) = stream.read(1 << 16) {
        bytes.extend(piece);
        last.block();
    }
    String::from_utf8_lossy(&bytes).into()
}

/// Takes ever more handles, gives them back, and lends as many to one call. The host keeps a list for each.
pub fn hoard() -> ! {
    let stream = get_stdin();
    let pollable = stream.subscribe();
    let mut count = 1000;
    loop {
        drop(Vec::from_iter((0..count).map(|_| stream.subscribe())));
        poll(&vec![&pollable; count]);
        count *= 2;
    }
}

pub fn poll_many(count: usize) -> String {
    let stream = get_stdin();
    let pollable = stream.subscribe();
    poll(&vec![&pollable; count]).len().to_string()
}
