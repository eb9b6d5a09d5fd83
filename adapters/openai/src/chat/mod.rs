//! `POST /chat/completions`.

mod calls;
mod content;
mod decoder;
mod messages;
mod replay;
mod request;
mod wire;

pub use request::SETTINGS;
use tolmach_sdk::{Config, Events, Job, Result, Text, TextRequest};

use crate::OpenAi;

impl Text for OpenAi {
    fn generate(self, config: Config, mut request: TextRequest, out: &mut Events) -> Result<Job> {
        request.prefill.take_if(|prefill| prefill.is_empty());
        request.rewrite_call_ids(self.call_ids.into());
        self.drop_ignored(&mut request, out);
        let body = config.json(&request, |body| self.write_request(body, &request, out))?;
        let path = self.prefill_path.as_deref().filter(|_| request.prefill.is_some()).unwrap_or("/chat/completions");
        let decoder = decoder::ChatDecoder::new(self.call_ids.into(), request.prefill.filter(|_| self.prefill_echoed));
        Ok(Job::exchange(self.addressed(config.post(path, body)), decoder))
    }
}
