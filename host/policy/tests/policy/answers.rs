use proptest::{collection, prelude::*, sample::select};
use serde_json::{Value, json};
use tolmach_core::{ErrorCode, Event, FinishReason, Job, Request, ResponseFormat, Result, Schema};
use tolmach_policy::{BatchOutcome, EventChecker, Issuer};

use crate::schemas::terms;

/// The request as the adapter gets it, and how its answer ends.
fn exchange(subset: &str, schema: &Value, answer: &str, reason: FinishReason) -> (Request, Result<()>) {
    let terms = terms(subset);
    let schema = Schema { name: "sea".into(), description: None, schema: schema.clone().into(), strict: Some(true) };
    let mut request = Request { response_format: Some(ResponseFormat::JsonSchema(schema)), ..Request::prompt("Hi") };
    let mut checker = EventChecker::new(&Job::Text(request.clone()));
    checker.fit(&mut request, &terms, &[]).unwrap();
    let mut events = Vec::from_iter(answer.chars().map(|letter| Event::Text { index: 0, text: letter.into() }));
    events.push(Event::done(reason));
    match checker.check(events.into_iter().map(Ok), &Issuer::new(&terms, None, None)).unwrap() {
        BatchOutcome::Failed(error) => (request, Err(error)),
        _ => (request, Ok(())),
    }
}

fn sea() -> Value {
    let force = json!({"type": "integer", "maximum": 12});
    json!({"type": "object", "properties": {"force": force}, "required": ["force"]})
}

#[test]
fn an_answer_is_held_to_what_was_cut() {
    let end = |subset, answer, reason| exchange(subset, &sea(), answer, reason).1;
    let error = end("anthropic", r#"{"force":13}"#, FinishReason::Stop).unwrap_err();
    assert_eq!(error.code, ErrorCode::BadResponse);
    assert_eq!(error.message, "the answer doesn't fit the response schema at `/force`: it breaks `maximum: 12`");
    end("anthropic", r#"{"force":12}"#, FinishReason::Stop).unwrap();
    end("anthropic", r#"{"for"#, FinishReason::Length).unwrap();
    // Nothing was cut, so nothing is checked.
    end("openai", r#"{"force":13}"#, FinishReason::Stop).unwrap();
}

#[test]
fn a_vendor_without_schemas_gets_words_and_json_mode() {
    for subset in ["json-mode", "ollama-cloud"] {
        let (request, end) = exchange(subset, &sea(), "{}", FinishReason::Stop);
        assert_eq!(request.response_format, Some(ResponseFormat::JsonObject));
        assert!(request.messages[0].text().ends_with(&sea().to_string()));
        assert!(end.unwrap_err().message.ends_with(r#"at its root: it breaks `required: ["force"]`"#));
    }
    let (request, end) = exchange("json-mode", &json!({"type": "array"}), "Sure!", FinishReason::Stop);
    assert_eq!(request.response_format, None);
    assert!(end.unwrap_err().message.starts_with("the answer is not JSON"));
}

#[test]
fn a_check_that_would_never_end_is_an_error() {
    let schema = json!({"anyOf": [{"$ref": "#"}, {"$ref": "#"}]});
    let error = exchange("json-mode", &schema, "1", FinishReason::Stop).1.unwrap_err();
    assert!(error.message.ends_with("too many steps"), "{error}");
}

pub fn value() -> impl Strategy<Value = Value> {
    let scalars = json!([null, true, 0, 1, 2, 2.0, 2.5, -3, "", "a", "Éa", "abc"]);
    select(scalars.as_array().unwrap().clone()).prop_recursive(2, 8, 3, |inner| {
        prop_oneof![
            collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            collection::btree_map("[abc]", inner, 0..3).prop_map(|members| json!(members)),
        ]
    })
}

pub fn definitions() -> Value {
    json!({"list": {"type": ["array", "integer"], "items": {"$ref": "#/$defs/list"}}})
}

pub fn schema() -> impl Strategy<Value = Value> {
    let leaves = json!([
        {}, {"type": "integer"}, {"type": ["string", "null"]}, {"type": "array"}, {"type": "object"}, {"const": 2},
        {"enum": ["a", 1, []]}, {"minimum": 1, "exclusiveMaximum": 2.5}, {"exclusiveMinimum": 0, "maximum": 2},
        {"multipleOf": 2}, {"multipleOf": 0.5}, {"minLength": 1, "maxLength": 2}, {"pattern": "^\\p{Lu}"},
        {"pattern": "^(?!ab)"}, {"minItems": 1, "maxItems": 2}, {"uniqueItems": true}, {"required": ["a"]},
        {"minProperties": 1, "maxProperties": 1}, {"dependentRequired": {"a": ["b"]}}, {"$ref": "#/$defs/list"},
    ]);
    select(leaves.as_array().unwrap().clone()).prop_recursive(3, 12, 2, |inner| {
        (0..12_usize, inner.clone(), inner).prop_map(|(form, one, other)| {
            let mut forms = json!([
                {"anyOf": [one, other]}, {"oneOf": [one, other]}, {"allOf": [one, other]}, {"not": one},
                {"if": one, "then": other, "else": false}, {"items": one}, {"prefixItems": [one], "items": other},
                {"contains": one, "maxContains": 1}, {"properties": {"a": one}, "additionalProperties": other},
                {"patternProperties": {"^[ab]": one}, "additionalProperties": false}, {"propertyNames": one},
                {"dependentSchemas": {"a": one}},
            ]);
            forms[form].take()
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, ..crate::seeded() })]

    #[test]
    fn the_check_agrees_with_the_jsonschema_crate(mut schema in schema(), value in value()) {
        schema["$defs"] = definitions();
        let end = exchange("json-mode", &schema, &value.to_string(), FinishReason::Stop).1;
        prop_assert_eq!(end.is_ok(), jsonschema::is_valid(&schema, &value));
    }
}
