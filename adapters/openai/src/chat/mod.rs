//! `POST /chat/completions`.

mod calls;
mod content;
mod decoder;
mod envelope;
mod messages;
mod replay;
mod request;
mod wire;

pub use decoder::ChatDecoder;
pub use request::SETTINGS;
use tolmach_sdk::{Config, Events, Job, Result, Text, TextRequest};

use crate::OpenAi;

/// Writes the request for one server.
pub struct Writer<'a> {
    pub options: &'a OpenAi,
    pub config: &'a Config,
}

impl Text for OpenAi {
    fn generate(self, config: Config, mut request: TextRequest, out: &mut Events) -> Result<Job> {
        let writer = Writer { options: &self, config: &config };
        writer.fit(&mut request, out);
        let body = config.json(&request, |body| writer.write_request(body, &request, out))?;
        let path = self.prefill_path.as_deref().filter(|_| request.prefill.is_some()).unwrap_or("/chat/completions");
        let decoder = ChatDecoder::new(self.call_ids, request.prefill, self.prefill_echoed);
        Ok(Job::exchange(self.addressed(config.post(path, body)), decoder))
    }
}
