//! The models and inference profiles that a request can name.

use serde::Deserialize;
use tolmach_sdk::{
    http::{Io, Page, Request},
    *,
};

use crate::Bedrock;

/// The most that the vendor puts on a page.
const PAGE_SIZE: u32 = 1000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Foundations {
    model_summaries: Vec<Foundation>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Foundation {
    model_id: String,
    model_name: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Profiles {
    inference_profile_summaries: Vec<Profile>,
    next_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Profile {
    inference_profile_id: String,
    inference_profile_name: Option<String>,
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
        let model = |id, name| Model { id, name, ..Model::default() };

        let foundations: Foundations = json::parse(&io.fetch(get("/foundation-models"))?)?;
        // Newer models answer only under a profile's id.
        let profiles = io.pages(
            |token| get("/inference-profiles").query("maxResults", Some(PAGE_SIZE)).query("nextToken", token),
            |body| {
                let page: Profiles = json::parse(body)?;
                Ok(Page { items: page.inference_profile_summaries, next: page.next_token })
            },
        )?;
        let foundations = foundations.model_summaries.into_iter().map(|it| model(it.model_id, it.model_name));
        let profiles = profiles.into_iter().map(|it| model(it.inference_profile_id, it.inference_profile_name));
        Ok(foundations.chain(profiles).collect())
    }
}
