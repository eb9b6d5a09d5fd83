//! Every setting of every job, with values to try.

use tolmach_core::{
    JobKind::{self, Embedding, Image, Rerank, Speech, Text, Transcription},
    Sampling, capability,
};

/// A field of a request that an adapter must use, refuse or warn of.
pub struct Setting {
    pub job: JobKind,
    pub name: &'static str,
    /// A JSON list. Any one value may be what the adapter does unasked, so most settings have two.
    pub values: &'static str,
    /// A JSON object of the other fields that give it a meaning.
    pub beside: &'static str,
    /// The capability without which it has none.
    pub needs: Option<&'static str>,
    /// The key of `expect` that it asks for, which some vendors give unasked.
    pub asks_for: Option<&'static str>,
}

const fn setting(job: JobKind, name: &'static str, values: &'static str) -> Setting {
    Setting { job, name, values, beside: "{}", needs: None, asks_for: None }
}

impl Setting {
    /// The word with which an adapter would declare it. Not every setting has to be declared.
    pub fn capability(&self) -> String {
        match self.name {
            "mask" => capability::IMAGE_MASK.into(),
            name => Sampling::capability(name),
        }
    }
}

pub const SETTINGS: &[Setting] = &[
    setting(Text, "max_output_tokens", "[77, 3000]"),
    setting(Text, "temperature", "[0.25, 0.75]"),
    setting(Text, "top_p", "[0.25, 0.75]"),
    // The second cuts nearly any answer, for an adapter that does the cutting itself.
    setting(Text, "stop", r#"[["THE END"], ["a", "e", "o", " "]]"#),
    setting(Text, "seed", "[7, 8]"),
    Setting { beside: r#"{"reasoning_budget": null}"#, ..setting(Text, "reasoning_effort", r#"["low", "high"]"#) },
    Setting { beside: r#"{"reasoning_effort": null}"#, ..setting(Text, "reasoning_budget", "[1100, 20000]") },
    Setting {
        beside: r#"{"tools": [{"name": "look", "parameters": {"type": "object"}}], "tool_choice": null}"#,
        needs: Some(capability::PARALLEL_TOOLS),
        ..setting(Text, "parallel_tool_calls", "[false]")
    },
    setting(Text, "top_k", "[7, 8]"),
    setting(Text, "min_p", "[0.25, 0.125]"),
    setting(Text, "presence_penalty", "[0.25, 0.75]"),
    setting(Text, "frequency_penalty", "[0.25, 0.75]"),
    setting(Text, "repetition_penalty", "[1.25, 1.5]"),
    setting(Text, "logit_bias", r#"[{"7": -5}]"#),
    Setting { asks_for: Some("logprobs"), ..setting(Text, "logprobs", "[0, 2]") },
    Setting {
        beside: r#"{"raw_prompt": "Once", "messages": [], "prefill": null, "tools": [], "tool_choice": null}"#,
        needs: Some(capability::SUFFIX),
        ..setting(Text, "suffix", r#"["The end."]"#)
    },
    setting(Speech, "voice", r#"["anna", "boris"]"#),
    setting(Speech, "format", r#"["wav", "opus"]"#),
    setting(Speech, "speed", "[0.8, 1.1]"),
    setting(Speech, "language", r#"["nb", "de"]"#),
    setting(Speech, "instructions", r#"["Whisper."]"#),
    setting(Transcription, "language", r#"["nb", "de"]"#),
    setting(Transcription, "prompt", r#"["Oslo"]"#),
    Setting { asks_for: Some("segments"), ..setting(Transcription, "timestamps", "[true]") },
    Setting { asks_for: Some("words"), ..setting(Transcription, "word_timestamps", "[true]") },
    Setting {
        beside: r#"{"inputs": [{"media_type": "image/png", "source": {"bytes": "iVBORw0KGgo="}}]}"#,
        needs: Some(capability::IMAGE_MASK),
        ..setting(Image, "mask", r#"[{"media_type": "image/png", "source": {"bytes": "iVBORw0KGgoA"}}]"#)
    },
    setting(Image, "count", "[2]"),
    setting(Image, "size", "[[768, 512], [1024, 1536]]"),
    setting(Image, "quality", r#"["low", "high"]"#),
    setting(Image, "format", r#"["jpeg", "png"]"#),
    setting(Image, "seed", "[7, 8]"),
    setting(Embedding, "dimensions", "[1, 256]"),
    setting(Embedding, "purpose", r#"["query", "document"]"#),
    setting(Rerank, "top_n", "[1]"),
];

#[cfg(test)]
mod tests {
    use serde_json::json;
    use tolmach_core::Job;

    use super::*;

    /// What a request is about, what a capability stands for, and `stream`, which changes no answer.
    const NOT_SETTINGS: &str = "model messages raw_prompt text audio inputs query documents extra prefill tools tool_choice response_format stream";

    #[test]
    fn every_field_of_every_request_is_listed() {
        for job in JobKind::ALL.into_iter().filter(|job| !matches!(job, JobKind::Models | JobKind::Tokens)) {
            let error = serde_json::from_value::<Job>(json!({job.as_str(): {"?": 0}})).unwrap_err().to_string();
            let fields = error.split_once("expected one of").unwrap().1.split('`').skip(1).step_by(2);
            let is_setting = |field: &&str| {
                NOT_SETTINGS.split(' ').all(|other| other != *field) && (job, *field) != (Image, "prompt")
            };
            let mut fields = Vec::from_iter(fields.filter(is_setting));
            let mut listed = Vec::from_iter(SETTINGS.iter().filter(|it| it.job == job).map(|it| it.name));
            fields.sort_unstable();
            listed.sort_unstable();
            assert_eq!(listed, fields, "{job}");
        }
    }
}
