//! What a call asks of a provider.

use std::sync::{Arc, OnceLock};

use futures_util::stream;
use tolmach_core::{CallOptions, Event, EventStream, FinishReason, Job, JobKind, Model, Provider, Result, TokenCount};

/// Counts and lists go through the same loop as jobs. They leave their result in a cell, and give only a terminal event.
#[derive(Clone)]
pub(crate) enum Work {
    Job(Job),
    Count(Job, Arc<OnceLock<TokenCount>>),
    List(Arc<OnceLock<Vec<Model>>>),
}

impl Work {
    pub fn kind(&self) -> JobKind {
        match self {
            Self::Job(job) => job.kind(),
            Self::Count(..) => JobKind::Tokens,
            Self::List(_) => JobKind::Models,
        }
    }

    pub fn job(&self) -> Option<&Job> {
        if let Self::Job(job) | Self::Count(job, _) = self { Some(job) } else { None }
    }

    pub fn job_mut(&mut self) -> Option<&mut Job> {
        if let Self::Job(job) | Self::Count(job, _) = self { Some(job) } else { None }
    }

    /// A guess at the input tokens.
    pub fn rough_tokens(&self) -> u64 {
        let bytes = match self.job() {
            Some(Job::Text(request)) => return request.rough_tokens(),
            Some(Job::Embedding(request)) => request.inputs.iter().map(String::len).sum(),
            Some(Job::Speech(request)) => request.text.len(),
            Some(Job::Image(request)) => request.prompt.len(),
            Some(Job::Transcription(_)) | None => 0,
        };
        (bytes as u64).div_ceil(4)
    }

    pub fn send(mut self, provider: &Arc<dyn Provider>, model: Option<String>, options: CallOptions) -> EventStream {
        if let Some(job) = self.job_mut() {
            *job.model_mut() = model;
        }
        match self {
            Self::Count(Job::Text(request), count) => {
                let provider = provider.clone();
                fill(count, async move { provider.count_tokens(request, options).await })
            }
            Self::List(list) => {
                let provider = provider.clone();
                fill(list, async move { provider.models(options).await })
            }
            Self::Job(job) | Self::Count(job, _) => provider.call(job, options),
        }
    }
}

fn fill<T: Send + Sync + 'static>(
    cell: Arc<OnceLock<T>>,
    value: impl Future<Output = Result<T>> + Send + 'static,
) -> EventStream {
    EventStream::new(stream::once(async move {
        value.await.map_or_else(Event::Error, |value| {
            cell.get_or_init(|| value);
            Event::done(FinishReason::Stop)
        })
    }))
}
