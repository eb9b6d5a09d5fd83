//! The wire of plain text completion.

use serde_json::json;
use tolmach::{ErrorCode, Provider, Request};
use tolmach_mock::{MockVendor, Reply};
use tolmach_tests::host_with;

#[tokio::test]
async fn a_template_and_samplers_come_from_the_configuration() {
    let vendor =
        MockVendor::replying([Reply::sse().data(json!({"choices": [{"text": "42", "finish_reason": "stop"}]}))]);
    let template = "{% for m in messages %}\n### {{ names[m.role] }}: {{ m.content.strip() }}\n{% endfor %}\n### Bot:";
    let options = json!({"template": template, "variables": {"names": {"user": "Ann"}}, "samplers": {"top_k": 40}});
    let host = host_with("text-completion", &vendor.url(), json!({"options": options})).await;
    assert_eq!(host.generate(Request::prompt(" {{ 6 * 7 }} ")).answer().await.unwrap().text(), "42");
    let sent = vendor.received()[0].json();
    assert_eq!((&sent["prompt"], &sent["top_k"]), (&json!("### Ann: {{ 6 * 7 }}\n### Bot:"), &json!(40)));
}

#[tokio::test]
async fn a_runaway_template_ends_before_the_sandbox_has_to_stop_it() {
    let vendor = MockVendor::replying([]);
    for template in [
        "{% for a in range(9999) %}{% for b in range(9999) %}{{ '' }}{% endfor %}{% endfor %}",
        "{% macro a() %}{{ a() }}{% endmacro %}{{ a() }}",
        "{% set it = namespace(a='x') %}{% for b in range(40) %}{% set it.a = it.a ~ it.a %}{% endfor %}{{ it.a }}",
    ] {
        let host = host_with("text-completion", &vendor.url(), json!({"options": {"template": template}})).await;
        let error = host.generate(Request::prompt("Hi")).answer().await.unwrap_err();
        assert!(error.code == ErrorCode::Unsupported && error.message.contains("chat template"), "{template}: {error}");
    }
    assert_eq!(vendor.connections(), 0);
}
