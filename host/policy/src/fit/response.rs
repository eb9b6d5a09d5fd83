//! The schema of the answer.

use serde_json::json;
use tolmach_core::{Message, ModelFacts, Profile, Request, ResponseFormat, Result, Role, Schema, capability};

use super::{
    Fitted,
    answer::AnswerCheck,
    lacks,
    schema::{self, Obstacle, Subset},
};

/// How much of a schema the vendor holds the model to.
enum Enforced {
    All,
    Part,
    /// It can't be given the schema.
    Nothing,
}

pub fn fit(
    request: &mut Request,
    subset: Option<Subset>,
    profile: &Profile,
    facts: &ModelFacts,
    fitted: &mut Fitted,
) -> Result<()> {
    let lacks_json_mode = lacks(facts, capability::JSON_OBJECT);
    let needs_words = match request.response_format {
        Some(ResponseFormat::JsonObject) if lacks_json_mode => {
            let schema = json!({"type": "object"}).into();
            let any_object = Schema { name: "response".into(), description: None, schema, strict: None };
            request.response_format = Some(ResponseFormat::JsonSchema(any_object));
            true
        }
        _ => lacks(facts, capability::JSON_SCHEMA),
    };
    let Some(ResponseFormat::JsonSchema(format)) = &mut request.response_format else { return Ok(()) };
    let original = format.schema.clone();
    let enforced = match subset {
        _ if needs_words => Enforced::Nothing,
        Some(subset) => {
            rewrite(format, &subset, fitted).map_err(|obstacle| obstacle.to_error("the response schema"))?
        }
        None => Enforced::All,
    };
    if matches!(enforced, Enforced::All) {
        return Ok(());
    }
    let check = AnswerCheck::new(&original, request.prefill.as_deref())?;
    if matches!(enforced, Enforced::Nothing) {
        let instruction = instruction(format);
        let has_json_mode = !lacks_json_mode && profile.may(capability::JSON_OBJECT, request.model.as_deref());
        request.response_format = (has_json_mode && check.wants_object()).then_some(ResponseFormat::JsonObject);
        instruct(request, instruction);
        fitted.changed("the provider can't enforce this response schema: it was sent in words, and is checked".into());
    }
    fitted.owed.schema = Some(check);
    Ok(())
}

fn rewrite(format: &mut Schema, subset: &Subset, fitted: &mut Fitted) -> Result<Enforced, Obstacle> {
    let strict = subset.strict_response.filter(|_| format.strict == Some(true));
    let mut refused = None;
    for rules in strict.iter().chain(&subset.response) {
        let rewritten = match schema::fit(format.schema.as_str(), rules) {
            Err(Obstacle::Inexpressible(what)) => {
                refused = Some(what);
                continue;
            }
            outcome => outcome?,
        };
        let mut enforced = Enforced::All;
        if let Some(what) = refused {
            format.strict = None;
            enforced = Enforced::Part;
            fitted.changed(format!("the response schema is checked, not enforced: the provider can't enforce {what}"));
        }
        if let Some(rewritten) = rewritten {
            format.schema = rewritten.schema;
            if !rewritten.cut.is_empty() {
                enforced = Enforced::Part;
                let keywords = Vec::from_iter(rewritten.cut).join("`, `");
                fitted.changed(format!("the response schema's `{keywords}` will be checked, not enforced"));
            }
        }
        return Ok(enforced);
    }
    Ok(Enforced::Nothing)
}

fn instruction(format: &Schema) -> String {
    let purpose = format.description.as_ref().map(|text| format!("\n{text}")).unwrap_or_default();
    let schema = format.schema.as_str();
    format!("Write your final answer as JSON alone, with no code fence, to fit this JSON Schema:\n{schema}{purpose}")
}

/// Adds to the leading system messages, so that each turn's request starts as the one before did.
fn instruct(request: &mut Request, instruction: String) {
    if let Some(prompt) = &mut request.raw_prompt {
        prompt.insert_str(0, &format!("{instruction}\n\n"));
        return;
    }
    let leading = request.messages.iter().take_while(|message| message.role == Role::System).count();
    request.messages.insert(leading, Message::system(instruction));
}
