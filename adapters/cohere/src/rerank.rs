//! `POST /v2/rerank`.

use serde::Deserialize;
use tolmach_sdk::{json::RawValue, *};

use crate::{Cohere, usage};

#[derive(Deserialize)]
struct Reranked<'a> {
    id: Option<String>,
    results: Vec<Ranked>,
    #[serde(borrow)]
    meta: Option<&'a RawValue>,
}

impl Rerank for Cohere {
    fn rerank(self, config: Config, request: RerankRequest, _: &mut Events) -> Result<Job> {
        let body = config.json(&request, |body| {
            body.field("model", request.required_model()?).field("query", &request.query);
            body.field("documents", &request.documents).field("top_n", request.top_n);
            Ok(())
        })?;
        Ok(Job::ranking(&request, config.post("/v2/rerank", body), |body, out| {
            let Reranked { id, results, meta } = json::parse(body)?;
            out.start(None, id.as_deref());
            if let Some(meta) = meta {
                usage::report(meta, out);
            }
            Ok(results)
        }))
    }
}
