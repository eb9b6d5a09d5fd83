//! A request on the vendor's own wire, of which only what would be refused is changed.

use serde::Deserialize;
use serde_json::value::RawValue;
use tolmach_core::{Endpoint, Error, ErrorCode, JobKind, Result, WireRequest, capability, lenient::splice};

use super::{
    Fitted, Lesson, lacks, media,
    schema::{self, Rules, Subset, Token, Tokens},
    tools::Loosened,
    tuning::{Fields, Object, Wire},
};
use crate::{Defaults, Terms};

/// The keys that lead from the list of tools to a function.
const NESTING: [&str; 4] = ["function", "tools", "functionDeclarations", "function_declarations"];

impl Terms {
    /// Fits a request that the provider [relays](Self::relays). It fails as `unsupported` if only translation can.
    pub fn fit_relayed(
        &self,
        endpoint: &Endpoint,
        model: Option<&str>,
        request: &mut WireRequest,
        lessons: &[Lesson],
    ) -> Result<Fitted> {
        let mut fitted = Fitted::default();
        if let Some(wire) = Wire::of_endpoint(endpoint) {
            if endpoint.job == JobKind::Text {
                self.fill_sampling(wire, &mut Fields(&mut request.fields), &mut fitted);
            }
            self.fit_tuning(wire, model, request, lessons, &mut fitted)?;
        }
        let Some(subset) = Subset::of(&self.profile, model) else { return Ok(fitted) };
        let wire = endpoint.name.split('/').next().unwrap_or_default();
        for (name, value) in &mut request.fields {
            match (wire, name.as_str()) {
                (_, "tools") => fit_tools(value, wire, &subset.tools, &mut fitted)?,
                ("openai", "response_format") if !takes_format(value, &subset) => {
                    return Err(Error::new(ErrorCode::Unsupported, "the response schema can't be relayed as it is"));
                }
                ("anthropic", "messages") => {
                    let labels = media::mislabelled_sources(value);
                    if !labels.is_empty() {
                        *value = splice(value, labels);
                        fitted.changed("a picture's `media_type` was changed to what its bytes are".into());
                    }
                }
                _ => {}
            }
        }
        Ok(fitted)
    }

    fn fit_tuning(
        &self,
        wire: Wire,
        model: Option<&str>,
        request: &mut WireRequest,
        lessons: &[Lesson],
        fitted: &mut Fitted,
    ) -> Result<()> {
        let facts = self.profile.facts(model);
        if facts.is_none() && lessons.is_empty() {
            return Ok(());
        }
        let facts = facts.unwrap_or_default();
        let body = Object::of(&request.fields);
        let mut asked = wire.read(&body).with_defaults(&self.defaults);
        asked.is_interleaved = request.headers.iter().any(|(_, value)| value.contains("interleaved-thinking"));
        let sent = asked.fitted(&facts, lessons, fitted)?;

        let lacks_format =
            |kind: &str, capability| lacks(&facts, capability) && wire.format(&body).as_deref() == Some(kind);
        let loses_stop = sent.stop != asked.stop;
        if sent.is_forced != asked.is_forced
            || (loses_stop && wire != Wire::Responses && !wire.asks_for_several(&body))
            || (asked.has_tools && lacks(&facts, capability::TOOLS))
            || lacks_format("json_schema", capability::JSON_SCHEMA)
            || lacks_format("json_object", capability::JSON_OBJECT)
        {
            return Err(Error::new(ErrorCode::Unsupported, "only translation can keep the request's meaning"));
        }
        if loses_stop {
            fitted.left_out("stop", "the model doesn't take all of its sequences");
        }
        if sent != asked {
            wire.write(&mut Fields(&mut request.fields), &asked, &sent, &facts, sent.is_verbatim);
            let has_defaults = self.defaults != Defaults::default();
            fitted.defaults = has_defaults.then(|| sent.write_defaults(&asked, &self.defaults));
        }
        Ok(())
    }
}

fn fit_tools(tools: &mut String, wire: &str, rules: &Rules, fitted: &mut Fitted) -> Result<()> {
    let schema_keys: &[&str] = match wire {
        "anthropic" => &["input_schema"],
        "gemini" => &["parametersJsonSchema", "parameters_json_schema"],
        _ => &["parameters"],
    };
    let rules = rules.relayed();
    let mut loosened = Loosened::default();
    let mut edits = Vec::new();
    let mut tokens = Tokens::new(tools);
    while let Some(token) = tokens.next() {
        let Token::Key(key) = token else { continue };
        if schema_keys.contains(&key) {
            let start = tokens.position();
            if schema::is_suspect(&mut tokens, &rules) {
                let place = start..tokens.position();
                let rewritten = schema::rewrite(tools.get(place.clone()).unwrap_or_default(), &rules);
                if let Some(rewritten) = rewritten.map_err(|obstacle| obstacle.to_error("a tool's schema"))? {
                    loosened.add(rewritten.cut);
                    edits.push((place, rewritten.schema.into()));
                }
            }
        } else if !NESTING.contains(&key) {
            tokens.skip_value();
        }
    }
    let count = edits.len();
    if count > 0 {
        *tools = splice(tools, edits);
        fitted.changed(format!("the schemas of {count} tool(s) were rewritten in a form that the provider takes"));
        loosened.report(fitted);
    }
    Ok(())
}

/// Only a translated answer can be checked, so a schema that needs any change goes that way.
fn takes_format(format: &str, subset: &Subset) -> bool {
    #[derive(Deserialize)]
    struct Format<'a> {
        #[serde(borrow)]
        json_schema: Named<'a>,
    }
    #[derive(Deserialize)]
    struct Named<'a> {
        #[serde(borrow)]
        schema: &'a RawValue,
    }
    let Ok(Format { json_schema }) = serde_json::from_str(format) else { return true };
    subset.response.is_some_and(|rules| {
        let rules = rules.relayed();
        matches!(schema::fit(json_schema.schema.get(), &rules), Ok(None))
    })
}
