//! A client of Hugging Face's hub that shares the cache, the locks and the variables of `huggingface_hub`.

mod client;
mod download;
mod follow;
mod options;
mod snapshot;

pub use client::{Hub, HubNetwork};
pub use options::HubOptions;
pub use snapshot::Snapshot;
