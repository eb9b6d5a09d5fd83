//! `GET /models`, and a model's name in paths.

use serde::Deserialize;
use tolmach_sdk::{
    Config, Error, ErrorCode, JobRequest, Model, Models, Result, VendorError,
    http::{self, Io, Page},
    json,
};

use crate::Gemini;

/// A model's name without `models/`, which a caller may write or not.
#[derive(Clone, Copy)]
pub struct ModelName<'a>(&'a str);

impl<'a> ModelName<'a> {
    pub fn of(request: &'a impl JobRequest) -> Result<Self> {
        let name = request.required_model()?;
        let bare = name.strip_prefix("models/").unwrap_or(name);
        if !http::is_plain_name(bare) {
            return Err(Error::new(ErrorCode::ModelNotFound, format!("`{name}` is not the name of a Gemini model")));
        }
        Ok(Self(bare))
    }

    /// The name as a request's body has it.
    pub fn resource(self) -> String {
        format!("models/{}", self.0)
    }

    /// The path of one of its methods, such as `countTokens`.
    pub fn path(self, method: &str) -> String {
        format!("/models/{}:{method}", self.0)
    }
}

impl Models for Gemini {
    fn list_models(self, config: Config, io: &mut Io) -> Result<Vec<Model>> {
        io.pages(|token| config.get("/models").query("pageSize", Some(1000)).query("pageToken", token), page)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct List {
    models: Option<Vec<Entry>>,
    next_page_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    name: String,
    display_name: Option<String>,
    input_token_limit: Option<u64>,
    output_token_limit: Option<u64>,
}

fn page(body: &str) -> Result<Page<Model>> {
    let list: List = json::parse(body)?;
    // An empty list is left out, so an error has the shape of one.
    if list.models.is_none() {
        VendorError::check(body)?;
    }
    let model = |entry: Entry| Model {
        id: entry.name,
        name: entry.display_name,
        context_tokens: entry.input_token_limit,
        max_output_tokens: entry.output_token_limit,
        ..Model::default()
    };
    Ok(Page { items: list.models.into_iter().flatten().map(model).collect(), next: list.next_page_token })
}
