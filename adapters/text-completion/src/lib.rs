//! `/v1/completions`: a raw prompt, or a chat that a template renders into one.

mod reply;

use serde::Deserialize;
use tolmach_sdk::{
    http::Io,
    json::RawValue,
    template::{Template, Variables},
    *,
};

use crate::reply::Reply;

/// The adapter, and its options.
#[derive(Default, Deserialize, Options)]
#[serde(default)]
pub struct TextCompletion {
    /// The name of a built-in chat template, `chatml` by default, or the Jinja source of another.
    template: Template,
    /// Further values for the template, such as `eos_token`.
    variables: Variables,
    /// What ends the model's turn in a chat. A built-in template has its own.
    stop: Option<Vec<String>>,
    /// Further fields for every request, such as `min_p`. A request's own settings win.
    #[option(schema = r#"{"type": "object"}"#)]
    samplers: Option<Box<RawValue>>,
}

export!(TextCompletion: text, models);

impl Adapter for TextCompletion {
    const KIND: &str = "text-completion";

    fn describe(&self, _: &Config) -> Description {
        Description::new(env!("CARGO_PKG_VERSION"))
            .options::<Self>()
            .capabilities(["streaming", "raw-prompt", "prefill", "suffix", "logprobs", "logit-bias"])
            .capabilities(["top-k", "min-p", "presence-penalty", "frequency-penalty", "repetition-penalty"])
            .route("text", "POST /completions")
            .route("models", "GET /models")
            .auth(Auth::bearer())
    }

    fn validate(&self, _: &Config) -> Vec<Problem> {
        let samplers = match self.samplers.as_ref().map(|samplers| json::fields(samplers.get())) {
            Some(None) => Some("must be a mapping"),
            Some(Some(fields)) if fields.iter().any(|(name, _)| matches!(&**name, "prompt" | "stream" | "stop")) => {
                Some("`prompt`, `stream` and `stop` are not samplers")
            }
            _ => None,
        };
        samplers.map(|message| Problem::new("options.samplers", message)).into_iter().collect()
    }
}

impl Text for TextCompletion {
    fn generate(self, config: Config, mut request: TextRequest, out: &mut Events) -> Result<Job> {
        out.ignore([
            ("reasoning_effort", request.reasoning_effort.is_some()),
            ("reasoning_budget", request.reasoning_budget.is_some()),
        ]);
        out.split_think_tags(&request);
        self.template.apply(&mut request, &self.variables, self.stop.as_deref(), out)?;
        let settings = json::object(|it| {
            it.field("model", &request.model).field("max_tokens", request.max_output_tokens);
            it.field("temperature", request.temperature).field("top_p", request.top_p).field("seed", request.seed);
            let sampling = request.sampling();
            sampling.write(it, "repetition_penalty");
            // That is vLLM's name and this is llama.cpp's. Each ignores the other.
            it.field("repeat_penalty", sampling.repetition_penalty).field("logprobs", sampling.logprobs);
        });
        let body = config.json(&request, |body| {
            body.merge(&settings).merge(self.samplers.as_deref().map_or("{}", RawValue::get));
            body.field("prompt", &request.raw_prompt).field("suffix", request.suffix()).field("stop", &request.stop);
            if request.stream {
                body.field("stream", true).object("stream_options").field("include_usage", true);
            }
            match &request.response_format {
                None => Ok(()),
                Some(_) => Err(Error::unsupported("this wire has no response formats; give a grammar in `extra`")),
            }
        })?;
        Ok(Job::exchange(config.post("/completions", body), Reply))
    }
}

impl Models for TextCompletion {
    fn list_models(self, config: Config, io: &mut Io) -> Result<Vec<Model>> {
        io.pages(|_| config.get("/models"), openai::model_page)
    }
}
