//! The traits that an author implements: [`Adapter`], and those of the jobs that have one result.

use serde::de::DeserializeOwned;

use crate::{
    Config, Description, Error, Model, Problem, Result, TextRequest, VendorError,
    http::{Io, Response},
};

/// An adapter. Its fields are its `options`, from which it is deserialised for each call.
///
/// One with no options is `struct Acme {}`. Mark it `#[serde(default)]` unless an option is required.
pub trait Adapter: DeserializeOwned + Default + 'static {
    /// The wire protocol's name, which is also the namespace of the adapter's `custom` values.
    const KIND: &'static str;

    /// What the adapter can do and what it asks for. With options that don't parse, `self` is the default.
    fn describe(&self, config: &Config) -> Description;

    /// Whatever is wrong beyond unknown options, options of the wrong type and a missing base URL.
    fn validate(&self, _config: &Config) -> Vec<Problem> {
        Vec::new()
    }

    /// The error in a response whose status is not 2xx.
    fn classify(response: &Response, body: &str) -> Error {
        VendorError::parse(body).status(response.status()).into()
    }
}

/// The vendor's models: `models` in [`export!`](crate::export).
pub trait Models: Adapter {
    /// Every model, usually through [`Io::pages`].
    fn list_models(self, config: Config, io: &mut Io) -> Result<Vec<Model>>;
}

/// The size of a prompt: `tokens` in [`export!`](crate::export).
pub trait Tokens: Adapter {
    /// The exact number of input tokens, usually through [`Io::fetch`].
    fn count_tokens(self, config: Config, request: TextRequest, io: &mut Io) -> Result<u64>;
}
