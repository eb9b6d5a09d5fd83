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
use tolmach_sdk::{Config, Events, Job, Result, Text, TextRequest, claude::Claude};

use crate::OpenAi;

/// Writes the request for one server.
struct Writer<'a> {
    options: &'a OpenAi,
    config: &'a Config,
    /// Whether text goes in parts. Only a part can carry a hint, and a message must not change when a hint moves on.
    text_in_parts: bool,
}

impl Text for OpenAi {
    fn generate(self, config: Config, mut request: TextRequest, out: &mut Events) -> Result<Job> {
        self.fit(&mut request, out);
        if self.think_tags != Some(false) {
            out.split_think_tags(&request);
        }
        let is_claude = request.model.as_deref().and_then(Claude::named).is_some();
        let text_in_parts = self.cache_hints && (is_claude || request.has_cache_hints());
        let writer = Writer { options: &self, config: &config, text_in_parts };
        let body = config.json(&request, |body| writer.write_request(body, &request, out))?;
        let path = self.prefill_path.as_deref().filter(|_| request.prefill.is_some()).unwrap_or("/chat/completions");
        let decoder = ChatDecoder::new(self.call_ids, request.prefill, self.prefill_echoed);
        Ok(Job::exchange(self.addressed(config.post(path, body)), decoder))
    }
}
