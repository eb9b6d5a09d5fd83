//! The models and inference profiles that a request can name.

use serde::Deserialize;
use tolmach_sdk::{
    http::{Io, Page, Request},
    *,
};

use crate::Bedrock;

/// The most that the vendor puts on a page.
const PAGE_SIZE: u32 = 1000;

/// A model or a profile.
#[derive(Deserialize)]
struct Entry {
    #[serde(rename = "modelId", alias = "inferenceProfileId")]
    id: String,
    #[serde(rename = "modelName", alias = "inferenceProfileName")]
    name: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Profiles {
    inference_profile_summaries: Vec<Entry>,
    next_token: Option<String>,
}

/// The origin of the separate service that has the lists. A gateway has none, and is asked itself.
pub fn catalogue(base_url: &str) -> Option<String> {
    let domain = base_url.strip_prefix("https://bedrock-runtime.")?.split('/').next()?;
    Some(format!("https://bedrock.{domain}"))
}

impl Models for Bedrock {
    fn list_models(self, config: Config, io: &mut Io) -> Result<Vec<Model>> {
        let base = config.url("");
        let base = catalogue(&base).unwrap_or(base);
        let get = |path: &str| Request::new("GET", format!("{base}{path}"));
        let foundations: Vec<Entry> = json::field(&io.fetch(get("/foundation-models"))?, "modelSummaries")?;
        // Newer models answer only under a profile's id.
        let profiles = io.pages(
            |token| get("/inference-profiles").query("maxResults", Some(PAGE_SIZE)).query("nextToken", token),
            |body| {
                let page: Profiles = json::parse(body)?;
                Ok(Page { items: page.inference_profile_summaries, next: page.next_token })
            },
        )?;
        let model = |Entry { id, name }| Model { id, name, ..Model::default() };
        Ok(foundations.into_iter().chain(profiles).map(model).collect())
    }
}
