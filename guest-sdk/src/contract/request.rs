//! What the requests of all jobs have in common.

use crate::{
    Body, EmbeddingRequest, Error, Extra, ImageRequest, ModelFacts, Part, RerankRequest, Result, SpeechRequest,
    TextRequest, Tool, ToolKind, TranscriptionRequest,
};

/// The request of any streamed job.
pub trait JobRequest {
    /// The model, for a vendor that requires one.
    fn required_model(&self) -> Result<&str>;

    /// The values that the contract has no field for.
    fn extra(&self) -> &Extra;

    /// What the host knows of the model. Each call reads it anew.
    fn model_facts(&self) -> ModelFacts {
        ModelFacts::within(self.extra())
    }

    /// About how many bytes of text it holds, so that a body is allocated once.
    fn size_hint(&self) -> usize;
}

const NO_MODEL: &str = "no model was named: ask for PROVIDER/MODEL, or set the provider's `default_model`";

macro_rules! job_request {
    ($type:ty, |$request:ident| $size:expr) => {
        impl JobRequest for $type {
            fn required_model(&self) -> Result<&str> {
                self.model.as_deref().ok_or_else(|| Error::invalid_request(NO_MODEL))
            }

            fn extra(&self) -> &Extra {
                &self.extra
            }

            fn size_hint(&self) -> usize {
                let $request = self;
                $size
            }
        }
    };
}

job_request!(SpeechRequest, |request| request.text.len());
job_request!(TranscriptionRequest, |request| request.prompt.as_ref().map_or(0, String::len));
job_request!(ImageRequest, |request| request.prompt.len());
job_request!(EmbeddingRequest, |request| request.inputs.iter().map(|input| input.len() + 3).sum());
job_request!(RerankRequest, |request| request
    .documents
    .iter()
    .chain([&request.query])
    .map(|text| text.len() + 3)
    .sum());
job_request!(TextRequest, |request| {
    let parts = request.messages.iter().flat_map(|message| &message.parts).map(part_size);
    parts.chain(request.tools.iter().map(tool_size)).chain(request.raw_prompt.as_ref().map(String::len)).sum()
});

/// Room for the field names, ids and punctuation around one item.
const WRAPPING: usize = 128;

fn part_size(part: &Part) -> usize {
    let body = match &part.body {
        Body::Text(text) | Body::Reasoning(text) => text.len(),
        Body::ToolCall(call) => call.arguments.len(),
        Body::ToolResult(result) => result.texts().map(str::len).sum(),
        Body::Custom(custom) => custom.data.len(),
        // Base64 gets a buffer of its own.
        Body::Media(_) => 0,
    };
    WRAPPING + body + part.replay.as_ref().map_or(0, String::len)
}

fn tool_size(tool: &Tool) -> usize {
    let definition = match &tool.kind {
        ToolKind::Function(function) => {
            function.parameters.len() + function.description.as_ref().map_or(0, String::len)
        }
        ToolKind::Custom(custom) => custom.data.len(),
    };
    WRAPPING + definition
}
