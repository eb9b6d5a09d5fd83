//! Requests from clients of this wire, and what the host must know of their answers.

use tolmach_sdk::{
    Config, Decoder, Events, FinishReason, Frame, Job, Relay, RelayRequest, Result, TextRequest, Usage, VendorError,
    json::{self, RawValue},
    relay::{Document, JsonKey, Status, Watcher},
};

use crate::{
    Gemini,
    chat::{Answer, write_thinking},
    models::ModelName,
    vertex,
    wire::{Chunk, Counts},
};

/// Each endpoint, and the method that it calls.
pub const ENDPOINTS: [(&str, &str); 5] = [
    ("gemini/generate-content", "generateContent"),
    ("gemini/stream-generate-content", "streamGenerateContent"),
    ("gemini/count-tokens", "countTokens"),
    ("gemini/embed-content", "embedContent"),
    ("gemini/batch-embed-contents", "batchEmbedContents"),
];

impl Relay for Gemini {
    fn relay(self, config: Config, mut request: RelayRequest, out: &mut Events) -> Result<Job> {
        let named = TextRequest { model: request.model.clone(), ..TextRequest::default() };
        let model = ModelName::of(&named)?;
        let method = ENDPOINTS.iter().find(|(name, _)| *name == request.endpoint).map(|(_, method)| *method);
        let method = method.ok_or_else(|| tolmach_sdk::relay::decline("the endpoint is unknown"))?;
        let is_chat = method.ends_with("enerateContent");
        if is_chat {
            apply_defaults(&mut request, out);
        } else if method != "countTokens" && request.defaults().dimensions.is_some() {
            return Err(tolmach_sdk::relay::decline("each input needs the default `dimensions`"));
        }
        if self.vertex && method == "countTokens" {
            vertex::flatten_count(&mut request);
        }
        let http = config.post(&model.path(method), request.take_json()).query("alt", request.stream.then_some("sse"));
        Ok(match method {
            _ if is_chat => Job::relay(http, request.stream, Content { text: JsonKey::new("\"text\"") }),
            "countTokens" => Job::relay(http, false, Document("\"totalTokens\"")),
            _ => Job::relay(http, false, Vectors),
        })
    }
}

fn apply_defaults(request: &mut RelayRequest, out: &mut Events) {
    if request.defaults == "{}" {
        return;
    }
    let defaults = request.defaults();
    // The vendor takes each name in two spellings, and refuses a field that comes in both.
    let name = if request.has("generation_config") { "generation_config" } else { "generationConfig" };
    let own = request.text(name).unwrap_or_default().replace('_', "").to_ascii_lowercase();
    let lacks = |field: &str| !own.contains(&format!("\"{}\"", field.to_ascii_lowercase()));
    let reasoning = TextRequest {
        reasoning_effort: defaults.reasoning_effort,
        reasoning_budget: defaults.reasoning_budget,
        ..TextRequest::default()
    };
    let config = json::object(|config| {
        config.field("maxOutputTokens", defaults.max_output_tokens.filter(|_| lacks("maxOutputTokens")));
        config.field("temperature", defaults.temperature);
        config.field("topP", defaults.top_p.filter(|_| lacks("topP")));
        config.field("stopSequences", Some(&defaults.stop).filter(|stop| !stop.is_empty() && lacks("stopSequences")));
        config.field("seed", defaults.seed);
        if lacks("thinkingConfig") {
            write_thinking(config, &reasoning, &request.model_facts(), out);
        }
    });
    if config != "{}" {
        request.fill_from(&json::object(|body| _ = body.field(name, json::Raw(config))));
    }
}

struct Content {
    text: JsonKey,
}

impl Content {
    fn chunk(&self, text: &str, status: &mut Status, out: &mut Events) -> Result<()> {
        let chunk = Chunk::parse(text)?;
        if chunk.model_version.is_some() || chunk.response_id.is_some() {
            out.start(chunk.model_version.as_deref(), chunk.response_id.as_deref());
        }
        out.usage(chunk.usage());
        // A blocked prompt is an answer on this wire, which its clients read.
        let Ok(candidate) = chunk.candidate() else {
            out.finish(FinishReason::ContentFilter, None);
            return Ok(());
        };
        let Some(candidate) = candidate else { return Ok(()) };
        if let Some(last) = candidate.parts().last() {
            status.has_content |= self.text.is_set_in(last) || !last.contains("\"text\"");
            status.is_reasoning = last.contains("\"thought\"");
        }
        match candidate.finish() {
            Ok(None) => {}
            Ok(Some((reason, word))) => _ = out.finish(reason, Some(word)),
            // So is a malformed call, which Gemini CLI asks again for.
            Err(error) => _ = out.finish(FinishReason::Other, error.vendor_code.as_deref()),
        }
        Ok(())
    }
}

impl Watcher for Content {
    fn frame(&mut self, frame: Frame, status: &mut Status, out: &mut Events) -> Result<()> {
        // Some errors come in a list of one.
        if frame.data.starts_with('[') {
            status.withhold = frame.data == "[DONE]";
            return VendorError::check(frame.data);
        }
        self.chunk(frame.data, status, out)
    }

    fn whole(&mut self, body: &str, out: &mut Events) -> Result<()> {
        if !body.contains("\"candidates\"") && !body.contains("\"promptFeedback\"") {
            return Err(VendorError::or_bad_response(body, "the vendor's answer has no candidates"));
        }
        let status = &mut Status::default();
        if !body.trim_start().starts_with('[') {
            return self.chunk(body, status, out);
        }
        json::parse::<Vec<&RawValue>>(body)?.into_iter().try_for_each(|chunk| self.chunk(chunk.get(), status, out))
    }

    fn translator(&self) -> Option<Box<dyn Decoder>> {
        Some(Box::new(Answer::default()))
    }
}

struct Vectors;

impl Watcher for Vectors {
    fn frame(&mut self, frame: Frame, status: &mut Status, out: &mut Events) -> Result<()> {
        Document("\"values\"").frame(frame, status, out)
    }

    fn whole(&mut self, body: &str, out: &mut Events) -> Result<()> {
        Document("\"values\"").whole(body, out)?;
        let counts = JsonKey::new("\"usageMetadata\"").values::<Counts>(body).last();
        out.usage(Usage { input_tokens: counts.and_then(|counts| counts.prompt_token_count), ..Usage::default() });
        Ok(())
    }
}
