//! The generated traits, implemented for any exported adapter.

use std::cell::RefCell;

use super::{
    Exported,
    bindings::{
        base::exports::tolmach::adapter::base, models::exports::tolmach::adapter::models,
        tokens::exports::tolmach::adapter::tokens,
    },
    wasi::Wasi,
};
use crate::{
    Adapter, Config, Description, Event, Failure, Model, Models, Problem, TextRequest, Tokens,
    call::{self, Call, Plan},
    http::Io,
};

impl<E: Exported> base::Guest for E {
    fn describe(config: Config) -> Description {
        call::describe::<E::Adapter>(&config, E::JOBS)
    }

    fn validate_config(config: Config) -> Vec<Problem> {
        call::validate::<E::Adapter>(&config)
    }
}

impl<E: Exported<Adapter: Models>> models::Guest for E {
    fn list_models(config: Config) -> Result<Vec<Model>, Failure> {
        Ok(call::list_models::<E::Adapter>(config, Io::new::<E::Adapter>(Wasi))?)
    }
}

impl<E: Exported<Adapter: Tokens>> tokens::Guest for E {
    fn count_tokens(config: Config, request: TextRequest) -> Result<u64, Failure> {
        Ok(call::count_tokens::<E::Adapter>(config, request, Io::new::<E::Adapter>(Wasi))?)
    }
}

/// The `answer` resource of every streamed job.
pub struct Answer(RefCell<Call>);

impl Answer {
    pub(crate) fn start<A: Adapter, R>(plan: Plan<A, R>, config: Config, request: R) -> Self {
        Self(RefCell::new(Call::start(plan, config, request, Io::new::<A>(Wasi))))
    }

    pub(crate) fn next_batch(&self) -> Vec<Event> {
        self.0.borrow_mut().next()
    }
}
