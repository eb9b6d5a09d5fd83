//! What a request asks for beside its own model, for a server that holds its clients to limits.
//!
//! Vendors add fields all the time, and read their names loosely. So all settings are searched, at any depth and in any
//! spelling, and only what is known to be the caller's own data is passed over.

use std::{borrow::Cow, fmt};

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use tolmach_core::Result;

use super::{
    json::Object,
    skim::{Skimmed, is_file},
};
use crate::{
    Api, Dialect, extra,
    openai::FormField,
    read::{Text, brief, invalid},
};

/// What a request asks for beside its own model.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Demands {
    /// The models that a vendor's own fields name, such as its fallbacks or a tool's model.
    pub other_models: Vec<OtherModel>,
    /// The most tokens in each answer, if it sets a limit.
    pub max_output_tokens: Option<u64>,
    /// How many answers it wants, if it says.
    pub answers: Option<u64>,
    /// Whether the vendor is to go on working after the response has ended.
    pub is_background: bool,
    /// The ids of earlier answers, and of their items, that it refers to.
    pub stored_ids: Vec<String>,
    /// Whether the vendor is to keep the conversation under the answer's id, as Anthropic's threads do.
    pub is_thread: bool,
}

/// A model that a vendor's own field names.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OtherModel {
    /// The field at the top of the body that holds it, cut short.
    pub field: String,
    /// The vendor's name for it.
    pub name: String,
}

/// What a value is, by the names that lead to it.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// A request within the request, whose `model` the host sets.
    Request,
    Settings,
    /// Messages, which may bring tools of their own.
    Conversation,
    Data,
    Model,
    OutputLimit,
    Answers,
    Background,
    StoredId,
}

impl Role {
    /// The role of a field of an object that has this role.
    fn of_field(self, name: &str, api: Api) -> Self {
        if self == Self::Request && name == "model" {
            return Self::Data;
        }
        let name = folded(name);
        if self == Self::Conversation {
            return match &*name {
                "tool" | "tools" | "definition" => Self::Settings,
                "id" if matches!(api, Api::Responses | Api::ResponsesCompact | Api::ResponsesInputTokens) => {
                    Self::StoredId
                }
                "content" => Self::Conversation,
                _ => Self::Data,
            };
        }
        match &*name {
            "id" | "name" if self == Self::Model => Self::Model,
            "requests" | "generatecontentrequest" if api.dialect() == Dialect::Gemini => Self::Request,
            "messages" | "input" | "system" | "instructions" => Self::Conversation,
            "contents" | "documents" | "prediction" | "variables" | "labels" | "headers" | "filters" => Self::Data,
            "properties" | "patternproperties" | "defs" | "definitions" | "default" | "const" | "enum" => Self::Data,
            "maxtokens" | "maxcompletiontokens" | "maxoutputtokens" | "maxnewtokens" | "numpredict" | "npredict" => {
                Self::OutputLimit
            }
            "n" | "bestof" | "candidatecount" => Self::Answers,
            "background" => Self::Background,
            "previousresponseid" | "comparisonresponseid" | "previousmessageid" => Self::StoredId,
            name if ends_with_any(name, &["schema", "metadata", "example", "examples"]) => Self::Data,
            name if ends_with_any(name, &["model", "models", "modelid", "modelname", "fallbacks"]) => Self::Model,
            "preset" | "deployment" | "deploymentid" => Self::Model,
            _ => Self::Settings,
        }
    }
}

/// A name's letters in one case, so that `max_tokens`, `maxTokens` and a form's `models[0]` are all known.
fn folded(name: &str) -> Cow<'_, str> {
    if name.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return name.into();
    }
    let mut letters = name.to_uppercase().to_lowercase();
    letters.retain(|letter| letter.is_ascii_alphabetic());
    letters.into()
}

fn ends_with_any(name: &str, ends: &[&str]) -> bool {
    ends.iter().any(|end| name.ends_with(end))
}

pub fn of(request: &Skimmed) -> Result<Demands> {
    let api = request.received.api;
    let is_form = !request.received.form.is_empty();
    let mut demands = Demands::default();
    for (field, json) in request.fields() {
        // A form has an object as a string of JSON.
        let unquoted = is_form.then(|| serde_json::from_str::<String>(json).ok()).flatten();
        let json = unquoted.as_deref().filter(|text| serde_json::from_str::<Object>(text).is_ok()).unwrap_or(json);
        Search { demands: &mut demands, api, field, role: Role::Request.of_field(field, api) }.run(json)?;
    }
    for (key, json) in &request.extra {
        let role = key.split_once('/').map_or(Role::Settings, |(_, name)| Role::Settings.of_field(name, api));
        Search { demands: &mut demands, api, field: extra::FIELD, role }.run(json.as_str())?;
    }
    // Files are not searched, and a vendor may read a setting from one.
    for FormField { name, .. } in request.received.form.iter().filter(|part| is_file(part)) {
        if name.starts_with(extra::FIELD) || Role::Settings.of_field(name, api) != Role::Settings {
            return Err(invalid(format_args!("`{name}` must not be a file")));
        }
    }
    demands.max_output_tokens = demands.max_output_tokens.filter(|&most| most < u64::MAX && sets_limit(request));
    demands.is_thread = api == Api::Messages && request.field("thread").is_some();
    Ok(demands)
}

/// A limit in any place may raise the output, but only the API's own field is sure to bound it.
fn sets_limit(request: &Skimmed) -> bool {
    let is_set = |name| request.field(name).is_some_and(|json| json != "null");
    match request.received.api {
        Api::ChatCompletions => is_set("max_tokens") || is_set("max_completion_tokens"),
        Api::Completions | Api::Messages => is_set("max_tokens"),
        Api::Responses => is_set("max_output_tokens"),
        Api::GenerateContent | Api::StreamGenerateContent(_) => {
            let settings = request.field("generationConfig").or_else(|| request.field("generation_config"));
            let settings = settings.and_then(|json| serde_json::from_str::<Object>(json).ok());
            settings.is_some_and(|settings| settings.has("maxOutputTokens") || settings.has("max_output_tokens"))
        }
        _ => false,
    }
}

/// Goes through one value, and notes what it demands.
struct Search<'a> {
    demands: &'a mut Demands,
    api: Api,
    field: &'a str,
    role: Role,
}

impl Search<'_> {
    fn run(self, json: &str) -> Result<()> {
        let field = self.field;
        let searched = self.deserialize(&mut serde_json::Deserializer::from_str(json));
        searched.map_err(|error| invalid(format_args!("{field}: {error}")))
    }

    fn within(&mut self, role: Role) -> Search<'_> {
        Search { demands: self.demands, api: self.api, field: self.field, role }
    }
}

impl<'de> DeserializeSeed<'de> for Search<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        match self.role {
            Role::Data => deserializer.deserialize_ignored_any(IgnoredAny).map(drop),
            _ => deserializer.deserialize_any(self),
        }
    }
}

impl<'de> Visitor<'de> for Search<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<(), A::Error> {
        while let Some(name) = map.next_key::<Text>()? {
            let role = self.role.of_field(&name, self.api);
            map.next_value_seed(self.within(role))?;
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        let role = self.role;
        while items.next_element_seed(self.within(role))?.is_some() {}
        Ok(())
    }

    fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<(), E> {
        match self.role {
            Role::Model => {
                self.demands.other_models.push(OtherModel { field: brief(self.field).into(), name: text.into() });
            }
            Role::StoredId => self.demands.stored_ids.push(text.into()),
            Role::Background => return self.visit_bool(text.eq_ignore_ascii_case("true")),
            // Many servers take a number in quotes.
            Role::OutputLimit | Role::Answers => return self.visit_f64(text.trim().parse().unwrap_or(0.0)),
            _ => {}
        }
        Ok(())
    }

    fn visit_f64<E>(self, number: f64) -> Result<(), E> {
        let Demands { max_output_tokens, answers, .. } = self.demands;
        match self.role {
            // To some servers, 0 and -1 mean that there is no limit.
            Role::OutputLimit if number < 1.0 => *max_output_tokens = Some(u64::MAX),
            Role::OutputLimit => *max_output_tokens = Some(number as u64).max(*max_output_tokens),
            Role::Answers => *answers = Some(number as u64).max(*answers),
            _ => {}
        }
        Ok(())
    }

    fn visit_u64<E: serde::de::Error>(self, number: u64) -> Result<(), E> {
        self.visit_f64(number as f64)
    }

    fn visit_i64<E: serde::de::Error>(self, number: i64) -> Result<(), E> {
        self.visit_f64(number as f64)
    }

    fn visit_bool<E>(self, is_set: bool) -> Result<(), E> {
        self.demands.is_background |= self.role == Role::Background && is_set;
        Ok(())
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::{Received, Stamp};

    fn demands(api: Api, body: impl ToString) -> Demands {
        let received = Received::new(api, Stamp { random: 0, unix_seconds: 0 }, body.to_string().into());
        received.skim().unwrap().demands().unwrap()
    }

    fn models(api: Api, body: impl ToString) -> Vec<String> {
        demands(api, body).other_models.into_iter().map(|model| model.name).collect()
    }

    #[test]
    fn another_model_is_found_wherever_vendors_take_one() {
        for body in [
            json!({"models": ["big"]}),
            json!({"MODELſ": ["big"]}),
            json!({"fallbacks": [{"model": "big", "thinking": {"type": "adaptive"}}]}),
            json!({"preset": "big"}),
            json!({"providerOptions": {"gateway": {"models": ["big"]}}}),
            json!({"extra": {"anthropic": {"fallbacks": [{"model": "big"}]}}}),
            json!({"model_id": "big"}),
            json!({"tools": [{"type": "image_generation", "model": "big"}]}),
            json!({"tools": [{"type": "openrouter:advisor", "parameters": {"model": "big"}}]}),
            json!({"input": [{"type": "additional_tools", "tools": [{"model": "big"}]}]}),
        ] {
            assert_eq!(models(Api::Responses, &body), ["big"], "{body}");
        }
        let twice = r#"{"tools": [{"model": "small", "\u006dodel": "big"}]}"#;
        assert_eq!(models(Api::Messages, twice), ["small", "big"]);
    }

    #[test]
    fn a_form_cannot_hide_a_model_in_a_string_or_a_file() {
        let demands = |name: &str, value: &'static str, file_name: Option<&str>| {
            let mut received = Received::new(Api::Transcriptions, Stamp { random: 0, unix_seconds: 0 }, "".into());
            let file_name = file_name.map(Into::into);
            received.form.push(FormField { name: name.into(), file_name, media_type: None, bytes: value.into() });
            received.skim()?.demands()
        };
        for (name, value) in [("models[0]", "big"), ("extra", r#"{"openai": {"preset": "big"}}"#)] {
            assert_eq!(demands(name, value, None).unwrap().other_models[0].name, "big");
            assert!(demands(name, value, Some("a.txt")).is_err());
        }
    }

    #[test]
    fn the_callers_own_data_demands_nothing() {
        let data = json!({"model": "sedan", "n": 9, "max_tokens": 9, "background": true});
        let schema = json!({"type": "object", "properties": {"model": {"default": "sedan"}}, "default": data});
        let body = json!({
            "model": "small",
            "metadata": data,
            "messages": [{"role": "assistant", "content": [{"type": "tool_use", "id": "1", "input": data}]}],
            "tools": [{"input_schema": schema, "input_examples": [data]}, {"function": {"parameters": schema}}],
        });
        assert_eq!(demands(Api::Messages, body), Demands::default());
        assert!(models(Api::BatchEmbedContents, json!({"requests": [{"model": "models/small"}]})).is_empty());
    }

    #[test]
    fn only_the_apis_own_field_bounds_the_output() {
        let chat = Api::ChatCompletions;
        for (api, body, limit) in [
            (chat, json!({"max_tokens": 5}), Some(5)),
            (chat, json!({"max_tokens": 5, "extra": {"ollama": {"options": {"num_predict": "70"}}}}), Some(70)),
            (chat, json!({"max_tokens": 5, "n_predict": -1}), None),
            (chat, json!({"max_tokens": null, "max_output_tokens": 5}), None),
            (Api::GenerateContent, json!({"generation_config": {"maxOutputTokens": 5}}), Some(5)),
        ] {
            assert_eq!(demands(api, &body).max_output_tokens, limit, "{body}");
        }
        assert_eq!(demands(Api::GenerateContent, json!({"generationConfig": {"candidateCount": 3}})).answers, Some(3));
    }

    #[test]
    fn a_model_is_found_at_any_depth_of_unknown_settings() {
        let mut random = fastrand::Rng::with_seed(23);
        for _ in 0..500 {
            let name: String =
                "model".chars().map(|it| if random.bool() { it.to_ascii_uppercase() } else { it }).collect();
            let mut value = json!({name: "big"});
            for _ in 0..random.usize(..20) {
                let other = random.choice([Value::Null, json!(-1.5), json!("model"), json!({})]).unwrap();
                value = if random.bool() { json!([other, value]) } else { json!({"a": other, "b": value}) };
            }
            assert_eq!(models(Api::ChatCompletions, json!({"new": value})), ["big"]);
        }
    }
}
