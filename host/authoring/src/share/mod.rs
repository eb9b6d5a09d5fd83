//! Publishes, fetches and installs tolmach adapters.
//!
//! An [`AdapterSource`] gives a component's bytes, and an [`OciRegistry`] also takes them. An [`Installation`] works out what adding
//! the adapter changes in a configuration, for the operator to agree to.

mod artifact;
mod document;
mod error;
mod install;
mod registry;
mod source;

pub use error::ShareError;
pub use install::{Change, Installation, Plan};
pub use registry::OciRegistry;
pub use source::{AdapterSource, Fetched};
