use std::collections::HashSet;

use fastrand::Rng;
use serde_json::{Value, json};
use tolmach_core::{FinishReason, ToolChoice, ToolKind};
use tolmach_dialect::openai::responses;

use super::call;
use crate::*;

fn function(name: &str) -> Value {
    json!({"type": "function", "name": name})
}

fn namespace(name: &str, tools: &[Value]) -> Value {
    json!({"type": "namespace", "name": name, "tools": tools})
}

fn offered(call: &Call) -> Vec<&str> {
    let names = request(call).tools.iter().map(|tool| match &tool.kind {
        ToolKind::Function(function) => function.name.as_str(),
        _ => "(the vendor's)",
    });
    names.collect()
}

#[test]
fn each_form_of_call_comes_back_as_the_client_declared_it() {
    let search = json!({"type": "tool_search", "execution": "client"});
    let delete = json!({"path": "a", "type": "delete_file"});
    let exec = json!({"command": ["ls"], "env": {}, "type": "exec"});
    for (tool, arguments, kind, field, expected) in [
        (json!({"type": "custom", "name": "f"}), json!({"input": "+a\n"}), "custom_tool_call", "input", json!("+a\n")),
        (search, json!({"query": "a"}), "tool_search_call", "arguments", json!({"query": "a"})),
        (json!({"type": "apply_patch"}), delete.clone(), "apply_patch_call", "operation", delete),
        (json!({"type": "local_shell"}), exec.clone(), "local_shell_call", "action", exec),
        (
            json!({"type": "shell"}),
            json!({"commands": ["ls"]}),
            "shell_call",
            "action",
            json!({"commands": ["ls"], "timeout_ms": null, "max_output_length": null}),
        ),
        (json!({"type": "shell"}), json!({"commands": 1}), "function_call", "arguments", json!(r#"{"commands":1}"#)),
    ] {
        let ask = |stream| read(responses, json!({"input": "Hi", "tools": [tool], "stream": stream}));
        let name = offered(&ask(false))[0].to_owned();
        let answer = || events(&[call(&name, &arguments.to_string()).into()], FinishReason::ToolCalls);
        let output = whole(ask(false), answer())["output"].take();
        assert_eq!(output[0]["type"], kind);
        assert_eq!(output[0][field], expected);

        let stream = streamed(ask(true), answer());
        assert_eq!(stream[2]["item"]["type"], kind);
        assert_eq!(stream.last().unwrap()["response"]["output"], output);

        let back = read(responses, json!({"input": output, "tools": [tool]}));
        let call = request(&back).messages[0].tool_calls().next().unwrap();
        assert_eq!(call.name, name);
        assert_eq!(serde_json::from_str::<Value>(&call.arguments).unwrap(), arguments);
        assert_eq!(warnings(&back), [""; 0]);
    }
}

#[test]
fn each_form_of_result_is_text() {
    let failed = json!({"type": "apply_patch_call_output", "call_id": "c", "status": "failed", "output": "no file"});
    let applied = json!({"type": "apply_patch_call_output", "call_id": "c", "status": "completed"});
    let ran = json!({"type": "shell_call_output", "call_id": "c", "output": [{"stdout": "a"}]});
    let unprompted = json!({"type": "function_call_output", "name": "watch", "output": "changed"});
    let read = read(responses, json!({"input": [failed, applied, ran, unprompted]}));
    let call = call("", "");
    let expected: [Part; 5] = [
        call.failure("no file").into(),
        call.result("completed").into(),
        call.result(r#"[{"stdout":"a"}]"#).into(),
        "The tool `watch` reports:".into(),
        "changed".into(),
    ];
    assert_eq!(request(&read).messages[0].parts, expected);
}

#[test]
fn tools_from_items_are_added_at_the_end() {
    let deferred = with(function("later"), json!({"defer_loading": true}));
    let files = with(namespace("files", &[function("read"), function("write")]), json!({"description": "On disk."}));
    let body = json!({"tools": [{"type": "tool_search", "execution": "client"}, deferred], "input": [
        {"type": "additional_tools", "role": "developer", "tools": [namespace("functions", &[function("wait")])]},
        {"role": "user", "content": "Hi"},
        {"type": "tool_search_call", "call_id": "c", "execution": "client", "arguments": {"query": "files"}},
        {"type": "tool_search_output", "call_id": "c", "execution": "client", "tools": [files, deferred]},
    ]});
    let read = read(responses, body);
    assert_eq!(offered(&read), ["tool_search", "later", "wait", "files__read", "files__write"]);
    let found = call("", "").result("These tools can now be called: files__read, files__write, later");
    assert_eq!(request(&read).messages[2].parts, [found.into()]);
    assert_eq!(request(&read).texts().iter().filter(|text| text.contains("On disk.")).count(), 1);
}

#[test]
fn flat_names_never_collide_and_never_change() {
    for seed in 0..200 {
        let mut random = Rng::with_seed(seed);
        let mut aliases = Vec::new();
        for _ in 0..8 {
            let space = random.choice([None, Some("a"), Some("a_"), Some("a__b"), Some("functions")]).unwrap();
            let alias = (space, random.choice(["b", "b_2", "a__b", "b__b", "a__b_2", "a__b__b"]).unwrap());
            if !aliases.contains(&alias) {
                aliases.push(alias);
            }
        }
        let declare = |&(space, name): &(Option<&str>, &str)| match space {
            Some(space) => namespace(space, &[function(name)]),
            None => function(name),
        };
        let tools: Vec<_> = aliases.iter().map(declare).collect();
        let ask = |tools: &[Value]| read(responses, json!({"input": "Hi", "tools": tools}));
        let all = ask(&tools);
        let names = offered(&all);
        assert_eq!(names.iter().collect::<HashSet<_>>().len(), tools.len());
        assert!(names.starts_with(&offered(&ask(&tools[..tools.len() / 2]))));

        let calls: Vec<Part> = names.iter().map(|name| call(name, "{}").into()).collect();
        let output = whole(ask(&tools), events(&calls, FinishReason::ToolCalls))["output"].take();
        let called = output.as_array().unwrap().iter();
        assert!(called.map(|item| (item["namespace"].as_str(), item["name"].as_str().unwrap())).eq(aliases));
        assert_eq!(request(&read(responses, json!({"input": output, "tools": tools}))).messages[0].parts, calls);
    }
}

#[test]
fn a_tool_that_the_vendor_runs_is_left_out_unless_it_is_forced() {
    let body = |choice| json!({"input": "Hi", "tools": [{"type": "web_search"}], "tool_choice": choice});
    let offer = read(responses, body(json!("auto")));
    assert!(request(&offer).tools.is_empty() && request(&offer).tool_choice.is_none());
    assert!(warnings(&offer)[0].contains("`web_search` was left out"));
    for choice in [json!("required"), json!({"type": "web_search"}), json!({"type": "shell"})] {
        assert!(refusal(responses, body(choice.clone())).starts_with("unsupported"));
        assert_eq!(offered(&read_for("openai-responses", responses, body(choice)).unwrap()), ["(the vendor's)"]);
    }
    assert!(refusal(responses, json!({"input": "Hi", "tools": [{"type": "computer"}]})).starts_with("unsupported"));
}

#[test]
fn a_choice_uses_the_models_names() {
    let tools = json!([function("a"), namespace("n", &[json!({"type": "custom", "name": "b"})]), {"type": "shell"}]);
    let choose = |choice| read(responses, json!({"input": "Hi", "tools": tools, "tool_choice": choice}));
    let custom = json!({"type": "custom", "namespace": "n", "name": "b"});
    assert_eq!(request(&choose(custom.clone())).tool_choice, Some(ToolChoice::Named("n__b".into())));
    assert_eq!(request(&choose(json!({"type": "shell"}))).tool_choice, Some(ToolChoice::Named("shell".into())));
    let allowed = choose(json!({"type": "allowed_tools", "mode": "required", "tools": [custom]}));
    assert_eq!(offered(&allowed), ["n__b"]);
    assert_eq!(request(&allowed).tool_choice, Some(ToolChoice::Required));
}

#[test]
fn updates_change_the_tools_and_the_effort() {
    let after = |updates: &[Value]| {
        let updates = updates.iter().map(|update| with(json!({"type": "configuration_update"}), update.clone()));
        let input: Vec<_> = updates.chain([json!({"role": "user", "content": "Hi"})]).collect();
        let tools = [function("a"), namespace("n", &[function("b")])];
        read(responses, json!({"input": input, "tools": tools, "reasoning": {"effort": "low"}}))
    };
    let space = json!({"type": "namespace", "name": "n"});
    let updates = [
        json!({"tools": {"remove": [space], "add": [{"definition": function("c")}]}}),
        json!({"tools": {"add": [{"reference": space}]}, "reasoning": {"effort": "high"}}),
        json!({"tools": {"replace": [{"reference": function("c")}]}}),
    ];
    assert_eq!(offered(&after(&updates[..1])), ["a", "c"]);
    assert_eq!(offered(&after(&updates[..2])), ["a", "n__b", "c"]);
    assert_eq!(offered(&after(&updates)), ["c"]);
    assert_eq!(request(&after(&updates)).reasoning_effort.as_deref(), Some("high"));
}

#[test]
fn arguments_that_were_to_be_encrypted_are_marked_as_plain() {
    let parameters = json!({"properties": {"message": {"type": "string", "encrypted": true}}});
    let body = json!({"input": "Hi", "tools": [with(function("send"), json!({"parameters": parameters}))]});
    let response = whole(read(responses, body), events(&[call("send", "{}").into()], FinishReason::ToolCalls));
    assert_eq!(response["output"][0]["encrypted_function_args"], json!([]));
}
