//! The policy, as tables of cases and as seeded properties.

mod addresses;
mod admission;
mod answers;
mod events;
mod gate;
mod identity;
mod json;
mod lessons;
mod media;
mod portable;
mod routes;
mod schemas;
mod scrubbing;
mod tuning;

use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
