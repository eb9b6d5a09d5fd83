//! Responses, counts and compactions from clients of this wire.

mod watcher;

use tolmach_sdk::{
    Config, Error, Events, Job, Relay, RelayRequest, Result,
    http::Io,
    json::{self, Serde},
    relay::{Document, decline},
};

use self::watcher::Response;
use crate::{
    Responses,
    request::{MIN_OUTPUT_TOKENS, lacks_path},
};

pub const RESPONSES: &str = "openai/responses";
pub const COMPACT: &str = "openai/responses-compact";
pub const INPUT_TOKENS: &str = "openai/responses-input-tokens";

impl Relay for Responses {
    fn relay(self, config: Config, mut request: RelayRequest, out: &mut Events) -> Result<Job> {
        let (path, document) = match request.endpoint.as_str() {
            COMPACT => ("/responses/compact", Some(Document("\"output\""))),
            INPUT_TOKENS => ("/responses/input_tokens", Some(Document("\"input_tokens\""))),
            _ => ("/responses", None),
        };
        if document.is_none() {
            self.fit_relayed(&mut request, out)?;
        }
        let is_stored = request.get("store") != Some(false);
        let http = config.post(path, request.take_json());
        let http = self.addressed(request.with_headers(http));
        Ok(match document {
            Some(document) => {
                let mut job = Job::relay(http, false, document);
                let decline_if_missing =
                    |error| if lacks_path(&error) { decline("the server lacks the path") } else { error };
                Job::task(move |io: &mut Io, out: &mut Events| job.step(io, out).map_err(decline_if_missing))
            }
            None => Job::relay(http, request.stream, Response::new(is_stored, config.provider_type)),
        })
    }
}

impl Responses {
    fn fit_relayed(&self, request: &mut RelayRequest, out: &mut Events) -> Result<()> {
        // The client could never fetch the answer, and nobody would count what it cost.
        if request.get("background") == Some(true) && !request.stream {
            return Err(Error::unsupported("`background` needs `stream`: a call waits for its answer"));
        }
        let defaults = request.defaults();
        request.fill("max_output_tokens", defaults.max_output_tokens);
        request.fill("temperature", defaults.temperature);
        request.fill("top_p", defaults.top_p);
        request.fill("store", self.store);
        if defaults.reasoning_effort.is_some() || self.reasoning_summary.is_some() {
            request.fill_from(&json::object(|object| {
                let mut reasoning = object.object("reasoning");
                reasoning.field("effort", &defaults.reasoning_effort);
                reasoning.field("summary", self.reasoning_summary.map(Serde));
            }));
        }
        if request.get::<u32>("max_output_tokens").is_some_and(|limit| limit < MIN_OUTPUT_TOKENS) {
            out.warn("changed-setting", format!("`max_output_tokens` became {MIN_OUTPUT_TOKENS}, the vendor's least"));
            request.set("max_output_tokens", MIN_OUTPUT_TOKENS);
        }
        Ok(())
    }
}
