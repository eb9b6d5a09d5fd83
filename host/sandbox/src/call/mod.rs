//! One run of an adapter, from the caller's request to its terminal event.
//!
//! `tolmach-policy` decides what the adapter gets to see, and whether it runs again. A [`session`] holds the slot, the
//! key and the deadlines, and [`streamed`] or [`single`] talks to the instance.

mod clock;
mod output;
mod session;
mod single;
mod streamed;

use std::sync::Arc;

pub use session::supervise;
pub use single::{count_tokens, exported, models};
use tolmach_core::{CallOptions, EventStream, Result};
use tolmach_policy::{
    Lesson, Lessons, Secret, Terms,
    driver::{Driver, Work},
};

use crate::provider::Setup;

impl Driver for Setup {
    fn terms(&self) -> &Terms {
        &self.terms
    }

    fn lessons(&self) -> &Lessons {
        &self.lessons
    }

    fn exports_relay(&self) -> bool {
        self.adapter.0.exports.relay.is_some()
    }

    async fn current_key(&self) -> Result<Option<Secret>> {
        self.settings.current_key().await
    }

    fn other_kind(&self) -> Option<&str> {
        self.other_wire.get().map(|other| other.kind())
    }

    fn on_other_wire(
        self: Arc<Self>,
        options: CallOptions,
        start: impl FnOnce(Arc<Self>, CallOptions) -> EventStream + Send + 'static,
    ) -> EventStream {
        if let Some(setup) = self.other_wire.get().and_then(|other| other.loaded()) {
            return start(setup.clone(), options);
        }
        EventStream::from_future(async move {
            match self.other(&options).await {
                Ok(setup) => start(setup, options),
                Err(error) => error.into(),
            }
        })
    }

    fn start(self: Arc<Self>, work: Work, on_trial: Vec<Lesson>, options: CallOptions) -> EventStream {
        streamed::start(self, work, on_trial, options)
    }
}
