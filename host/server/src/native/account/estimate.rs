//! What a call may use, as far as that can be told before it is made.

use tolmach_core::{ClientRequest, Destination, JobKind, Usage};
use tolmach_dialect::Demands;
use tolmach_store::Estimate;

const TEXT_BYTES_PER_TOKEN: u64 = 4;
/// More tokens than a picture or a recording takes, and about what a document does.
const MEDIA_BYTES_PER_TOKEN: u64 = 100;
/// 64 kbit/s, which is between a voice message and an MP3.
const AUDIO_BYTES_PER_SECOND: f64 = 8000.0;
/// For a model whose own limit is not known.
const DEFAULT_OUTPUT_TOKENS: u64 = 8192;

/// The size of a request, and of what it asks for.
pub struct Size {
    job: JobKind,
    input_tokens: u64,
    audio_seconds: Option<f64>,
    max_output_tokens: Option<u64>,
    answers: u64,
}

impl Size {
    pub fn of(request: &dyn ClientRequest, demands: &Demands) -> Self {
        let job = request.endpoint().job;
        let text_tokens = request.rough_tokens();
        let media_bytes = request.size().saturating_sub(text_tokens * TEXT_BYTES_PER_TOKEN);
        Self {
            job,
            input_tokens: text_tokens + media_bytes / MEDIA_BYTES_PER_TOKEN,
            audio_seconds: (job == JobKind::Transcription).then(|| request.size() as f64 / AUDIO_BYTES_PER_SECOND),
            max_output_tokens: demands.max_output_tokens,
            answers: demands.answers.unwrap_or(1).max(1),
        }
    }

    /// What must be left of a budget. A request that sets no limit needs only its input: its model could write several
    /// dollars' worth, and a small budget would admit nothing.
    pub fn needed(&self, destinations: &[Destination]) -> Estimate {
        match self.max_output_tokens {
            Some(_) => self.most(destinations),
            None => dearest(destinations, |to| Usage { output_tokens: Some(0), ..self.most_at(Some(to)) }),
        }
    }

    /// What is kept from other calls while this one runs.
    pub fn most(&self, destinations: &[Destination]) -> Estimate {
        dearest(destinations, |to| self.most_at(Some(to)))
    }

    /// The usage if the model writes all that it may.
    pub fn most_at(&self, to: Option<&Destination>) -> Usage {
        let model_limit = to.and_then(|to| to.facts.as_ref()?.max_output_tokens);
        let limit = self.max_output_tokens.into_iter().chain(model_limit).min().unwrap_or(DEFAULT_OUTPUT_TOKENS);
        let has_output = matches!(self.job, JobKind::Text | JobKind::Speech | JobKind::Image | JobKind::Transcription);
        Usage {
            input_tokens: Some(self.input_tokens),
            output_tokens: Some(if has_output { limit.saturating_mul(self.answers) } else { 0 }),
            audio_seconds: self.audio_seconds,
            ..Usage::default()
        }
    }
}

fn dearest(destinations: &[Destination], usage_at: impl Fn(&Destination) -> Usage) -> Estimate {
    destinations.iter().fold(Estimate::default(), |most, to| {
        let usage = usage_at(to);
        let usd = to.prices().and_then(|prices| prices.cost(&usage)).unwrap_or(0.0);
        Estimate { tokens: most.tokens.max(usage.total_tokens().unwrap_or(0)), usd: most.usd.max(usd) }
    })
}
