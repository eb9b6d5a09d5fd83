//! A client's chat request, with only those settings changed that this server would refuse.

use serde::Deserialize;
use tolmach_sdk::{
    Config, Events, Job, ModelFacts, RelayRequest, Result, TextRequest,
    json::{self, Raw, RawValue},
    relay::decline,
};

use super::{history, watcher::Completion};
use crate::{OpenAi, options::ReasoningControl};

#[derive(Default, Deserialize)]
struct StreamOptions {
    include_usage: Option<bool>,
}

impl OpenAi {
    pub(super) fn relay_chat(&self, config: &Config, mut request: RelayRequest, out: &mut Events) -> Result<Job> {
        let facts = request.model_facts();
        if let Some(obstacle) = history::obstacle(self, config, &request, &facts) {
            return Err(decline(obstacle));
        }
        self.fit_limit_and_seed(config, &mut request, &facts, out);
        let defaults = request.defaults();
        request.fill("temperature", defaults.temperature);
        request.fill("top_p", defaults.top_p);
        request.fill("stop", defaults.stop);
        request.rename("repetition_penalty", self.repetition_penalty_field(), out);
        self.fit_reasoning(&mut request, out);
        for setting in &self.ignore {
            request.leave_out(setting, "this vendor has no such setting", out);
        }
        if let Some(fields) = &self.body {
            request.fill_from(fields.get());
        }
        let is_usage_ours = self.ask_for_usage(&mut request, out);
        let http = self.relayed(config, "/chat/completions", request.take_json(), &mut request);
        Ok(Job::relay(http, request.stream, Completion::new(self.call_ids, is_usage_ours)))
    }

    fn fit_limit_and_seed(&self, config: &Config, request: &mut RelayRequest, facts: &ModelFacts, out: &mut Events) {
        let defaults = request.defaults();
        let named = self.limit_field(facts);
        let limit = named.as_deref().unwrap_or("max_completion_tokens");
        request.rename("max_completion_tokens", limit, out);
        // A deployment's name at Azure doesn't tell its model.
        if named.is_some() || config.provider_type == "azure" {
            request.rename("max_tokens", limit, out);
        }
        if !request.has("max_tokens") {
            request.fill(limit, defaults.max_output_tokens);
        }
        let seed = self.seed_field.as_deref().unwrap_or("seed");
        request.rename("seed", seed, out);
        request.fill(seed, defaults.seed);
    }

    /// Says the client's effort, or else the default one, in this server's way.
    fn fit_reasoning(&self, request: &mut RelayRequest, out: &mut Events) {
        if self.ignore.iter().any(|setting| setting == "reasoning_effort") {
            return;
        }
        let mut wanted = TextRequest { reasoning_effort: request.get("reasoning_effort"), ..TextRequest::default() };
        if let Some(effort) = &wanted.reasoning_effort {
            if matches!(self.reasoning, ReasoningControl::Effort) && !self.efforts.contains_key(effort) {
                return;
            }
            request.remove("reasoning_effort");
        } else if !["reasoning", "thinking", "enable_thinking"].iter().any(|own| request.has(own)) {
            let defaults = request.defaults();
            wanted.reasoning_effort = defaults.reasoning_effort;
            wanted.reasoning_budget = defaults.reasoning_budget;
        }
        if wanted.reasoning_effort.is_some() || wanted.reasoning_budget.is_some() {
            request.fill_from(&json::object(|fields| self.write_reasoning(fields, &wanted, out)));
        }
    }

    /// Says whether a last chunk with the usage will come that the client didn't ask for.
    fn ask_for_usage(&self, request: &mut RelayRequest, out: &mut Events) -> bool {
        if !request.stream {
            return false;
        }
        let is_wanted = request.get::<StreamOptions>("stream_options").unwrap_or_default().include_usage == Some(true);
        if self.stream_usage == Some(false) {
            // Such a server reports usage unasked, so only other options are lost.
            let options = request.remove("stream_options").unwrap_or_default();
            let has_more = json::fields(&options).is_some_and(|fields| fields.iter().any(is_other_option));
            out.ignore([("stream_options", has_more)]);
            return false;
        }
        if !is_wanted {
            let given = request.text("stream_options").unwrap_or("{}");
            let options = json::object(|options| _ = options.merge(r#"{"include_usage":true}"#).merge(given));
            request.set("stream_options", Raw(options));
        }
        !is_wanted
    }
}

fn is_other_option((name, _): &(json::Str, &RawValue)) -> bool {
    &**name != "include_usage"
}
