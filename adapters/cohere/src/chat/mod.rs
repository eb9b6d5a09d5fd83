//! `POST /v2/chat`.

mod decoder;
mod messages;
mod settings;
mod tools;
mod wire;

use tolmach_sdk::*;

use self::{decoder::ChatDecoder, messages::PastReasoning};
use crate::Cohere;

impl Text for Cohere {
    fn generate(self, config: Config, mut request: TextRequest, out: &mut Events) -> Result<Job> {
        let facts = request.model_facts();
        let past_reasoning = match facts.reasoning {
            Some(ReasoningMode::None) => PastReasoning::ToolPlan,
            _ if settings::stops_reasoning(&request) => PastReasoning::Nowhere,
            _ => PastReasoning::Thinking,
        };
        messages::fit(&mut request, past_reasoning, out)?;
        let tool_choice = tools::choose(&mut request, &facts, out)?;
        let body = config.json(&request, |body| {
            body.field("model", request.required_model()?).field("stream", request.stream);
            settings::write(body, &request, out);
            tools::write(body, &request, &config, out);
            body.field("tool_choice", tool_choice);
            messages::write(&mut body.array("messages"), &request, past_reasoning, &config);
            Ok(())
        })?;
        Ok(Job::exchange(config.post("/v2/chat", body), ChatDecoder::default()))
    }
}
