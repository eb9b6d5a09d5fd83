//! Checking, approving and running tools.

use std::{convert::Infallible, error::Error, fs, sync::OnceLock};

use serde_json::{Value, json};
use tokio::time::Instant;
use tolmach_agent::{Agent, AgentConfig, McpServer, Stop, Toolbox};
use tolmach_core::{ToolCall, ToolKind};

use crate::script::*;

#[tokio::test(start_paused = true)]
async fn whatever_becomes_of_a_call_goes_back_as_its_result() {
    let cases = [
        ("nap", r#"{"seconds":1}"#, false, "[1]"),
        ("note", r#"{"text":"hi"}"#, false, "hi"),
        ("note", r#"{"text":""}"#, false, "[No output.]"),
        ("dance", "{}", true, "There is no such tool. The tools are: crash, fail, nap, note."),
        ("note", r#"{"text":"#, true, "The arguments are not a JSON object"),
        ("note", r#"{"text":5}"#, true, r#"arguments/text: value is not of type "string""#),
        ("note", r#"{"txt":"hi"}"#, true, r#""text" is a required property"#),
        ("fail", "", true, "the disk is full"),
        ("crash", "{}", true, "The tool crashed."),
        ("nap", r#"{"seconds":999}"#, true, "The tool timed out after 120 s."),
    ];
    let model = Model::replying([calls(&cases.map(|case| (case.0, case.1))), says("ok")]);
    let notebook = Notebook::default();
    assert_eq!(run(&notebook.agent(&model.provider, trusting())).await.stop, Stop::Answered("ok".into()));
    let results = model.last_results();
    assert_eq!((results.len(), notebook.lines().len()), (cases.len(), 2));
    for (index, ((id, failed, text), (.., fails, expected))) in results.into_iter().zip(cases).enumerate() {
        assert_eq!((id, failed), (format!("c{index}"), fails));
        assert!(text.contains(expected), "{text}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_functions_schema_comes_from_its_type() {
    let model = Model::replying([says("ok")]);
    run(&agent(&model, trusting())).await;
    let ToolKind::Function(note) = &model.requests()[0].tools[3].kind else { panic!("a function") };
    let schema: Value = note.parameters.parse().unwrap();
    assert_eq!(schema["properties"], json!({"text": {"type": "string", "description": "What to write down."}}));
}

#[tokio::test(start_paused = true)]
async fn calls_run_in_parallel_up_to_a_limit() {
    for (parallel_tools, seconds) in [(8, 10), (2, 20), (1, 40)] {
        let model = Model::replying([calls(&[("nap", r#"{"seconds":10}"#); 4]), says("ok")]);
        let start = Instant::now();
        run(&agent(&model, AgentConfig { parallel_tools, ..trusting() })).await;
        assert_eq!(start.elapsed().as_secs(), seconds);
    }
}

#[tokio::test(start_paused = true)]
async fn output_is_cut_at_a_character() {
    let model = Model::replying([notes("ééééé"), says("ok")]);
    run(&agent(&model, AgentConfig { max_tool_output: 5, ..trusting() })).await;
    assert_eq!(model.last_results()[0].2, "éé\n[The output was too long: 6 bytes were left out.]");
}

#[tokio::test(start_paused = true)]
async fn only_what_is_allowed_or_approved_runs() {
    let script = || {
        let disguised = ("note", r#"{"text":"yes","text":"no"}"#);
        Model::replying([
            calls(&[("note", r#"{ "text": "yes" }"#), disguised, ("nap", r#"{"seconds":0}"#)]),
            says("ok"),
        ])
    };
    let config = AgentConfig { allow: vec!["na*".into(), "not".into()], ..AgentConfig::default() };
    let failures = |model: &Model| model.last_results().iter().map(|result| result.1).collect::<Vec<_>>();

    let model = script();
    let notebook = Notebook::default();
    run(&notebook.agent(&model.provider, config.clone())).await;
    assert_eq!((failures(&model), notebook.lines()), (vec![true, true, false], vec![]));

    let model = script();
    run(&notebook.agent(&model.provider, config).approver(|call: &ToolCall| call.arguments.contains("yes"))).await;
    assert_eq!((failures(&model), notebook.lines()), (vec![false, true, false], vec!["yes".into()]));
}

#[test]
fn a_tool_that_no_vendor_would_take_is_refused() {
    let mut tools = Toolbox::default();
    let mut add = |name| tools.function(name, "", async |_: Value| Ok::<_, Infallible>(())).map_err(|e| e.to_string());
    add("once").unwrap();
    assert_eq!(add("once").unwrap_err(), "the tool `once` is there twice");
    assert!(add("a b").unwrap_err().contains("needs a name"));
    let error = tools.function("bare", "", async |_: String| Ok::<_, Infallible>(())).unwrap_err();
    assert_eq!(error.to_string(), "the tool `bare` must take an object");
}

#[cfg(unix)]
#[tokio::test]
async fn a_server_that_does_not_start_is_explained() {
    let args = vec!["-c".into(), "echo \"home is ${HOME:-unset}, token is $TOKEN\" >&2".into()];
    let server = McpServer {
        command: "/bin/sh".into(),
        args,
        env: [("TOKEN".into(), "t".into())].into(),
        ..McpServer::default()
    };
    let error = Toolbox::default().connect("odd", &server).await.err().unwrap().to_string();
    assert!(
        error.starts_with("the MCP server `odd` did not start") && error.ends_with("home is unset, token is t"),
        "{error}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_pattern_may_look_ahead_but_not_backtrack_for_ever() {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Word {
        #[schemars(regex(pattern = r"^(?!\.)(?:(?=a)a+)+$"))]
        word: String,
    }
    let mut tools = Toolbox::default();
    tools.function("say", "Says a word", async |it: Word| Ok::<_, Infallible>(it.word)).unwrap();
    let words = ["aa".into(), ".a".into(), "a".repeat(64) + "!"].map(|word| json!({"word": word}).to_string());
    let model = Model::replying([calls(&words.each_ref().map(|word| ("say", word.as_str()))), says("ok")]);
    run(&Agent::new(model.provider.clone(), tools, trusting()).unwrap()).await;
    assert_eq!(model.last_results().iter().map(|result| result.1).collect::<Vec<_>>(), [false, true, true]);
}

#[test]
fn a_schema_cannot_refer_to_a_file() {
    static URL: OnceLock<String> = OnceLock::new();
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    #[schemars(extend("$ref" = URL.get()))]
    struct Elsewhere {}

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("schema.json");
    fs::write(&path, "{}").unwrap();
    URL.set(format!("file://{}", path.display())).unwrap();
    let error = Toolbox::default().function("f", "", async |_: Elsewhere| Ok::<_, Infallible>(())).unwrap_err();
    assert_eq!(error.to_string(), "the tool `f` has a bad schema");
    assert!(error.source().unwrap().to_string().contains("schema.json"));
}

#[cfg(unix)]
#[tokio::test]
async fn a_server_with_no_handshake_gives_its_tools() {
    let script = r#"
        done='"resultType":"complete","ttlMs":0,"cacheScope":"private"'
        while read -r line; do
            id=$(printf %s "$line" | sed 's/.*"id":\([0-9]*\).*/\1/')
            case $line in
                *server/discover*) reply='"result":{'$done',"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}' ;;
                *tools/list*) reply='"result":{'$done',"tools":[{"name":"tides","inputSchema":{"type":"object"}}]}' ;;
                *) reply='"error":{"code":-32601,"message":"no such method"}' ;;
            esac
            echo '{"jsonrpc":"2.0","id":'$id','$reply'}'
        done"#;
    let server = McpServer {
        command: "/bin/sh".into(),
        args: vec!["-c".into(), script.into()],
        tools: Some(vec!["tides".into()]),
        ..McpServer::default()
    };
    Toolbox::default().connect("port", &server).await.unwrap().close().await;
}
