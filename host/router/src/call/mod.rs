//! One call, from its first attempt to its last event.
//!
//! A [`Run`] makes attempts until one of them, a [`Flight`], gives content. That one is then relayed to the caller.

mod flight;
mod relay;
mod run;
mod schedule;
mod slot;
mod work;

use std::sync::{Arc, OnceLock};

use flight::Flight;
use relay::Relay;
use run::Run;
pub(crate) use slot::{Lane, Slot};
use tolmach_core::{CallOptions, EventStream, JobKind, Model, Result};
pub(crate) use work::Work;

use crate::route::Route;

pub(crate) fn start(route: Arc<Route>, slots: Vec<Slot>, work: Work, options: CallOptions) -> EventStream {
    EventStream::from_batches(Relay::new(Run::new(route, slots, work, options)))
}

/// The models of a provider, by the route that leads to it alone.
pub(crate) async fn list_models(route: &Arc<Route>, options: CallOptions) -> Result<Vec<Model>> {
    let slots = route.usual.iter().map(|target| Ok(Slot::new(target.candidate(JobKind::Models, None)?, Lane::Usual)));
    let list = Arc::new(OnceLock::new());
    start(route.clone(), slots.collect::<Result<_>>()?, Work::List(list.clone()), options).answer().await?;
    Ok(Arc::unwrap_or_clone(list).into_inner().unwrap_or_default())
}
