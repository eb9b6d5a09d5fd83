//! What the operator's signals ask for.

use std::io;

#[cfg(unix)]
use tokio::signal::unix::{self, SignalKind};

pub enum Signal {
    #[cfg_attr(not(unix), expect(dead_code, reason = "only Unix has SIGHUP"))]
    Reload,
    Stop,
}

/// Catches signals from the moment that it is made.
pub struct Signals {
    #[cfg(unix)]
    caught: [unix::Signal; 3],
}

#[cfg(unix)]
impl Signals {
    pub fn new() -> io::Result<Self> {
        let [hangup, terminate, interrupt] =
            [SignalKind::hangup(), SignalKind::terminate(), SignalKind::interrupt()].map(unix::signal);
        Ok(Self { caught: [hangup?, terminate?, interrupt?] })
    }

    pub async fn next(&mut self) -> Signal {
        let [hangup, terminate, interrupt] = &mut self.caught;
        tokio::select! {
            _ = hangup.recv() => Signal::Reload,
            _ = terminate.recv() => Signal::Stop,
            _ = interrupt.recv() => Signal::Stop,
        }
    }
}

#[cfg(not(unix))]
impl Signals {
    pub fn new() -> io::Result<Self> {
        Ok(Self {})
    }

    pub async fn next(&mut self) -> Signal {
        tokio::signal::ctrl_c().await.ok();
        Signal::Stop
    }
}
