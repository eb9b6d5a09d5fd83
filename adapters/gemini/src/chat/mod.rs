//! `generateContent`, `streamGenerateContent` and `countTokens`.

mod citations;
mod contents;
mod continuation;
mod decoder;
mod logprobs;
mod request;
#[cfg(test)]
mod tests;
mod thinking;

use tolmach_sdk::{
    Config, Events, Job, Result, Text, TextRequest, Tokens,
    http::{Io, Payload},
    json,
};

use self::{continuation::Continuation, request::Prompt};
pub use self::{decoder::Answer, thinking::write as write_thinking};
use crate::{Gemini, models::ModelName, vertex};

/// The kind of a custom part whose data is a part as the wire has it, such as code that the vendor ran.
const PART: &str = "gemini/part";
/// The kind of the custom part that ends an unfinished answer. Its replay is the token that resumes it.
const CONTINUATION: &str = "gemini/continuation";

impl Text for Gemini {
    fn generate(self, config: Config, request: TextRequest, out: &mut Events) -> Result<Job> {
        let prompt = Prompt::new(request, out);
        let http = prompt.post(&config, out)?;
        Ok(Job::exchange(http, Answer::continuing(Continuation::new(config, prompt))))
    }
}

impl Tokens for Gemini {
    fn count_tokens(self, config: Config, request: TextRequest, io: &mut Io) -> Result<u64> {
        let out = &mut Events::default();
        let prompt = Prompt::new(request, out);
        let model = ModelName::of(&prompt.request)?;
        let body =
            config.json(&prompt.request, |body| prompt.write(body.field("model", model.resource()), &config, out))?;
        let body = if self.vertex {
            json::retain(&String::from_utf8_lossy(&body.to_vec()), vertex::is_counted).into()
        } else {
            // Only this nested form counts the system instruction and the tools.
            [br#"{"generateContentRequest":"#, &*body.to_vec(), b"}"].concat()
        };
        let answer = io.fetch(config.post(&model.path("countTokens"), Payload::bytes("application/json", body)))?;
        json::field(&answer, "totalTokens")
    }
}
