//! Gets the models that tolmach's `local` adapter runs.
//!
//! A [`Store`] turns a [`ModelSource`] into one GGUF file. It downloads from a Hugging Face hub into that hub's usual cache,
//! and converts a folder of safetensors to Q8_0 once. With the result on disk, it never touches the network.

mod convert;
mod error;
mod fit;
mod hub;
mod lock;
mod progress;
mod source;
mod store;

pub use error::ModelError;
pub use fit::Fit;
pub use hub::{HubNetwork, HubOptions};
pub use progress::{FetchProgress, Stage};
pub use source::{ModelSource, Repository};
pub use store::Store;
