//! `privacy_first` and its redaction.

use serde_json::json;
use tolmach_core::{
    Body, CallOptions, EmbeddingRequest, Error, ErrorCode, ErrorCode::*, Job, Media, Message, Part, Provider, Request,
    Role, Tool, ToolCall,
};
use tolmach_router::RouteConfig;

use crate::fake::*;

fn local(name: &str) -> Fake {
    Fake::new(name).set(|s| {
        s.local = true;
        s.max_retries = 0;
    })
}

fn private() -> RouteConfig {
    let escalate_to = vec!["cloud".into()];
    let redact = vec!["(?i)project falcon".into()];
    RouteConfig { strategy: "privacy_first".into(), escalate_to, redact, ..RouteConfig::default() }
}

/// What the cloud gets of a job that the local model can't take.
async fn escalated(job: Job, route: RouteConfig) -> Vec<Job> {
    let home = local("home").always(fails(ContextLength));
    let cloud = Fake::new("cloud");
    routed(&[&home, &cloud], route).call(job.clone(), CallOptions::default()).answer().await.ok();
    assert_eq!(home.jobs(), [job]);
    cloud.jobs()
}

#[tokio::test(start_paused = true)]
async fn only_a_misfit_escalates_and_only_to_those_named() {
    for &code in ErrorCode::ALL {
        let stranger = Fake::new("stranger");
        let cloud = Fake::new("cloud");
        let result = ask(&routed(&[&stranger, &cloud, &local("home").always(fails(code))], private())).await;
        let escalates = matches!(code, ContextLength | Unsupported);
        assert_eq!((stranger.calls(), cloud.calls()), (0, escalates.into()), "{code}");
        assert_eq!(result.is_ok_and(|answer| answer.warnings[0].code == "escalated"), escalates);
    }
}

#[tokio::test(start_paused = true)]
async fn nothing_leaves_while_a_local_model_that_might_fit_is_down_or_slow() {
    let small = local("small").always(fails(ContextLength));
    let large = local("large");
    let cloud = Fake::new("cloud");
    let router = routed(&[&small, &large, &cloud], RouteConfig { race_after: Some(1.0), ..private() });
    large.then(answers_after(99.0)).always(fails(Unavailable));
    for _ in 0..30 {
        ask(&router).await.ok();
    }
    assert!(large.calls() < 30, "its breaker opened");
    assert_eq!(cloud.calls(), 0);
}

#[tokio::test(start_paused = true)]
async fn personal_data_and_keys_become_placeholders() {
    let cases = [
        ("Mail ann.b+x@corp.example, then bo@corp.example.", "Mail [EMAIL_1], then [EMAIL_2]."),
        ("a@b.example is a@b.example", "[EMAIL_1] is [EMAIL_1]"),
        ("Call +47 912 34 567 or (555) 010-4477", "Call [NUMBER_1] or [NUMBER_2]"),
        ("card 4111 1111 1111 1111, ssn 078-05-1120", "card [NUMBER_1], ssn [NUMBER_2]"),
        ("电话13800138000地址10.1.2.3", "电话[NUMBER_2]地址[IP_1]"),
        ("DE89 3704 0044 0532 0130 00", "[IBAN_1]"),
        ("key=sk-abcdefghijklmnopqrstuvwx.", "key=[KEY_1]."),
        ("postgres://ann:hunter2@db/x", "postgres[KEY_1]db/x"),
        ("-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY----- ok", "[KEY_1] ok"),
        ("About Project Falcon", "About [PRIVATE_1]"),
        ("On 2026-03-01 we sold 1,200 for 45.50", "On 2026-03-01 we sold 1,200 for 45.50"),
    ];
    let (texts, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    for (text, expected) in texts.into_iter().zip(expected) {
        let job = |text| Job::Embedding(EmbeddingRequest::new([text]));
        assert_eq!(escalated(job(text), private()).await, [job(expected)]);
    }
}

#[tokio::test(start_paused = true)]
async fn every_corner_of_a_request_is_redacted_and_json_stays_json() {
    let secret = "ann@corp.example";
    let arguments = r#"{"to":["ann\u0040corp.example"],"phone":4791234567,"n":2}"#.into();
    let call = ToolCall { id: "c1".into(), name: "mail".into(), arguments };
    let mut request = Request::new([
        Message::system(secret),
        Message::new(Role::Assistant, [Part::from(Body::Reasoning(secret.into())), call.clone().into()]),
        Message::user(call.result(secret)),
    ]);
    request.messages[0].extra.insert("cloud/name".into(), json!(secret).into());
    request.extra.insert("cloud".into(), json!({"user": secret}).into());
    request.tools.push(Tool::function("mail", secret, json!({"default": secret})));
    request.prefill = Some(secret.into());
    request.stop = vec![secret.into()];

    let [Job::Text(sent)] = &escalated(Job::Text(request), private()).await[..] else { panic!("one request") };
    assert!(!format!("{sent:?}").contains("corp.example"), "{sent:?}");
    let arguments: serde_json::Value =
        serde_json::from_str(&sent.messages[1].tool_calls().next().unwrap().arguments).unwrap();
    assert_eq!(arguments, json!({"to": ["[EMAIL_1]"], "phone": "[NUMBER_2]", "n": 2}));
}

#[tokio::test(start_paused = true)]
async fn media_leaves_only_if_the_route_allows_it() {
    let job = Job::Text(Request::new([Message::user(Media::bytes("image/png", "passport"))]));
    assert_eq!(escalated(job.clone(), private()).await, []);
    assert_eq!(escalated(job.clone(), RouteConfig { escalate_media: true, ..private() }).await, [job]);
}

#[tokio::test(start_paused = true)]
async fn an_embedders_redactor_can_change_or_refuse_a_job() {
    let redactor = |job: &mut Job| match job {
        Job::Text(request) if request.texts() == ["Ann"] => {
            *request = Request::prompt("someone at 10.0.0.1");
            Ok(())
        }
        _ => Err(Error::new(ContentFilter, "too secret")),
    };
    let cloud = Fake::new("cloud").then(fails(Timeout));
    let fakes = [&local("home").always(fails(Unsupported)), &cloud];
    let router = builder(&fakes, &[("default", private())]).redactor(redactor).build().unwrap();
    router.generate(Request::prompt("Ann")).answer().await.unwrap();
    assert!(ask(&router).await.unwrap_err().message.contains("cloud (content-filter: too secret)"));
    assert_eq!(cloud.jobs(), vec![Job::Text(Request::prompt("someone at [IP_1]")); 2]);
}

#[tokio::test(start_paused = true)]
async fn counting_tokens_never_escalates() {
    let router = routed(&[&local("home"), &Fake::new("cloud")], private());
    let error = router.count_tokens(Request::prompt("Hi"), CallOptions::default()).await.unwrap_err();
    assert_eq!(trail(&Err(error)), "home:unsupported");
}
