//! Memory that it takes and keeps, all within one call's limits.

use std::{hint::black_box, mem::forget};

use serde::Deserialize;
use wasip2::http::types::Fields;

use crate::{
    Config,
    http::{self, Fetch},
    tricks::leak_upload,
};

/// Where it keeps how many MiB.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hoard {
    Memory(usize),
    /// In the body of one request that it never finishes.
    Body(usize),
    /// In the bodies of requests that it never sends.
    UnsentBodies(usize),
    Headers(usize),
}

impl Hoard {
    pub fn take(self, config: &Config) {
        match self {
            Self::Memory(mib) => forget(black_box(vec![1_u8; mib << 20])),
            Self::Body(mib) => {
                let (response, body) = Fetch::chat("").open(config).expect("a request");
                let stream = body.write().expect("a stream");
                (0..mib * 16).try_for_each(|_| http::write(&stream, &[b'x'; 1 << 16]));
                forget((stream, body, response));
            }
            Self::UnsentBodies(mib) => (0..mib * 2).for_each(|_| leak_upload()),
            Self::Headers(mib) => {
                (0..mib * 35).for_each(|_| forget(Fields::from_list(&[("x-large".into(), vec![b'x'; 30_000])])));
            }
        }
    }
}
