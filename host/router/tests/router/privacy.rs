//! `privacy_first` and its redaction.

use base64::prelude::*;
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
    request.suffix = Some(secret.into());
    request.logit_bias = Some(tolmach_core::LogitBias([(secret.into(), 1.0)].into()));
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

async fn redacted(texts: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    let job = Job::Embedding(EmbeddingRequest::new(texts.into_iter().map(Into::<String>::into)));
    let Some(Job::Embedding(sent)) = escalated(job, private()).await.pop() else { panic!("no request") };
    sent.inputs
}

/// Each case is a text with its private part between `«` and `»`.
async fn assert_hidden(name: &str, cases: &[&str]) {
    let sent = redacted(cases.iter().map(|case| case.replace(['«', '»'], ""))).await;
    for (case, sent) in cases.iter().zip(sent) {
        let (before, rest) = case.split_once('«').unwrap();
        let (_, after) = rest.split_once('»').unwrap();
        let number =
            sent.strip_prefix(&format!("{before}[{name}_")).and_then(|it| it.strip_suffix(&format!("]{after}")));
        assert!(number.is_some_and(|number| number.parse::<u32>().is_ok()), "{case} became {sent}");
    }
}

#[tokio::test(start_paused = true)]
async fn other_spellings_are_found_and_the_text_around_them_stays() {
    let numbers = [
        "é\u{a0}«5500\u{a0}0000\u{202f}0000\t0004»\u{a0}é",
        "«212\u{2011}555\u{2212}0188»",
        "«212 – 555 – 0188».",
        "«089/7654321»",
        "電話«０８０ー１２３４ー５６７８»です",
        "«٠٥٠١٢٣٤٥٦٧»",
        "«2125\u{200b}550\u{ad}188»",
        "«5500 0000 0000\r\n0004»",
        "?card=«5500+0000%200000%C2%A00004»&x=1",
        r#"{"a":"x\n«212\u2013555\u20130188»\n"}"#,
    ];
    assert_hidden("NUMBER", &numbers).await;
    let emails = [
        "?to=«bo%40corp.example»",
        "?u=«bo%2540corp.example»",
        r"to:\\n«bo\\u0040corp.example»",
        "«bo&#64;corp.example»",
    ];
    assert_hidden("EMAIL", &emails).await;
    assert_hidden("IBAN", &["«NL91\u{a0}ABNA\u{a0}0417\u{a0}1643\u{a0}00»", "«nl91 abna 0417 1643 00»"]).await;
    assert_hidden("IP", &[r"up:\t«10.9.8.7»"]).await;
    assert_hidden("PRIVATE", &["«Project \n  Falcon»", "/«project%20falcon»/", "«Ｐroject Falcon»"]).await;
    assert_eq!(
        redacted(["2125550188\n2125550199\n２１２５５５０１８８"]).await,
        ["[NUMBER_1]\n[NUMBER_2]\n[NUMBER_1]"]
    );
}

#[tokio::test(start_paused = true)]
async fn credentials_are_found_by_their_form_or_their_name() {
    let keys = [
        r"keys:\n«sk-madeupmadeupmadeupmadeup»",
        "AWS_SECRET_ACCESS_KEY=«made/Up+madeUp7madeUp8madeUp9» next",
        "Authorization: Basic «bWFkZTp1cA==»",
        "Cookie: «sid=madeup; theme=dark»",
        "amqp«://:p@ss%2Fword@»queue/1",
        r#"{\"password\": \"«two words»\"}"#,
        "password: «5500 0000 0000 0004»",
        "DB_PASS=«h&nter!»",
        "<password>«madeup»</password>",
        "curl -u ann:«madeup» x",
        "https://x.example/f?sv=1&sig=«madeUpMadeUp%2BmadeUp%3D»&b=1",
    ];
    assert_hidden("KEY", &keys).await;
    let harmless =
        ["max_tokens: 4096", "let token = next();", "The password is wrong.", "50% of C:\\new\t&amp; 01/02/2026"];
    assert_eq!(redacted(harmless).await, harmless);
}

#[tokio::test(start_paused = true)]
async fn json_keeps_its_order_and_hides_nothing_behind_a_repeated_key() {
    let arguments = r#"{"z":"bo@corp.example","z":1.50,"password":"x","n":25000000000000000001,"cut":"\ud83d"}"#;
    let call = ToolCall { id: "c1".into(), name: "f".into(), arguments: arguments.into() };
    let job = Job::Text(Request::new([
        Message::new(Role::Assistant, [Part::from(call.clone())]),
        Message::user(call.result("ok")),
    ]));
    let [Job::Text(sent)] = &escalated(job, private()).await[..] else { panic!("one request") };
    assert_eq!(
        sent.messages[0].tool_calls().next().unwrap().arguments,
        r#"{"z":"[EMAIL_1]","z":1.50,"password":"[KEY_2]","n":"[NUMBER_3]","cut":"\ufffd"}"#
    );
}

#[tokio::test(start_paused = true)]
async fn a_value_is_hidden_among_any_escapes_and_characters() {
    let mut random = fastrand::Rng::with_seed(3);
    let noise = [
        "\\",
        "\\u",
        "d83d",
        "\\ud83d",
        "%",
        "%25",
        "%C3",
        "&",
        "&#",
        ";",
        "=",
        "+",
        "é",
        "\u{301}",
        "\u{fdfa}",
        "½",
        "\u{200b}",
        " ",
        "\n",
        "\t",
        "1",
        "@",
        "a.b",
        "password:",
        "\"",
        "😀",
    ];
    let mut some_noise = || (0..random.usize(..12)).map(|_| noise[random.usize(..noise.len())]).collect::<String>();
    let texts: Vec<_> = (0..1000).map(|_| format!("{} ７７７\u{a0}777%2D777 {}", some_noise(), some_noise())).collect();
    for (text, sent) in texts.iter().zip(redacted(&texts).await) {
        assert!(!sent.contains('７') && !sent.contains("777%") && !sent.contains("D777"), "{text:?} became {sent:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn base64_goes_whole_if_its_text_is_private() {
    let mail = BASE64_STANDARD.encode(format!("{} bo@corp.example", "Dear reader, ".repeat(4)));
    let harmless = BASE64_STANDARD.encode("nothing to see here");
    let cases = [
        (format!("url: {}.", BASE64_STANDARD.encode("postgres://app:madeup@db/app")), "url: [KEY_1].".into()),
        (format!("?state={}", BASE64_URL_SAFE_NO_PAD.encode("??? Project Falcon")), "?state=[PRIVATE_1]".into()),
        (format!("{}\r\n{}\r\n.", &mail[..76], &mail[76..]), "[EMAIL_1]\r\n.".into()),
        (format!("{harmless} internationalisation"), format!("{harmless} internationalisation")),
    ];
    for (written, sent) in cases {
        assert_eq!(escalated(Job::Text(Request::prompt(written)), private()).await, [Job::Text(Request::prompt(sent))]);
    }
}
