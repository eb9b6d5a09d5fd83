//! Leads a call to the sandboxed provider of its model, which is made when it is first needed.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    task::Poll,
};

use futures_util::stream;
use tokio::{
    sync::{OnceCell, mpsc},
    task::JoinSet,
};
use tolmach_core::{
    CallOptions, Error, ErrorCode, Event, EventStream, Job, JobKind, Model, Profile, Provider, Request, Result,
    TokenCount, async_trait,
};
use tolmach_local::FetchProgress;

use super::{LocalFactory, LocalModel, Report};
use crate::{ProviderConfig, document::redacted};

#[derive(Clone)]
pub(super) struct LocalProvider {
    pub factory: LocalFactory,
    pub profile: Arc<Profile>,
    pub settings: Arc<ProviderConfig>,
    pub models: Arc<[Entry]>,
}

type Entry = (LocalModel, OnceCell<Arc<dyn Provider>>);

impl LocalProvider {
    fn find(&self, name: Option<&str>) -> Result<&Entry> {
        let found = self.models.iter().find(|(model, _)| name.map_or(model.is_default, |name| name == model.name));
        found.ok_or_else(|| {
            let name = redacted(name.unwrap_or_default());
            let message = format!("the configuration names no model `{name}` for {}", self.profile.name);
            Error::new(ErrorCode::ModelNotFound, message)
        })
    }

    async fn load(&self, name: Option<&str>, options: &CallOptions, report: Report) -> Result<&Arc<dyn Provider>> {
        let (model, loaded) = self.find(name)?;
        options.unless_interrupted(loaded.get_or_try_init(|| self.factory.load(model, &self.settings, report))).await?
    }
}

#[async_trait]
impl Provider for LocalProvider {
    fn profile(&self, _: Option<&str>) -> Result<Arc<Profile>> {
        Ok(self.profile.clone())
    }

    fn call(&self, job: Job, options: CallOptions) -> EventStream {
        if let Some(provider) = self.find(job.model()).ok().and_then(|(_, loaded)| loaded.get()) {
            return provider.call(job, options);
        }
        let this = self.clone();
        let (sender, mut reports) = mpsc::channel(1);
        let start = async move {
            // What would be refused anyway is no reason to download.
            this.profile.admit(job.kind(), &job.needs(), job.model())?;
            let provider = this.load(job.model(), &options, each_percent(sender)).await?;
            Ok(provider.call(job, options))
        };
        // In a task, so that a caller who doesn't poll holds up nobody else who waits for this model.
        let mut start = JoinSet::<Result<EventStream>>::from_iter([start]);
        let mut events = None;
        EventStream::from_batches(stream::poll_fn(move |context| {
            if events.is_none()
                && let Poll::Ready(Some(started)) = start.poll_join_next(context)
            {
                let started =
                    started.unwrap_or_else(|error| Err(Error::new(ErrorCode::Unavailable, error.to_string())));
                events = Some(started.unwrap_or_else(Into::into));
            }
            match (&mut events, reports.poll_recv(context)) {
                (Some(events), _) => events.poll_batch(context),
                (None, Poll::Ready(Some(event))) => Poll::Ready(Some(vec![event])),
                (None, _) => Poll::Pending,
            }
        }))
    }

    /// It downloads nothing, so only a model that has been used has its context here.
    async fn models(&self, _: CallOptions) -> Result<Vec<Model>> {
        let listed = |(LocalModel { name, .. }, loaded): &Entry| {
            let profile = loaded.get().map_or_else(|| self.profile(None), |provider| provider.profile(None))?;
            let facts = profile.facts(Some(name)).map(Arc::unwrap_or_clone).unwrap_or_default();
            Ok(Model { id: name.clone(), facts, ..Model::default() })
        };
        self.models.iter().map(listed).collect()
    }

    async fn count_tokens(&self, request: Request, options: CallOptions) -> Result<TokenCount> {
        self.profile.admit(JobKind::Tokens, &[], request.model.as_deref())?;
        self.load(request.model.as_deref(), &options, Box::new(|_| {})).await?.count_tokens(request, options).await
    }
}

/// Passes progress on as events, of which a slow reader misses some.
fn each_percent(sender: mpsc::Sender<Event>) -> Report {
    let latest = AtomicU64::new(u64::MAX);
    Box::new(move |FetchProgress { stage, done, total }| {
        let percent = done.saturating_mul(100).checked_div(total).map(|percent| percent.min(100));
        let mark = percent.unwrap_or(101);
        if latest.swap(mark, Ordering::Relaxed) != mark {
            let fraction = percent.map(|percent| percent as f64 / 100.0);
            let message = Some(stage.to_string());
            sender.try_send(Event::Progress(tolmach_core::Progress { fraction, message })).ok();
        }
    })
}
