//! `POST /chat/completions`.

mod calls;
mod content;
mod decoder;
mod envelope;
mod fit;
mod messages;
mod reasoning;
mod replay;
mod request;
mod wire;

pub use decoder::ChatDecoder;
pub use fit::SETTINGS;
use tolmach_sdk::{Config, Events, Job, JobRequest, ModelFacts, Result, Text, TextRequest};

use crate::OpenAi;

/// Writes the request for one server.
struct Writer<'a> {
    options: &'a OpenAi,
    config: &'a Config,
    facts: ModelFacts,
    /// Whether text goes in parts. Only a part can carry a hint, and a message must not change when a hint moves on.
    text_in_parts: bool,
}

impl Text for OpenAi {
    fn generate(self, config: Config, mut request: TextRequest, out: &mut Events) -> Result<Job> {
        let facts = request.model_facts();
        self.fit(&mut request, &facts, out);
        if self.think_tags != Some(false) {
            out.split_think_tags(&request);
        }
        let text_in_parts = self.cache_hints && (facts.is_claude() || request.has_cache_hints());
        let writer = Writer { options: &self, config: &config, facts, text_in_parts };
        let body = config.json(&request, |body| writer.write_request(body, &request, out))?;
        let path = self.prefill_path.as_deref().filter(|_| request.prefill.is_some()).unwrap_or("/chat/completions");
        let decoder = ChatDecoder::new(self.call_ids, request.prefill, self.prefill_echoed);
        Ok(Job::exchange(self.addressed(config.post(path, body)), decoder))
    }
}
