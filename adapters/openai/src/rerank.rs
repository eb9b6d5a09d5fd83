//! `POST /rerank`, which OpenAI lacks. vLLM and llama.cpp have it in Jina's form.

use serde::Deserialize;
use tolmach_sdk::{
    Config, Events, Job, Ranked, Rerank, RerankRequest, Result,
    json::{self, RawValue},
    openai,
};

use crate::OpenAi;

#[derive(Deserialize)]
struct Reranked<'a> {
    id: Option<String>,
    model: Option<String>,
    results: Vec<Ranked>,
    #[serde(borrow)]
    usage: Option<&'a RawValue>,
}

impl Rerank for OpenAi {
    fn rerank(self, config: Config, request: RerankRequest, _: &mut Events) -> Result<Job> {
        let body = config.json(&request, |body| {
            body.field("model", &request.model).field("query", &request.query);
            body.field("documents", &request.documents).field("top_n", request.top_n);
            Ok(())
        })?;
        Ok(Job::ranking(&request, self.addressed(config.post("/rerank", body)), decode))
    }
}

fn decode(body: &str, out: &mut Events) -> Result<Vec<Ranked>> {
    let Reranked { id, model, results, usage } = json::parse(body)?;
    out.start(model.as_deref(), id.as_deref());
    if let Some(counts) = usage {
        // Some servers give only the total, all of which is input.
        let mut usage = openai::usage(counts);
        usage.input_tokens = usage.input_tokens.or_else(|| json::field(counts.get(), "total_tokens").ok());
        usage.output_tokens = None;
        out.usage(usage);
    }
    Ok(results)
}
