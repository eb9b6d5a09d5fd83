//! The request for an answer, or for its size.

mod cache;
mod content;
mod media;
mod reasoning;
mod results;
mod tools;

use std::cell::Cell;

use tolmach_sdk::{
    claude::Reasoning,
    http::{Payload, Request, escape},
    json::Object,
    *,
};

use crate::Bedrock;

/// Converse allows `.` and `:` too, but Claude behind it doesn't.
const CALL_IDS: CallIds = CallIds { max_length: 64, punctuation: Some("_-"), unique: true, ..CallIds::ANY };

/// Where the fields go that only the model knows.
const MODEL_FIELDS: &str = "additionalModelRequestFields";

/// Without it Claude holds back each argument of a call until it is whole, and Bedrock may time out meanwhile.
const FINE_GRAINED_STREAMING: &str = "fine-grained-tool-streaming-2025-05-14";

/// A request that has been fitted to its model.
pub struct Converse {
    config: Config,
    request: TextRequest,
    /// The id of the model behind an ARN that names none.
    base_model: Option<String>,
    facts: ModelFacts,
    system: Vec<Part>,
    reasoning: Reasoning,
    top_k: Option<u32>,
    /// How many have been written, since each needs a name of its own.
    documents: Cell<u32>,
    /// Whether to ask for [`FINE_GRAINED_STREAMING`].
    pub streams_arguments: bool,
}

impl Converse {
    pub fn new(options: &Bedrock, config: Config, mut request: TextRequest, out: &mut Events) -> Result<Self> {
        request.required_model()?;
        let facts = request.model_facts();
        out.ignore([
            ("seed", request.seed.is_some()),
            ("parallel_tool_calls", request.parallel_tool_calls == Some(false)),
        ]);
        out.split_think_tags(&request);
        request.drop_unsendable(out);
        tools::fit(&mut request, out);
        let reasoning = reasoning::plan(&config, &mut request, &facts, out)?;
        let mut top_k = request.sampling().top_k.filter(|count| *count > 0);
        // Converse has no field for it, and each maker has its own.
        if !facts.is_claude() && top_k.take().is_some() {
            out.warn("ignored-setting", format!("`top_k` was left out: give this model's own in `{MODEL_FIELDS}`"));
        }
        request.rewrite_call_ids(CALL_IDS);
        request.rewrite_tool_names(ToolNames::USUAL, out);
        request.prefill_as_turn(out);
        request.place_system(LaterSystem::Nowhere);
        request.merge_turns();
        results::fit(&mut request, &facts, out);
        cache::fit(&mut request, &facts, out);
        let system = request.take_leading_system();
        if request.messages.first().is_some_and(|first| first.role == Role::Assistant) {
            out.warn("changed-history", "the user must speak first here, so a turn with only a full stop was added");
            request.messages.insert(0, Message::new(Role::User, [Body::Text(".".into())]));
        }
        let streams_arguments = request.stream && !request.tools.is_empty() && facts.is_claude();
        let base_model = options.base_model.clone();
        Ok(Self {
            config,
            request,
            base_model,
            facts,
            system,
            reasoning,
            top_k,
            documents: Cell::new(0),
            streams_arguments,
        })
    }

    pub fn answer(&self) -> Result<Request> {
        self.documents.set(0);
        let body = self.config.json(&self.request, |body| {
            self.inference(body);
            self.output(body)?;
            self.prompt(body)
        })?;
        let action = if self.request.stream { "converse-stream" } else { "converse" };
        Ok(self.post(self.request.required_model()?, action, body))
    }

    pub fn count(mut self) -> Result<Request> {
        self.streams_arguments = false;
        self.top_k = None;
        let provider_type = &self.config.provider_type;
        let fields = self.request.vendor_field(provider_type, MODEL_FIELDS).map(json::Raw);
        let fields = json::object(|it| _ = it.field(MODEL_FIELDS, fields));
        self.request.retain_vendor_fields(provider_type, |_| false);
        let body = self
            .config
            .json(&self.request, |body| self.prompt(body.object("input").object("converse").merge(&fields)))?;
        // The endpoint knows no profiles.
        let own = foundation_id(self.request.required_model()?);
        let base = self.base_model.as_deref().filter(|_| !own.contains('.'));
        Ok(self.post(base.map_or(own, foundation_id), "count-tokens", body))
    }

    fn post(&self, model: &str, action: &str, body: Payload) -> Request {
        self.config.post(&format!("/model/{}/{action}", escape(model)), body)
    }

    /// All that the model reads.
    fn prompt(&self, body: &mut Object) -> Result<()> {
        let own_effort = reasoning::effort_field(&self.facts).zip(self.reasoning.effort.as_ref());
        if self.reasoning.thinking.is_some() || own_effort.is_some() || self.streams_arguments || self.top_k.is_some() {
            let mut fields = body.object(MODEL_FIELDS);
            fields.field("top_k", self.top_k);
            if let Some((path, effort)) = own_effort {
                reasoning::write_effort(&mut fields, &path, effort);
            }
            if let Some(thinking) = self.reasoning.thinking.filter(|_| fields.given("thinking").is_none()) {
                thinking.write(&mut fields.object("thinking"));
            }
            if self.streams_arguments && fields.given("anthropic_beta").is_none() {
                fields.array("anthropic_beta").item(FINE_GRAINED_STREAMING);
            }
        }
        self.tools(body);
        self.conversation(body)
    }

    fn inference(&self, body: &mut Object) {
        let TextRequest { temperature, top_p, stop, .. } = &self.request;
        let limit = self.request.max_output_tokens.or(self.reasoning.min_output_tokens());
        if limit.is_some() || temperature.is_some() || top_p.is_some() || !stop.is_empty() {
            let mut settings = body.object("inferenceConfig");
            settings.field("maxTokens", limit).field("temperature", temperature).field("topP", top_p);
            settings.field("stopSequences", stop);
        }
    }

    fn output(&self, body: &mut Object) -> Result<()> {
        let effort = self.reasoning.effort.as_ref().filter(|_| reasoning::effort_field(&self.facts).is_none());
        if effort.is_none() && self.request.response_format.is_none() {
            return Ok(());
        }
        let mut output = body.object("outputConfig");
        output.field("effort", effort);
        match &self.request.response_format {
            None => {}
            Some(ResponseFormat::JsonSchema(schema)) => {
                let mut format = output.object("textFormat");
                let mut structure = format.field("type", "json_schema").object("structure");
                let mut definition = structure.object("jsonSchema");
                definition.field("name", &schema.name).field("description", &schema.description);
                definition.field("schema", &schema.schema);
            }
            Some(ResponseFormat::Custom(format)) => _ = output.field("textFormat", json::Raw(&format.data)),
            Some(ResponseFormat::JsonObject) => return Err(Error::unsupported("Bedrock gives JSON only by a schema")),
        }
        Ok(())
    }
}

/// The model's own id, from an ARN that ends in it or from a profile that puts a geography before it.
fn foundation_id(id: &str) -> &str {
    const GEOGRAPHIES: [&str; 9] = ["apac", "au", "ca", "eu", "global", "in", "jp", "us", "us-gov"];
    let id = id.rsplit('/').next().unwrap_or(id);
    id.split_once('.').filter(|(first, _)| GEOGRAPHIES.contains(first)).map_or(id, |(_, rest)| rest)
}
