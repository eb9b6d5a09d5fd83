//! The installed models, and the choice of one for a request that names none.

use serde::Deserialize;
use tolmach_sdk::{
    http::{Io, Payload},
    *,
};

use crate::Ollama;

/// How many models are asked about. With the list and the chat, that stays within a call's usual eight requests.
const MAX_PROBES: usize = 4;

#[derive(Deserialize)]
struct Installed {
    name: String,
    /// Set for a model that runs in Ollama's cloud.
    remote_host: Option<String>,
    details: Option<Details>,
    /// Only later servers list them.
    capabilities: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Details {
    family: Option<String>,
}

impl Models for Ollama {
    fn list_models(self, config: Config, io: &mut Io) -> Result<Vec<Model>> {
        Ok(installed(&config, io)?.into_iter().map(|model| Model { id: model.name, ..Model::default() }).collect())
    }
}

/// The request's model, or else the newest local one that can do what the request needs.
pub fn choose(config: &Config, request: &TextRequest, io: &mut Io) -> Result<String> {
    let has_images = request.messages.iter().flat_map(|message| &message.parts).any(|it| it.media().next().is_some());
    if let Some(model) = &request.model {
        // The server would drop the images and answer anyway.
        if has_images && !can(probe(config, model, io)?, &["vision"]) {
            return Err(Error::unsupported(format!("the model `{model}` can't read images")));
        }
        return Ok(model.clone());
    }
    let needs = [("completion", true), ("tools", !request.tools.is_empty()), ("vision", has_images)];
    let needs: Vec<_> = needs.into_iter().filter_map(|(need, needed)| needed.then_some(need)).collect();
    let mut probes = 0..MAX_PROBES;
    for model in installed(config, io)?.into_iter().filter(Installed::may_chat_locally) {
        let capabilities = match model.capabilities {
            None if probes.next().is_none() => break,
            None => probe(config, &model.name, io)?,
            listed => listed,
        };
        if can(capabilities, &needs) {
            return Ok(model.name);
        }
    }
    let message = format!(
        "found no local model with {}: name one as ollama/MODEL, or install one with `ollama pull`",
        needs.join(" and ")
    );
    Err(Error::new(ErrorCode::ModelNotFound, message))
}

impl Installed {
    fn may_chat_locally(&self) -> bool {
        let family = self.details.as_ref().and_then(|details| details.family.as_deref()).unwrap_or_default();
        self.remote_host.as_ref().is_none_or(String::is_empty)
            && !family.contains("bert")
            && !self.name.contains("embed")
    }
}

/// The server lists the newest first.
fn installed(config: &Config, io: &mut Io) -> Result<Vec<Installed>> {
    json::field(&io.fetch(config.get("/api/tags"))?, "models").map(Option::unwrap_or_default)
}

/// What a model can do, if the server tells. Early servers don't, and a gateway may not pass the question on.
fn probe(config: &Config, model: &str, io: &mut Io) -> Result<Option<Vec<String>>> {
    let question = Payload::bytes("application/json", json::object(|body| _ = body.field("model", model)).into());
    let body = match io.fetch(config.post("/api/show", question)) {
        Err(error) if matches!(error.http_status, Some(400 | 403..=405)) => return Ok(None),
        body => body?,
    };
    let fields = json::fields(&body).ok_or_else(|| Error::bad_response("the model's description can't be read"))?;
    fields.iter().find(|(name, _)| &**name == "capabilities").map_or(Ok(None), |(_, list)| json::parse(list.get()))
}

/// What is unknown is tried.
fn can(capabilities: Option<Vec<String>>, needs: &[&str]) -> bool {
    capabilities.is_none_or(|has| needs.iter().all(|need| has.iter().any(|it| it == need)))
}
