//! Errors keep the vendor's words, and the route works as for any call.

use serde_json::json;
use tolmach_mock::{MockVendor, Reply, Turn};

use crate::{CHAT, Gateway, MESSAGES, RESPONSES, WIRES, events, last_body, merged, outage, parsed, question, warnings};

#[tokio::test]
async fn an_error_keeps_the_vendors_type_code_and_message_and_nothing_else() {
    let error = json!({"type": "new_error", "code": "too_odd", "param": "seed", "message": "No.", "trace": "secret"});
    let refusal = Reply::json(422, json!({"error": error})).header("x-ratelimit-remaining-tokens", "5");
    let page = Reply::status(502).header("content-type", "text/html").chunk("<html>secret</html>");
    let wrong_key = Reply::json(401, json!({"error": {"code": "invalid_api_key", "message": "Who?"}}));
    let vendor = MockVendor::replying([refusal, page, wrong_key]);
    let gateway = Gateway::of("openai", &vendor).await;

    let response = gateway.post(CHAT, question(CHAT)).await;
    let kept = json!({"error": {"type": "new_error", "code": "too_odd", "param": "seed", "message": "No."}});
    assert_eq!((response.status().as_u16(), parsed(&response)), (422, kept));
    assert_eq!(response.headers()["x-ratelimit-remaining-tokens"], "5");
    let response = gateway.post(CHAT, question(CHAT)).await;
    assert!(response.status() == 503 && !response.body().contains("secret"), "{response:?}");
    assert_eq!(parsed(&gateway.post(CHAT, question(CHAT)).await)["error"]["code"], "provider_auth_failed");
}

#[tokio::test]
async fn a_cut_stream_ends_in_one_error_after_its_whole_events() {
    for (wire, path) in WIRES {
        let half_an_event = Turn::text("Hello").unfinished_on(wire).chunk("data: {\"half\":").cut();
        let vendor = MockVendor::replying([Turn::text("Hello").unfinished_on(wire), half_an_event]);
        let gateway = Gateway::of(wire, &vendor).await;
        for _ in 0..2 {
            let response = gateway.post(path, question(path)).await;
            let errors = events(response.body()).into_iter().filter(|event| event["error"]["message"].is_string());
            assert_eq!((response.status().as_u16(), errors.count()), (200, 1), "{}", response.body());
            assert!(response.body().contains("Hello") && !response.body().contains("half"), "{}", response.body());
        }
    }
}

#[tokio::test]
async fn a_response_that_fails_in_mid_stream_goes_on_from_the_vendors_id_and_numbers() {
    let created = json!({"type": "response.created", "sequence_number": 0, "response": {"id": "resp_9"}});
    let delta = json!({"type": "response.output_text.delta", "sequence_number": 1, "delta": "Hel"});
    let error = json!({"code": "too_odd", "message": "No."});
    let failed = json!({"type": "response.failed", "response": {"status": "failed", "error": error}});
    let vendor = MockVendor::replying([Reply::sse().data(created).data(delta).data(failed)]);
    let response = Gateway::of("openai-responses", &vendor).await.post(RESPONSES, question(RESPONSES)).await;
    let last = events(response.body()).pop().unwrap();
    let told = ["/type", "/sequence_number", "/response/id", "/response/error/code"].map(|at| last.pointer(at));
    assert_eq!(json!(told), json!(["response.failed", 3, "resp_9", "too_odd"]));
}

#[tokio::test]
async fn a_failure_before_any_content_falls_back_and_shows_nothing_of_the_first_answer() {
    let start = json!({"type": "message_start", "message": {"id": "msg_first", "content": []}});
    let error = json!({"type": "error", "error": {"type": "overloaded_error", "message": "Busy."}});
    let opening = Reply::sse().header("request-id", "req_first").event("message_start", start);
    let first = MockVendor::replying([opening.event("error", error)]);
    let second = MockVendor::replying([Turn::text("Hello").on("openai")]);
    let gateway = Gateway::over(&[("anthropic", &first), ("openai", &second)], json!({})).await;

    let response = gateway.post(MESSAGES, merged(question(MESSAGES), json!({"novelty": 1}))).await;
    assert!(response.body().contains("Hello") && !format!("{response:?}").contains("_first"), "{response:?}");
    assert_eq!((&last_body(&first)["novelty"], last_body(&second).get("novelty")), (&json!(1), None));
    assert!(warnings(&response).contains("`novelty` was ignored"), "{response:?}");
}

#[tokio::test]
async fn a_fallback_to_the_clients_own_wire_is_relayed_with_no_warning() {
    let first = MockVendor::replying([outage()]);
    let second = MockVendor::replying([Turn::text("Hello").on("anthropic")]);
    let gateway = Gateway::over(&[("openai", &first), ("anthropic", &second)], json!({})).await;
    let response = gateway.post(MESSAGES, merged(question(MESSAGES), json!({"novelty": 1}))).await;
    assert_eq!((&last_body(&second)["novelty"], warnings(&response)), (&json!(1), String::new()));
}

#[tokio::test]
async fn what_only_the_own_wire_can_read_is_tried_there_again() {
    let first = MockVendor::replying([outage(), Turn::text("Hello").on("openai")]);
    let second = MockVendor::replying([]);
    let gateway = Gateway::over(&[("openai", &first), ("anthropic", &second)], json!({"max_retries": 1})).await;
    let novel = merged(question(CHAT), json!({"messages": [{"role": "critic", "content": "Hm."}]}));
    assert!(gateway.post(CHAT, novel).await.body().contains("Hello"));
    assert!(second.received().is_empty());
}

#[tokio::test]
async fn a_provider_that_lacks_what_the_request_needs_is_passed_over() {
    let first = MockVendor::replying([]);
    let second = MockVendor::replying([Turn::text("Hello").on("openai")]);
    let gateway = Gateway::over(&[("groq", &first), ("openai", &second)], json!({})).await;
    let audio = json!({"type": "input_audio", "input_audio": {"format": "wav", "data": "AAAA"}});
    let heard = merged(question(CHAT), json!({"messages": [{"role": "user", "content": [audio]}]}));
    assert!(gateway.post(CHAT, heard).await.body().contains("Hello"));
    assert!(first.received().is_empty());
}

#[tokio::test]
async fn an_escalation_is_redacted_and_never_relayed() {
    let too_long = Reply::json(400, json!({"error": {"code": "context_length_exceeded", "message": "Too long."}}));
    let near = MockVendor::replying([too_long]);
    let far = MockVendor::replying([Turn::text("Hello").on("openai")]);
    let route = json!({"strategy": "privacy_first", "providers": ["p0"], "escalate_to": ["p1"]});
    let provider = |vendor: &MockVendor, local| {
        merged(tolmach_tests::provider("openai"), json!({"base_url": vendor.url(), "local": local}))
    };
    let config =
        json!({"providers": {"p0": provider(&near, true), "p1": provider(&far, false)}, "routes": {"r": route}});
    let gateway = Gateway::serve(tolmach_tests::host(config, "").await);
    let private = json!({"user": "ann@example.com", "messages": [{"role": "user", "content": "ann@example.com"}]});
    let response = gateway.post(CHAT, merged(question(CHAT), private)).await;
    assert!(response.body().contains("Hello"), "{response:?}");
    assert!(last_body(&near).to_string().contains("ann@") && !last_body(&far).to_string().contains("ann@"));
}
