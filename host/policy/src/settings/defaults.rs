//! Values for requests that leave them out.

use serde::{Deserialize, Serialize};
use tolmach_core::{Job, Request};

tolmach_core::with_sampling! {
    #[each(serde(skip_serializing_if = "Option::is_none"))]
    /// Values for requests that leave them out. Each is the field of the same name in a request.
    #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    #[expect(missing_docs, reason = "the requests document them")]
    pub struct Defaults {
        pub max_output_tokens: Option<u32>,
        pub temperature: Option<f64>,
        pub top_p: Option<f64>,
        pub stop: Vec<String>,
        pub seed: Option<i64>,
        pub reasoning_effort: Option<String>,
        pub reasoning_budget: Option<u32>,
        pub prefill: Option<String>,
        pub voice: Option<String>,
        pub dimensions: Option<u32>,
    }
}

impl Defaults {
    /// An object with those that are set.
    pub fn to_json(&self) -> String {
        let mut set = serde_json::json!(self);
        if let Some(fields) = set.as_object_mut() {
            fields.retain(|_, value| !value.is_null() && value.as_array().is_none_or(|list| !list.is_empty()));
        }
        set.to_string()
    }

    /// A request with nothing but those of a text.
    pub(crate) fn to_request(&self) -> Request {
        let mut job = Job::Text(Request::default());
        self.apply(&mut job);
        if let Job::Text(request) = job { request } else { Request::default() }
    }

    pub(crate) fn apply(&self, job: &mut Job) {
        match job {
            Job::Text(request) => {
                fill(&mut request.max_output_tokens, &self.max_output_tokens);
                fill(&mut request.temperature, &self.temperature);
                fill(&mut request.top_p, &self.top_p);
                fill(&mut request.seed, &self.seed);
                fill(&mut request.prefill, &self.prefill);
                request.set_sampling(request.sampling().or(self.sampling()));
                if request.stop.is_empty() {
                    request.stop.clone_from(&self.stop);
                }
                // They are two ways to say one thing, so a default for either must not contradict the caller.
                if request.reasoning_effort.is_none() && request.reasoning_budget.is_none() {
                    fill(&mut request.reasoning_effort, &self.reasoning_effort);
                    fill(&mut request.reasoning_budget, &self.reasoning_budget);
                }
            }
            Job::Speech(request) => fill(&mut request.voice, &self.voice),
            Job::Embedding(request) => fill(&mut request.dimensions, &self.dimensions),
            _ => {}
        }
    }
}

fn fill<T: Clone>(setting: &mut Option<T>, default: &Option<T>) {
    if setting.is_none() {
        setting.clone_from(default);
    }
}
