//! A tolmach adapter. It builds requests and decodes answers; the SDK does the I/O, and the host adds the key.

use serde::Deserialize;
use tolmach_sdk::{json::Joined, *};

/// The fields are the provider's `options`. One that is no `Option` and has no `#[serde(default)]` is required.
#[derive(Default, Deserialize, Options)]
struct Vendor {
    /// The end user's id, for the vendor's records.
    user: Option<String>,
}

export!(Vendor: text);

impl Adapter for Vendor {
    const KIND: &str = "__NAME__";

    fn describe(&self, _: &Config) -> Description {
        Description::new(env!("CARGO_PKG_VERSION"))
            .options::<Self>()
            .default_models([("text", "__NAME__-large")])
            .capabilities(["streaming"])
            .base_url("https://api.__NAME__.example/v1")
            .route("text", "POST /chat/completions")
            .auth(Auth::bearer())
    }
}

impl Text for Vendor {
    fn generate(self, config: Config, request: TextRequest, out: &mut Events) -> Result<Job> {
        out.ignore([("reasoning", request.reasoning_effort.is_some() || request.reasoning_budget.is_some())]);
        let body = config.json(&request, |body| {
            body.field("model", &request.model).field("user", &self.user).field("stream", true);
            body.field("max_tokens", request.max_output_tokens).field("stop", &request.stop);
            body.field("temperature", request.temperature).field("top_p", request.top_p).field("seed", request.seed);
            body.object("stream_options").field("include_usage", true);
            let mut messages = body.array("messages");
            for message in &request.messages {
                let text = Joined(message.parts.iter().filter_map(Part::text), "\n");
                messages.object().field("role", message.role.name()).field("content", text);
            }
            Ok(())
        })?;
        Ok(Job::exchange(config.post("/chat/completions", body), Chunks))
    }
}

#[derive(Deserialize)]
struct Chunk {
    choices: Option<Vec<Choice>>,
    usage: Option<Box<json::RawValue>>,
    error: Option<Box<json::RawValue>>,
}

#[derive(Deserialize)]
struct Choice {
    delta: Option<Delta>,
    finish_reason: Option<String>,
}

#[derive(Deserialize)]
struct Delta {
    content: Option<String>,
}

struct Chunks;

impl Decoder for Chunks {
    fn frame(&mut self, frame: Frame, out: &mut Events) -> Result<()> {
        if frame.data == "[DONE]" {
            return out.done();
        }
        let chunk: Chunk = frame.json()?;
        if chunk.error.is_some() {
            return Err(VendorError::parse(frame.data).into());
        }
        for choice in chunk.choices.unwrap_or_default() {
            out.text(&choice.delta.and_then(|delta| delta.content).unwrap_or_default());
            if let Some(word) = choice.finish_reason {
                out.finish(openai::finish_reason(&word)?, Some(&word));
            }
        }
        out.usage(chunk.usage.as_deref().map(openai::usage).unwrap_or_default());
        Ok(())
    }
}
