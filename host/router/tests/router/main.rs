//! The router's rules, each on a paused clock with scripted providers.

mod breaker;
mod config;
mod fake;
mod handoff;
mod limits;
mod names;
mod privacy;
mod racing;
mod retries;
mod sessions;
mod strategies;
