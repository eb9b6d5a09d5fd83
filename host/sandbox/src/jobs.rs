//! The function that starts each streamed job, and the call to it.

use tolmach_core::{Job, JobKind, Result};
use tolmach_policy::{
    lower, unsupported,
    wit::{common::Config, events::Event, requests, rerank},
};
use wasmtime::component::{Instance, InstancePre, Lower, ResourceAny, TypedFunc};

use crate::{
    LoadError,
    call::exported,
    exports::{Interface, StreamedJob},
    instance::{Guest, Noted, State},
};

/// The method that gives an answer's next events.
pub type Next = TypedFunc<(ResourceAny,), Noted<(Vec<Event>,)>>;

/// A row has the job, its function in `lower`, and the adapter's function with the type of its request.
macro_rules! streamed_jobs {
    ($($kind:ident => $name:ident, $function:literal($request:ty);)*) => {
        pub struct StreamedJobs {
            $($name: Option<StreamedJob<$request>>,)*
        }

        impl StreamedJobs {
            pub fn find(pre: &InstancePre<State>) -> Result<Self, LoadError> {
                let interface = |kind: JobKind| Interface::find(pre, kind.as_str());
                Ok(Self { $($name: interface(JobKind::$kind).map(|found| found.streamed($function)).transpose()?,)* })
            }

            /// Starts a job, and gives its answer.
            pub async fn open(
                &self,
                guest: &mut Guest,
                instance: Instance,
                config: Config,
                job: Job,
            ) -> Result<(Next, ResourceAny)> {
                match job {
                    $(Job::$kind(request) => open(guest, instance, &self.$name, (config, lower::$name(request)?)).await,)*
                    _ => Err(unsupported("job")),
                }
            }
        }
    };
}

streamed_jobs! {
    Text => text, "generate"(requests::TextRequest);
    Speech => speech, "speak"(requests::SpeechRequest);
    Transcription => transcription, "transcribe"(requests::TranscriptionRequest);
    Image => image, "draw"(requests::ImageRequest);
    Embedding => embedding, "embed"(requests::EmbeddingRequest);
    Rerank => rerank, "rerank"(rerank::RerankRequest);
}

pub async fn open<Request: Lower>(
    guest: &mut Guest,
    instance: Instance,
    job: &Option<StreamedJob<Request>>,
    arguments: (Config, Request),
) -> Result<(Next, ResourceAny)> {
    let job = exported(job)?;
    let start = job.start.bind(guest, &instance)?;
    let next = job.next.bind(guest, &instance)?;
    Ok((next, guest.call(start, arguments).await?))
}
