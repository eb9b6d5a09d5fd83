use fastrand::Rng;
use tolmach_core::{Media, Message, ResponseFormat, TokenCount, ToolChoice, ToolKind, ToolOutput, ToolResult};

use super::*;
use crate::limits::damage;

fn declaring(names: &[&str]) -> Value {
    json!({"functionDeclarations": names.iter().map(|name| json!({"name": name})).collect::<Vec<_>>()})
}

fn functions(call: &Call) -> Vec<(&str, &str)> {
    let functions = request(call).tools.iter().map(|tool| match &tool.kind {
        ToolKind::Function(function) => (function.name.as_str(), function.parameters.as_str()),
        other => panic!("{other:?}"),
    });
    functions.collect()
}

fn results(call: &Call) -> Vec<&ToolResult> {
    request(call).messages.iter().flat_map(Message::tool_results).collect()
}

#[test]
fn either_spelling_is_read_and_one_value_stands_for_a_list() {
    let camel = json!({
        "systemInstruction": {"role": "user", "parts": [{"text": "Be brief."}]},
        "contents": [{"role": "user", "parts": [{"inlineData": {"mimeType": "image/png", "data": "+/8="}}]}],
        "generationConfig": {"maxOutputTokens": 9, "topP": 0.5, "temperature": 1, "seed": 3, "stopSequences": ["x"]},
    });
    let snake = json!({
        "system_instruction": {"parts": {"text": "Be brief."}},
        "contents": {"parts": {"inline_data": {"mime_type": "image/png", "data": "-_8"}}},
        "generation_config": {"max_output_tokens": 9, "top_p": 0.5, "temperature": 1, "seed": 3, "stop_sequences": "x"},
    });
    let expected = Request {
        max_output_tokens: Some(9),
        top_p: Some(0.5),
        temperature: Some(1.0),
        seed: Some(3),
        stop: vec!["x".into()],
        stream: false,
        ..Request::new([Message::system("Be brief."), Message::user(Media::bytes("image/png", vec![0xfb, 0xff]))])
    };
    for body in [camel, snake] {
        let call = read(generate, body);
        assert_eq!(request(&call), &expected.clone().model("p/m"));
        assert_eq!(warnings(&call), [""; 0]);
    }
}

#[test]
fn what_the_provider_does_not_get_is_named() {
    let call = read(
        generate,
        json!({
            "contents": [{"parts": [{"text": "Hi", "partMetadata": {}}], "mood": 1}],
            "tools": [{"googleSearch": {}, "functionDeclarations": [{"name": "f", "behavior": "BLOCKING"}]}],
            "toolConfig": {"retrievalConfig": {}},
            "generationConfig": {"mediaResolution": "LOW"},
            "safetySettings": [],
        }),
    );
    let named: Vec<_> = warnings(&call).iter().map(|warning| warning.split('`').nth(1).unwrap()).collect();
    let expected = [
        "contents[].mood",
        "contents[].parts[].partMetadata",
        "tools[].functionDeclarations[].behavior",
        "tools[].googleSearch",
        "toolConfig.retrievalConfig",
        "generationConfig.mediaResolution",
        "safetySettings",
    ];
    assert_eq!(named, expected);
    assert_eq!(functions(&call).len(), 1);
}

#[test]
fn a_provider_of_this_wire_gets_its_own_tools_and_fields() {
    let body = hi(json!({"tools": [{"googleSearch": {}}], "cachedContent": "cachedContents/1"}));
    let call = read_for("gemini", generate, body).unwrap();
    let ToolKind::Custom(tool) = &request(&call).tools[0].kind else { panic!("not the vendor's tool") };
    assert_eq!((tool.kind.as_str(), tool.data.as_str()), ("gemini/tool", r#"{"googleSearch":{}}"#));
    assert_eq!(request(&call).extra["acme"].as_str(), r#"{"cachedContent":"cachedContents/1"}"#);
}

#[test]
fn what_only_google_can_do_is_unsupported_and_a_mistake_is_invalid() {
    let file = |uri| json!({"contents": [{"parts": [{"fileData": {"mimeType": "image/png", "fileUri": uri}}]}]});
    let config = |config| hi(json!({"generationConfig": config}));
    for body in [
        hi(json!({"cachedContent": "cachedContents/1"})),
        hi(json!({"continuation_token": "abc"})),
        file("https://generativelanguage.googleapis.com/v1beta/files/1"),
        file("gs://bucket/a.png"),
        config(json!({"candidateCount": 2})),
        config(json!({"responseModalities": ["AUDIO"]})),
        config(json!({"responseMimeType": "text/x.enum"})),
    ] {
        assert_eq!(code_of(generate, body.clone()), ErrorCode::Unsupported, "{body}");
    }
    for body in [
        json!({}),
        json!({"contents": [{"parts": []}]}),
        json!({"contents": [{"role": "narrator", "parts": [{"text": "Hi"}]}]}),
        json!({"contents": [{"parts": [{"functionResponse": {"name": "f", "response": {}}}]}]}),
        config(json!({"thinkingConfig": {"thinkingBudget": -2}})),
        config(json!({"responseSchema": {}, "responseJsonSchema": {}})),
        hi(json!({"toolConfig": {"functionCallingConfig": {"mode": "ANY"}}})),
        hi(json!({"toolConfig": {"functionCallingConfig": {"allowedFunctionNames": ["f"]}}})),
    ] {
        assert_eq!(code_of(generate, body.clone()), ErrorCode::InvalidRequest, "{body}");
    }
    let public = read(generate, file("https://example.com/a.png"));
    assert_eq!(request(&public).messages, [Message::user(Media::url("image/png", "https://example.com/a.png"))]);
}

#[test]
fn googles_schemas_become_json_schema() {
    for (given, expected) in [
        (r#"{"type":"STRING","nullable":true,"enum":["A"]}"#, r#"{"enum":["A",null],"type":["string","null"]}"#),
        (r#"{"type":"INTEGER","format":"enum","enum":["7"]}"#, r#"{"enum":[7],"type":"integer"}"#),
        (r#"{"min_items":"1","items":{"type":"NUMBER"}}"#, r#"{"minItems":1,"items":{"type":"number"}}"#),
        (r#"{"any_of":[{"type":"BOOLEAN"}],"nullable":true}"#, r#"{"anyOf":[{"type":"boolean"},{"type":"null"}]}"#),
        (r#"{"example":{"type":"A"},"nullable":false}"#, r#"{"examples":[{"type":"A"}]}"#),
        (r#"{"additional_properties":{"type":"STRING"}}"#, r#"{"additionalProperties":{"type":"string"}}"#),
        (r#"{"properties":{"type":{},"max_items":{}}}"#, r#"{"properties":{"type":{},"max_items":{}}}"#),
        (
            r#"{"properties":{"c":{},"a":{},"b":{}},"propertyOrdering":["b","a"]}"#,
            r#"{"properties":{"b":{},"a":{},"c":{}}}"#,
        ),
        (
            r##"{"ref":"#/defs/A","defs":{"A":{"type":"OBJECT"}}}"##,
            r##"{"$ref":"#/$defs/A","$defs":{"A":{"type":"object"}}}"##,
        ),
    ] {
        let tools = format!(r#"{{"functionDeclarations":{{"name":"f","parameters":{given}}}}}"#);
        let call = read(generate, format!(r#"{{"contents":{{"parts":{{"text":"Hi"}}}},"tools":{tools}}}"#));
        assert_eq!(functions(&call), [("f", expected)]);
    }
}

#[test]
fn googles_names_for_types_are_read_in_json_schema_too() {
    let given = r#"{"type":"OBJECT","properties":{"type":{"type":"STRING","enum":["STRING"]}}}"#;
    let expected = r#"{"type":"object","properties":{"type":{"type":"string","enum":["STRING"]}}}"#;
    let tools = format!(r#"{{"functionDeclarations":{{"name":"f","parametersJsonSchema":{given}}}}}"#);
    let call = read(generate, format!(r#"{{"contents":{{"parts":{{"text":"Hi"}}}},"tools":{tools}}}"#));
    assert_eq!(functions(&call), [("f", expected)]);
}

#[test]
fn a_response_format_is_taken_from_any_of_its_fields() {
    let format = |config| request(&read(generate, hi(json!({"generationConfig": config})))).response_format.clone();
    assert_eq!(format(json!({"responseMimeType": "text/plain"})), None);
    assert_eq!(format(json!({"responseMimeType": "application/json"})), Some(ResponseFormat::JsonObject));
    for config in [
        json!({"responseMimeType": "application/json", "responseSchema": {"type": "OBJECT"}}),
        json!({"responseMimeType": "application/json", "responseJsonSchema": {"type": "object"}}),
        json!({"responseFormat": [{"text": {"mimeType": "APPLICATION_JSON", "schema": {"type": "object"}}}]}),
    ] {
        let Some(ResponseFormat::JsonSchema(format)) = format(config) else { panic!("no schema") };
        assert_eq!(format.schema.as_str(), r#"{"type":"object"}"#);
    }
}

#[test]
fn a_calling_mode_becomes_a_choice_among_the_allowed_tools() {
    for (config, choice, offered) in [
        (json!({"mode": "MODE_UNSPECIFIED"}), None, "abc"),
        (json!({"mode": "none"}), Some(ToolChoice::None), "abc"),
        (json!({"mode": "ANY"}), Some(ToolChoice::Required), "abc"),
        (json!({"mode": "ANY", "allowedFunctionNames": ["b"]}), Some(ToolChoice::Named("b".into())), "abc"),
        (json!({"mode": "ANY", "allowedFunctionNames": ["c", "a"]}), Some(ToolChoice::Required), "ac"),
        (json!({"mode": "VALIDATED", "allowedFunctionNames": ["b"]}), Some(ToolChoice::Auto), "b"),
    ] {
        let fields = json!({"tools": declaring(&["a", "b", "c"]), "toolConfig": {"functionCallingConfig": config}});
        let call = read(generate, hi(fields));
        assert_eq!(request(&call).tool_choice, choice);
        assert_eq!(functions(&call).iter().map(|(name, _)| *name).collect::<String>(), offered);
    }
}

#[test]
fn thinking_is_an_effort_or_a_budget() {
    for (config, effort, budget) in [
        (json!({"thinkingLevel": "HIGH"}), Some("high"), None),
        (json!({"thinkingBudget": 2048}), None, Some(2048)),
        (json!({"thinkingBudget": 0}), Some("none"), None),
        (json!({"thinkingBudget": -1, "thinkingLevel": "THINKING_LEVEL_UNSPECIFIED"}), None, None),
    ] {
        let call = read(generate, hi(json!({"generationConfig": {"thinkingConfig": config}})));
        assert_eq!(request(&call).reasoning_effort.as_deref(), effort);
        assert_eq!(request(&call).reasoning_budget, budget);
    }
}

#[test]
fn results_find_their_calls_with_ids_that_never_change() {
    let call = |call| json!({"functionCall": call});
    let result = |result| json!({"functionResponse": result});
    let calls = [json!({"name": "f", "id": "own"}), json!({"name": "g"}), json!({"name": "f"})].map(call);
    let answers = [json!({"name": "f"}), json!({"name": "f", "id": "own"}), json!({"name": "g", "id": "late"})];
    let step = [json!({"role": "model", "parts": calls}), json!({"role": "user", "parts": answers.map(result)})];
    let ids = |contents: &[Value]| {
        let call = read(generate, json!({"contents": contents}));
        let calls = request(&call).messages.iter().flat_map(Message::tool_calls).map(|call| call.id.clone());
        (calls.collect::<Vec<_>>(), results(&call).iter().map(|result| result.call_id.clone()).collect::<Vec<_>>())
    };
    let (calls, results) = ids(&step);
    assert_eq!(calls, ["own", "call_1_1", "call_1_2"]);
    assert_eq!(results, ["call_1_2", "own", "call_1_1"]);
    let (calls, _) = ids(&[step.clone(), step].concat());
    assert_eq!(calls, ["own", "call_1_1", "call_1_2", "own", "call_2_1", "call_2_2"]);
}

#[test]
fn a_result_is_unwrapped_and_keeps_its_media() {
    let picture = json!({"inlineData": {"mimeType": "image/png", "data": "AQ=="}});
    for (response, text, is_error) in [
        (json!({"output": "a\nb"}), "a\nb", false),
        (json!({"output": [1]}), "[1]", false),
        (json!({"error": "no"}), "no", true),
        (json!({"error": "no", "output": "a"}), r#"{"error":"no","output":"a"}"#, false),
    ] {
        let response = json!({"id": "a", "name": "f", "response": response, "parts": [picture]});
        let call = read(generate, json!({"contents": {"parts": {"functionResponse": response}}}));
        let output = [ToolOutput::Text(text.into()), ToolOutput::Media(Media::bytes("image/png", vec![1]))];
        assert_eq!((&results(&call)[0].output[..], results(&call)[0].is_error), (&output[..], is_error));
    }
}

#[test]
fn a_count_takes_contents_or_a_whole_request() {
    let count = |body: Value| {
        with_context("other", |context| gemini::count_tokens(body.to_string().as_bytes(), "m", context)).unwrap()
    };
    assert_eq!(count(hi(json!({}))), (Request { stream: false, ..Request::prompt("Hi").model("m") }, Vec::new()));
    let whole = hi(json!({"model": "models/m", "tools": [declaring(&["f"])]}));
    let (request, warnings) = count(json!({"generateContentRequest": whole}));
    assert_eq!((request.messages.len(), request.tools.len(), warnings.len()), (1, 1, 0));
    let body = gemini::count_body(TokenCount { tokens: 7, estimated: true }, &[]);
    assert_eq!(body, br#"{"totalTokens":7,"estimated":true}"#);
}

#[test]
fn no_damage_to_a_request_panics() {
    let schema = json!({"type": "OBJECT", "nullable": true, "propertyOrdering": ["a"],
        "properties": {"a": {"type": "INTEGER", "enum": ["1"], "anyOf": [{"ref": "#/defs/é"}]}}});
    let result = json!({"name": "f", "response": {"output": "a"}, "parts": [{"fileData": {"fileUri": "http://a"}}]});
    let sample = json!({
        "contents": [
            {"role": "model", "parts": [{"functionCall": {"name": "f"}, "thoughtSignature": "dG9sbWFjaDFf"}]},
            {"parts": [{"functionResponse": result}, {"inline_data": {"mime_type": "a/b", "data": "AQ"}}]},
        ],
        "tools": [{"functionDeclarations": [{"name": "f", "parameters": schema}]}],
        "toolConfig": {"functionCallingConfig": {"mode": "ANY", "allowedFunctionNames": ["f"]}},
        "generationConfig": {"responseSchema": schema, "thinkingConfig": {"thinkingBudget": 1}},
    });
    read(stream, &sample);
    let mut random = Rng::with_seed(7);
    for _ in 0..2000 {
        let mut body = sample.clone();
        damage(&mut body, &mut random);
        if let Err(error) = read_for("other", stream, &body) {
            assert!(matches!(error.code, ErrorCode::InvalidRequest | ErrorCode::Unsupported), "{body}");
        }
    }
}
