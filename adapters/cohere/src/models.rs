//! `GET /v1/models`, which has no second version.

use serde::Deserialize;
use tolmach_sdk::{
    http::{Io, Page},
    *,
};

use crate::Cohere;

const MAX_PAGE_MODELS: u32 = 1000;

#[derive(Deserialize)]
struct Listing {
    models: Vec<Listed>,
    next_page_token: Option<String>,
}

#[derive(Deserialize)]
struct Listed {
    name: String,
    context_length: Option<f64>,
}

impl Models for Cohere {
    fn list_models(self, config: Config, io: &mut Io) -> Result<Vec<Model>> {
        let page = |token: Option<&str>| {
            config.get("/v1/models").query("page_size", Some(MAX_PAGE_MODELS)).query("page_token", token)
        };
        io.pages(page, |body| {
            let Listing { models, next_page_token } = json::parse(body)?;
            Ok(Page { items: models.into_iter().map(model).collect(), next: next_page_token })
        })
    }
}

fn model(listed: Listed) -> Model {
    let context_tokens = listed.context_length.map(|tokens| tokens as u64).filter(|tokens| *tokens > 0);
    Model { id: listed.name, context_tokens, ..Model::default() }
}
