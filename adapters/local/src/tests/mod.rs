//! The whole adapter, on tiny models.

mod answers;
mod files;

use std::{fs, ops::Deref};

use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use tempfile::TempDir;
use tolmach_sdk::testing::Harness;
use tolmach_tiny_model::TinyModel;

use crate::{FILE, Local, gguf::Gguf};

pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn open(model: &TinyModel) -> Gguf {
    Gguf::open(&Rig::new(model).folder.path().join(FILE)).unwrap()
}

/// The adapter, with a file to read.
struct Rig {
    folder: TempDir,
    harness: Harness<Local>,
}

impl Rig {
    fn new(model: &TinyModel) -> Self {
        Self::with_file(&model.to_gguf())
    }

    fn with_file(bytes: &[u8]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(FILE), bytes).unwrap();
        Self { folder, harness: Harness::new([]) }.options(json!({}))
    }

    fn options(self, mut options: Value) -> Self {
        options["folder"] = json!(self.folder.path());
        Self { harness: self.harness.options(options), ..self }
    }
}

impl Deref for Rig {
    type Target = Harness<Local>;

    fn deref(&self) -> &Harness<Local> {
        &self.harness
    }
}
