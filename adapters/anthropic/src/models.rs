//! The list of models.

use serde::Deserialize;
use tolmach_sdk::{
    http::{Io, Page},
    *,
};

use crate::{Anthropic, CAPABILITIES, request::prefix};

/// The most that the vendor puts on a page.
const PAGE_SIZE: u32 = 1000;

#[derive(Deserialize)]
struct List {
    data: Vec<Entry>,
    #[serde(default)]
    has_more: bool,
    last_id: Option<String>,
}

#[derive(Deserialize)]
struct Entry {
    id: String,
    display_name: Option<String>,
    max_input_tokens: Option<u64>,
    max_tokens: Option<u64>,
    #[serde(default, deserialize_with = "json::lenient")]
    capabilities: Option<Abilities>,
}

#[derive(Deserialize)]
struct Abilities {
    image_input: Option<Support>,
    structured_outputs: Option<Support>,
    thinking: Option<Support>,
}

#[derive(Clone, Copy, Deserialize)]
struct Support {
    supported: bool,
}

impl Models for Anthropic {
    fn list_models(self, config: Config, io: &mut Io) -> Result<Vec<Model>> {
        let first = config.get(&[prefix(&config), "/models"].concat()).query("limit", Some(PAGE_SIZE));
        let first = self.headers(&config, &Extra::new())?.add_to(first);
        io.pages(|after| first.clone().query("after_id", after), page)
    }
}

fn page(body: &str) -> Result<Page<Model>> {
    let list: List = json::parse(body)?;
    let last = list.last_id.or_else(|| Some(list.data.last()?.id.clone()));
    Ok(Page { items: list.data.into_iter().map(model).collect(), next: last.filter(|_| list.has_more) })
}

fn model(entry: Entry) -> Model {
    let capabilities = entry.capabilities.map(|abilities| {
        let has = |capability: &&str| match *capability {
            "image-input" => abilities.image_input.is_none_or(|it| it.supported),
            "json-schema" => abilities.structured_outputs.is_none_or(|it| it.supported),
            "reasoning" => abilities.thinking.is_none_or(|it| it.supported),
            _ => true,
        };
        CAPABILITIES.into_iter().filter(has).map(Into::into).collect()
    });
    Model {
        id: entry.id,
        name: entry.display_name,
        context_tokens: entry.max_input_tokens.filter(|&tokens| tokens > 0),
        max_output_tokens: entry.max_tokens.filter(|&tokens| tokens > 0),
        capabilities,
        extra: Extra::new(),
    }
}
