//! `schemas.json` holds what zod 3 and 4, Pydantic and the MCP SDK for TypeScript wrote for made-up types.

use std::collections::BTreeMap;

use proptest::prelude::*;
use serde_json::{Value, json};
use tolmach_core::{Endpoint, ErrorCode, Function, JobKind, Json, Profile, Request, Result, ToolKind, WireRequest};
use tolmach_policy::Terms;

use crate::answers;

const SUBSETS: [&str; 6] = ["full", "anthropic", "openai", "gemini", "llamacpp", "ollama"];

pub fn terms(subset: &str) -> Terms {
    let capabilities = Some(vec![format!("schemas/{subset}"), "json-object".into()]);
    Terms {
        profile: Profile { capabilities, ..Profile::named("acme") }.into(),
        defaults: Default::default(),
        limits: Default::default(),
        account: None,
        origin: None,
    }
}

fn tool(subset: &str, schema: &str, strict: bool) -> Result<Function> {
    let parameters = schema.parse().unwrap();
    let function = Function { name: "tides".into(), description: None, parameters, strict: strict.then_some(true) };
    let mut request = Request { tools: vec![ToolKind::Function(function).into()], ..Request::prompt("Hi") };
    terms(subset).fit(&mut request, &[])?;
    let ToolKind::Function(function) = request.tools.remove(0).kind else { panic!() };
    Ok(function)
}

fn fitted(subset: &str, schema: Value) -> Value {
    tool(subset, &schema.to_string(), false).unwrap().parameters.parse().unwrap()
}

pub fn relayed(subset: &str, name: &'static str, field: &str, value: &str) -> Result<(String, usize)> {
    let mut request = WireRequest { fields: vec![(field.into(), value.into())], ..WireRequest::default() };
    let endpoint = Endpoint { name, job: JobKind::Text, may_need: &[] };
    let warnings = terms(subset).fit_relayed(&endpoint, None, &mut request, &[])?.warnings;
    Ok((request.fields.remove(0).1, warnings.len()))
}

/// The values of a key, at any depth.
fn all<'a>(value: &'a Value, key: &str) -> Vec<&'a Value> {
    let children =
        value.as_object().into_iter().flat_map(|it| it.values()).chain(value.as_array().into_iter().flatten());
    value.get(key).into_iter().chain(children.flat_map(|child| all(child, key))).collect()
}

fn property_names(schema: &Value) -> Vec<&String> {
    all(schema, "properties").into_iter().filter_map(Value::as_object).flat_map(|it| it.keys()).collect()
}

#[test]
fn generated_schemas_reach_each_vendor_with_every_parameter() {
    let samples: BTreeMap<String, Json> = serde_json::from_str(include_str!("schemas.json")).unwrap();
    for (name, sample) in &samples {
        for (subset, strict) in SUBSETS.into_iter().flat_map(|subset| [(subset, false), (subset, true)]) {
            let function = tool(subset, sample.as_str(), strict).unwrap();
            let schema: Value = function.parameters.parse().unwrap();
            let case = format!("{name} at {subset}: {schema}");
            let has = |key| !all(&schema, key).is_empty();
            let kept = property_names(&schema);
            assert!(property_names(&sample.parse().unwrap()).iter().all(|name| kept.contains(name)), "{case}");
            assert_eq!(schema["type"], "object", "{case}");
            assert!(["anyOf", "oneOf", "allOf", "$ref"].iter().all(|key| schema.get(key).is_none()), "{case}");
            assert!(all(&schema, "items").iter().all(|items| !items.is_array()), "{case}");
            assert!(
                all(&schema, "$ref").iter().all(|to| schema.pointer(&to.as_str().unwrap()[1..]).is_some()),
                "{case}"
            );
            let patterns = format!("{:?}", all(&schema, "pattern"));
            match subset {
                "ollama" => assert!(!["$ref", "oneOf", "allOf", "const"].into_iter().any(has), "{case}"),
                "openai" | "llamacpp" => assert!(!patterns.contains("p{") && !patterns.contains("(?!"), "{case}"),
                "anthropic" if function.strict.is_some() => assert!(!has("maximum") && !has("oneOf"), "{case}"),
                _ => {}
            }
            let again = tool(subset, function.parameters.as_str(), function.strict.is_some()).unwrap();
            assert_eq!(again.parameters, function.parameters, "{case}");
        }
    }
}

#[test]
fn a_schema_that_fits_is_sent_as_it_was_written() {
    let schema = r#"{ "properties": {"z": {"type": "number"}, "pattern": {"type": "string"}}, "type": "object" }"#;
    for subset in SUBSETS {
        assert_eq!(tool(subset, schema, false).unwrap().parameters.as_str(), schema);
    }
}

#[test]
fn what_is_cut_is_described_and_order_and_numbers_stay() {
    let schema = r#"{"type":"object","properties":{"z":{"description":"Deep.","type":"number","minimum":1.50},"a":{"enum":[1e2]}}}"#;
    let expected = r#"{"type":"object","properties":{"z":{"description":"Deep.\n\n{\"minimum\":1.50}","type":"number"},"a":{"enum":[1e2]}},"additionalProperties":false}"#;
    assert_eq!(tool("anthropic", schema, true).unwrap().parameters.as_str(), expected);
}

#[test]
fn a_union_at_the_root_becomes_one_object() {
    let sail = json!({"properties": {"kind": {"const": "sail"}, "to": {"type": "string"}}, "required": ["kind", "to"]});
    let moor = json!({"properties": {"kind": {"const": "moor"}}, "required": ["kind"]});
    let schema = fitted("anthropic", json!({"oneOf": [sail, moor]}));
    let kind = json!({"anyOf": [{"const": "sail"}, {"const": "moor"}]});
    assert_eq!(schema["properties"], json!({"kind": kind, "to": {"type": "string"}}));
    assert_eq!(schema["required"], json!(["kind"]));
    assert!(schema["description"].as_str().unwrap().contains(r#""required":["kind","to"]"#));
}

#[test]
fn a_definition_that_is_both_a_base_and_a_property_is_no_recursion() {
    let place = json!({"properties": {"port": {"type": "string"}}});
    let reference = json!({"$ref": "#/$defs/Place"});
    let schema = json!({"allOf": [reference], "properties": {"next": reference}, "$defs": {"Place": place}});
    assert_eq!(fitted("ollama", schema)["properties"]["next"], place);
}

#[test]
fn a_cut_inside_a_negation_does_not_forbid_everything() {
    let schema = fitted("openai", json!({"type": "object", "properties": {"port": {"not": {"pattern": "\\p{L}"}}}}));
    assert!(jsonschema::is_valid(&schema, &json!({"port": "1"})), "{schema}");
}

#[test]
fn strict_is_given_up_where_it_would_change_what_is_allowed() {
    let optional = r#"{"type":"object","properties":{"port":{"type":"string"}}}"#;
    let map = r#"{"type":"object","additionalProperties":{"type":"string"}}"#;
    assert_eq!(tool("anthropic", optional, true).unwrap().strict, Some(true));
    assert_eq!(tool("openai", optional, true).unwrap().strict, None);
    assert_eq!(tool("anthropic", map, true).unwrap().strict, None);
}

#[test]
fn bombs_and_depth_are_refused() {
    let to = |level: usize| json!({"$ref": format!("#/$defs/{level}")});
    let mut levels = BTreeMap::from([("40".to_owned(), json!({}))]);
    levels.extend((0..40).map(|it| (it.to_string(), json!({"properties": {"a": to(it + 1), "b": to(it + 1)}}))));
    let bomb = json!({"type": "object", "properties": {"a": to(0)}, "$defs": levels}).to_string();
    assert_eq!(tool("ollama", &bomb, false).unwrap_err().code, ErrorCode::Unsupported);
    assert_eq!(tool("anthropic", &bomb, false).unwrap().parameters.as_str(), bomb);

    let deep = [r#"{"items":"#.repeat(10_000), "{}".into(), "}".repeat(10_000)].concat();
    assert_eq!(tool("openai", &deep, false).unwrap_err().code, ErrorCode::InvalidRequest);
}

#[test]
fn a_relayed_request_changes_only_where_it_would_be_refused() {
    let tools = |schema: &str| {
        let fine = r#"{"function": {"name": "a\"", "parameters": {}, "examples": [{"parameters": {"anyOf": []}}]}}"#;
        format!(r#"[ {fine}, {{"function": {{"parameters":{schema}, "name": "b"}}}} ]"#)
    };
    let chat = |subset, field, value: &str| relayed(subset, "openai/chat-completions", field, value);
    let refused = tools(r#"{"type":"object","properties":{"port":{"pattern":"\\p{L}"}}}"#);
    let mended = tools(r#"{"type":"object","properties":{"port":{"description":"{\"pattern\":\"\\\\p{L}\"}"}}}"#);
    assert_eq!(chat("openai", "tools", &refused).unwrap(), (mended, 2));
    assert_eq!(chat("full", "tools", &refused).unwrap(), (refused, 0));

    let format = r#"{"type":"json_schema","json_schema":{"schema":{"type":"object"}}}"#;
    assert_eq!(chat("openai", "response_format", format).unwrap(), (format.into(), 0));
    assert_eq!(chat("json-mode", "response_format", format).unwrap_err().code, ErrorCode::Unsupported);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, ..crate::seeded() })]

    #[test]
    fn a_tool_still_takes_the_arguments_that_it_took(schema in answers::schema(), value in answers::value()) {
        let schema = json!({"type": "object", "properties": {"x": schema}, "$defs": answers::definitions()});
        let arguments = json!({"x": value});
        for subset in SUBSETS {
            let sent = tool(subset, &format!("{schema:#}"), false).unwrap().parameters.parse().unwrap();
            prop_assert!(jsonschema::is_valid(&sent, &arguments) || !jsonschema::is_valid(&schema, &arguments), "{sent}");
        }
    }

    #[test]
    fn any_text_can_be_relayed_as_tools(text in r#"(\{|\}|\[|\]|"|:|,|\\|é|1|"parameters":|"anyOf":){0,24}"#) {
        _ = relayed("openai", "openai/responses", "tools", &text);
    }
}
