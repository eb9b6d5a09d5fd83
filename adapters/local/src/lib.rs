//! A language model that runs inside the sandbox: one GGUF file of the Llama architecture, and no network.
//!
//! The forward pass is our own, since the libraries that build for WebAssembly are slower than one thread of llama.cpp
//! and take minutes to compile.

mod answer;
mod generation;
mod gguf;
mod llama;
mod logprobs;
mod math;
mod prompt;
mod sampler;
#[cfg(test)]
mod tests;
mod tokenizer;

use std::{collections::BTreeMap, num::NonZeroU32, path::Path};

use serde::Deserialize;
use tolmach_sdk::{http::Io, json::RawValue, template::Template, *};

use crate::{
    answer::Answer,
    generation::Generation,
    gguf::Gguf,
    llama::{Llama, Shape},
    prompt::Prompt,
    sampler::{Sampler, Settings},
    tokenizer::Tokenizer,
};

/// The name under which the host grants the model, and where it then is.
const FILE: &str = "model.gguf";
const FOLDER: &str = "/files";
/// In a request's `extra`, it asks for the ids of the tokens.
const RETURN_TOKENS: &str = "return_tokens";
/// Many models could take more, but one thread would read such a prompt for hours.
const DEFAULT_CONTEXT_TOKENS: usize = 8192;

/// The adapter, and its options.
#[derive(Default, Deserialize, Options)]
#[serde(default)]
pub struct Local {
    /// The most tokens in a prompt and its answer, if the model takes as many.
    context_tokens: Option<NonZeroU32>,
    /// Replaces the model's own chat template.
    template: Option<Template>,
    /// For every request, such as `min_p`. A request's own settings win.
    samplers: BTreeMap<String, Box<RawValue>>,
    /// Native tests have no granted folder.
    #[cfg_attr(not(test), serde(skip))]
    folder: Option<String>,
}

export!(Local: text, models, tokens);

impl Adapter for Local {
    const KIND: &str = "local";

    fn describe(&self, _: &Config) -> Description {
        let mut description = Description::new(env!("CARGO_PKG_VERSION"))
            .options::<Self>()
            .capabilities(["streaming", "raw-prompt", "prefill", "logprobs", "logit-bias"])
            .capabilities(["top-k", "min-p", "presence-penalty", "frequency-penalty", "repetition-penalty"])
            .auth(Auth::none());
        description.asks.files.push(FILE.into());
        description
    }

    fn validate(&self, _: &Config) -> Vec<Problem> {
        let problems = self.samplers.iter().filter_map(|(name, value)| {
            let cause = Settings::default().set(name, value.get()).err()?;
            Some(Problem::new(format!("options.samplers.{name}"), cause))
        });
        problems.collect()
    }
}

impl Text for Local {
    fn generate(self, config: Config, mut request: TextRequest, out: &mut Events) -> Result<Job> {
        out.ignore([
            ("reasoning_effort", request.reasoning_effort.is_some()),
            ("reasoning_budget", request.reasoning_budget.is_some()),
        ]);
        let returns_tokens = request.vendor_field(&config.provider_type, RETURN_TOKENS) == Some("true");
        request.retain_vendor_fields(&config.provider_type, |name| name != RETURN_TOKENS);
        let settings = Settings::for_request(&self.samplers, &config, &request, out)?;
        let (mut file, shape) = self.open()?;
        let tokenizer = Tokenizer::new(&mut file.metadata)?;
        let context = self.context(&shape);
        out.split_think_tags(&request);
        let prompt = Prompt::new(&mut request, self.template, &file.metadata, &tokenizer, out)?;
        let tokens = prompt.tokens_within(context, &tokenizer)?;

        let room = context - tokens.len();
        let sampling = request.sampling();
        let bias = sampling.logit_bias.unwrap_or_default();
        let sampler = Sampler::new(settings, request.seed, &tokens).biased(&bias, tokenizer.len())?;
        let generation = Generation {
            model: Llama::load(&mut file, shape, tokenizer.len())?,
            sampler,
            logprobs: sampling.logprobs,
            answer: Answer::new(tokenizer, request.stop, prompt.turn_ends, prompt.continues),
            max_tokens: request.max_output_tokens.map_or(room, |limit| room.min(limit as usize)),
            prompt: tokens,
            written: Vec::new(),
            returns_tokens,
        };
        out.start(Some(request.model.as_deref().unwrap_or(name(&file)?)), None);
        Ok(Job::task(generation))
    }
}

impl Tokens for Local {
    fn count_tokens(self, _: Config, mut request: TextRequest, _: &mut Io) -> Result<u64> {
        let (mut file, _) = self.open()?;
        let tokenizer = Tokenizer::new(&mut file.metadata)?;
        let prompt = Prompt::new(&mut request, self.template, &file.metadata, &tokenizer, &mut Events::default())?;
        Ok(tokenizer.encode(&prompt.text).len() as u64)
    }
}

impl Models for Local {
    fn list_models(self, _: Config, _: &mut Io) -> Result<Vec<Model>> {
        let (file, shape) = self.open()?;
        let context_tokens = Some(self.context(&shape) as u64);
        Ok(vec![Model { id: name(&file)?.into(), context_tokens, ..Model::default() }])
    }
}

impl Local {
    fn open(&self) -> Result<(Gguf, Shape)> {
        let file = Gguf::open(&Path::new(self.folder.as_deref().unwrap_or(FOLDER)).join(FILE))?;
        let shape = Shape::read(&file.metadata)?;
        Ok((file, shape))
    }

    fn context(&self, shape: &Shape) -> usize {
        self.context_tokens.map_or(DEFAULT_CONTEXT_TOKENS, |tokens| tokens.get() as usize).min(shape.context)
    }
}

fn name(file: &Gguf) -> Result<&str> {
    Ok(file.metadata.get("general.name")?.unwrap_or(Local::KIND))
}
