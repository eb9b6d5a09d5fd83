//! Text jobs. A worker continues a prompt, so messages go through a template.

use std::{fmt::Display, ops::RangeInclusive};

use serde::Deserialize;
use tolmach_sdk::{Config, Error, Events, FinishReason, Job, Result, Text, TextRequest, json::Object};

use crate::{
    Horde,
    queue::{self, Paths},
};

const STATUS: &str = "/v2/generate/text/status";
const PATHS: Paths = Paths { submit: "/v2/generate/text/async", poll: STATUS, status: STATUS };

/// The vendor's own default of 80 tokens would cut most answers, and it never says when it has.
const DEFAULT_OUTPUT_TOKENS: u32 = 512;
const OUTPUT_TOKENS: RangeInclusive<u32> = 16..=4096;
const TOP_K: RangeInclusive<u32> = 0..=100;
const REPETITION_PENALTY: RangeInclusive<f64> = 1.0..=3.0;
const MIN_TOP_P: f64 = 0.001;

impl Text for Horde {
    fn generate(self, config: Config, mut request: TextRequest, out: &mut Events) -> Result<Job> {
        if request.response_format.is_some() || !request.tools.is_empty() {
            return Err(Error::unsupported("this vendor has no tools and no response formats"));
        }
        out.ignore([
            ("seed", request.seed.is_some()),
            ("reasoning_effort", request.reasoning_effort.is_some()),
            ("reasoning_budget", request.reasoning_budget.is_some()),
        ]);
        let length = within("max_output_tokens", request.max_output_tokens, OUTPUT_TOKENS, out);
        let length = length.unwrap_or(DEFAULT_OUTPUT_TOKENS);
        let sampling = request.sampling();
        let top_k = within("top_k", sampling.top_k, TOP_K, out);
        let repetition_penalty = within("repetition_penalty", sampling.repetition_penalty, REPETITION_PENALTY, out);
        out.split_think_tags(&request);
        self.template.apply(&mut request, &self.variables, self.stop.as_deref(), out)?;
        let prompt = request.raw_prompt.take().unwrap_or_default();

        let write = move |body: &mut Object, request: &TextRequest| {
            body.field("prompt", &prompt).field("models", request.model.as_slice());
            body.object("params")
                .field("max_length", length)
                .field("max_context_length", context_for(&prompt, length))
                .field("temperature", request.temperature)
                .field("top_p", request.top_p.map(|top_p| top_p.max(MIN_TOP_P)))
                .field("top_k", top_k)
                .field("min_p", sampling.min_p)
                .field("rep_pen", repetition_penalty)
                .field("stop_sequence", &request.stop);
            Ok(())
        };
        let stop = request.stop.clone();
        Ok(queue::job(config, &PATHS, request, write, self.poll_ms, move |status, out| decode(status, &stop, out)))
    }
}

fn within<T: Copy + Display + PartialOrd>(
    name: &str,
    asked: Option<T>,
    range: RangeInclusive<T>,
    out: &mut Events,
) -> Option<T> {
    let Some(outside) = asked.filter(|asked| !range.contains(asked)) else { return asked };
    let nearest = if outside < *range.start() { *range.start() } else { *range.end() };
    out.warn("changed-setting", format!("`{name}` became {nearest}, the nearest that the vendor takes"));
    Some(nearest)
}

/// A worker drops the start of a prompt that is longer than the job's context, so this errs on the large side, with a
/// token for every two bytes. Only workers with that much room take the job.
fn context_for(prompt: &str, length: u32) -> usize {
    (prompt.len().div_ceil(2) + length as usize).next_multiple_of(1024)
}

#[derive(Deserialize)]
struct Generation {
    text: String,
    model: Option<String>,
    state: Option<String>,
    gen_metadata: Option<Vec<Note>>,
}

#[derive(Deserialize)]
struct Note {
    #[serde(rename = "type")]
    kind: String,
}

fn decode(status: &str, stop: &[String], out: &mut Events) -> Result<()> {
    let Generation { text, model, state, gen_metadata } = queue::generations(status)?.swap_remove(0);
    out.start(model.as_deref(), None);
    // Workers may leave the stop sequence in.
    let stops = stop.iter().filter(|stop| !stop.is_empty());
    let found = stops.filter_map(|stop| Some((text.find(stop)?, stop))).min();
    out.text(&text[..found.map_or(text.len(), |(end, _)| end)]);
    if queue::is_censored(state.as_deref()) || gen_metadata.iter().flatten().any(|note| note.kind == "censorship") {
        out.finish(FinishReason::ContentFilter, Some("censorship"));
    } else {
        out.finish(FinishReason::Stop, None).stop_sequence = found.map(|(_, stop)| stop.clone());
    }
    Ok(())
}
