//! The kit fails what it should, and says why.

use std::path::Path;

use tolmach_authoring::kit::{Case, Depth, ERROR_IN_A_200, INTERLEAVED_BLOCKS, Report};

use crate::load;

const HELLO: &str = r#"
request: { model: m, prompt: Hi }
exchanges:
  - request: POST /chat/completions
    body: { model: m }
    reply:
      events:
        - choices: [{ delta: { content: Hé } }]
        - choices: [{ delta: { content: llo }, finish_reason: stop }]
        - "[DONE]"
expect: { text: Héllo }
"#;

async fn report(adapter: &str, cases: &str, depth: Depth) -> Report {
    tolmach_authoring::kit::check(&load(adapter).await, &Case::parse(cases, Path::new("case.yaml")).unwrap(), depth)
        .await
}

async fn failures(cases: &str) -> String {
    report("openai", cases, Depth::Usual).await.checks[1].failures.join("\n")
}

#[tokio::test]
async fn a_stream_can_be_cut_at_every_byte() {
    let report = report("openai", HELLO, Depth::Exhaustive).await;
    assert!(report.checks[1].failures.is_empty() && report.checks[1].runs > 2 * 130, "{report}");
    assert_eq!(Vec::from_iter(&report.shown), ["streaming", "text"]);
    assert!(!report.shown.contains(ERROR_IN_A_200) && !report.shown.contains(INTERLEAVED_BLOCKS));
}

#[tokio::test]
async fn a_case_that_the_adapter_departs_from_says_where() {
    for (right, wrong, expected) in [
        ("text: Héllo", "text: Bye", r#"text is "Héllo", not "Bye""#),
        ("text: Héllo", "error: quota", r#"error is absent, not {"code":"quota"}"#),
        ("expect: { text: Héllo }", "", "the case has no `expect`"),
        ("text: Héllo", "problems: [options.body]", "has no problem with `options.body`"),
        ("body: { model: m }", "body: { model: n }", r#"request 1: body.model is "m", not "n""#),
        ("body: { model: m }", "contains: [Bye]", r#"its body lacks "Bye""#),
        ("body: { model: m }", "headers: { x-a: b }", r#"the header `x-a` is absent, not "b""#),
        ("/chat/completions", "/chat", "it is `POST https://api.openai.com/v1/chat/completions`, not `POST /chat`"),
        ("expect:", "  - request: GET /models\nexpect:", "the adapter never sent `GET /models`"),
        ("expect:", "on_cancel: DELETE /job\nexpect:", "cancelled: `DELETE /job` was not sent"),
        ("expect:", "options: { colour: red }\nexpect:", "refuses the case's settings: options.colour"),
    ] {
        let failures = failures(&HELLO.replace(right, wrong)).await;
        assert!(failures.contains(expected), "{wrong}: {failures}");
    }
}

#[tokio::test]
async fn a_short_answer_that_passes_for_whole_is_caught() {
    let finishing_early = HELLO.replace("content: Hé }", "content: Hé }, finish_reason: stop");
    let failures = failures(&finishing_early).await;
    assert!(
        failures.starts_with("cut: when reply 1 ends after") && failures.contains("the call succeeded"),
        "{failures}"
    );
}

#[tokio::test]
async fn a_claim_that_no_case_shows_fails() {
    let cases = "options: { capabilities: [tools, telepathy] }
request: { prompt: Hi, tools: [{ name: never_called }] }
expect: { text: Hi }";
    let report = report("echo", cases, Depth::Usual).await;
    let failures = &report.checks.last().unwrap().failures;
    for claim in ["the capability `tools`", "the capability `telepathy`", "the job `speech`"] {
        assert!(failures.contains(&format!("no case shows {claim}")), "{report}");
    }
    assert!(!report.passed() && report.shown.contains("text"));
}

#[tokio::test]
async fn a_feature_that_never_reaches_the_vendor_is_not_shown() {
    let hinted =
        HELLO.replace("prompt: Hi", "messages: [{ user: { text: Hi, cache: {} } }], response_format: json_object");
    let shown = report("openai", &hinted, Depth::Usual).await.shown;
    assert!(shown.contains("json-object") && !shown.contains("cache-hints"), "{shown:?}");
}

fn dropped_settings(report: &Report) -> &[String] {
    &report.checks.iter().find(|check| check.name.starts_with("each setting")).unwrap().failures
}

#[tokio::test]
async fn a_setting_that_is_dropped_in_silence_fails_though_no_case_has_it() {
    let with = async |options: &str| report("openai", &format!("options: {options}{HELLO}"), Depth::Usual).await;
    let silent = with("{ body: { seed: null } }").await;
    let [failure] = dropped_settings(&silent) else { panic!("{silent}") };
    assert!(failure.starts_with("`seed` of the job `text`") && failure.contains("in silence"), "{failure}");
    assert!(dropped_settings(&with("{ ignore: [seed] }").await).is_empty());
}

#[tokio::test]
async fn a_failure_has_what_the_adapter_printed() {
    let cases = r#"
options: { modest: true }
request: { prompt: '{"panic": ["step one", "no such field"]}' }
expect: { text: Hi }
---
options: { panic: no such region }
expect: { text: Hi }
---
options: { modest: true }
request: { prompt: '"flood_output"' }
expect: { text: flooded }"#;
    let component = std::fs::read(tolmach_tests::rogue_component()).unwrap();
    let adapter = tolmach_tests::builder().load_adapter(component).await.unwrap();
    let cases = Case::parse(cases, Path::new("case.yaml")).unwrap();
    let report = tolmach_authoring::kit::check(&adapter, &cases, Depth::Usual).await.to_string();
    for expected in ["       | step one\n", "| no such field\n", "| no such region\n", r"x\u{1b}]0;title"] {
        assert!(report.contains(expected), "{expected}: {report}");
    }
}

#[test]
fn a_wrong_file_names_the_cause() {
    for (text, expected) in [
        ("request: {}\nexchange: []", "line 2: unknown field `exchange`"),
        ("request: { promt: Hi }", "request: promt: unknown field `promt`, expected one of `model`"),
        ("job: speech\nrequest: { txt: Hi }", "request: txt: unknown field `txt`, expected one of `model`, `text`"),
        ("request: { seed: a }", "request: seed: invalid type"),
        ("request: { messages: [{ user: a, system: b }] }", "a message has one of"),
        ("name: a\n---\nexpect: { txt: a }", "case 2: expect: unknown key `txt`"),
        ("expect: { error: oops }", "`oops` is not the code of an error"),
        ("exchanges: [{ request: /chat }]", "is not a method and a path"),
        ("exchanges: [{ request: GET /, reply: { text: a, json: 1 } }]", "exchange 1: a reply has at most one body"),
        ("exchanges: [{ request: GET /, reply: { file: gone.bin } }]", "gone.bin: "),
    ] {
        let error = Case::parse(text, Path::new("case.yaml")).unwrap_err().to_string();
        assert!(error.starts_with("case.yaml: ") && error.contains(expected), "{error}");
    }
}
