//! Chat and text completion, as a job.

use super::{Content, JobRequest, NOT_FINITE, finite, require};
use crate::Request;

impl JobRequest for Request {
    fn contents_mut(&mut self) -> Vec<Content<'_>> {
        vec![Content::Conversation(self)]
    }

    fn text_bytes(&self) -> usize {
        usize::try_from(4 * self.rough_tokens()).unwrap_or(usize::MAX)
    }

    fn check(&self) -> Result<(), String> {
        let is_raw = self.raw_prompt.is_some();
        require(!is_raw || self.messages.is_empty(), "a request has messages or a raw prompt, not both")?;
        require(is_raw || !self.messages.is_empty(), "the request has no messages")?;
        require(is_raw || self.suffix.is_none(), "a suffix needs a raw prompt")?;
        require(self.sampling().is_finite(), NOT_FINITE)?;
        finite([self.temperature, self.top_p])
    }
}
