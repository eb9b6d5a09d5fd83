use tolmach::ErrorCode;
use tolmach_mock::CANARY_KEY;
use tolmach_tests::{builder, config};

use crate::read;

async fn problems(text: &str) -> Vec<String> {
    let error = builder().build(config(text, "http://127.0.0.1:1")).await.unwrap_err();
    error.to_string().lines().map(String::from).collect()
}

#[tokio::test]
async fn every_problem_is_listed_once_with_its_line() {
    let text = "\
providers:
  a:
    type: openai
    api_key: ${MISSING}
    defualt_model: m
    priorty: 1
    max_retries: many
    limits: { memory: 1 }
  b: { type: opnai }
  c: just text
  d: { type: openai, base_url: 'localhost:8080' }
  e: { type: echo, weight: -1 }
routes:
  default: { providers: [a, c, f] }
adapter: {}
";
    assert_eq!(
        problems(text).await,
        [
            "line 4: providers.a.api_key: the variable MISSING is not set, or is empty",
            "line 5: providers.a.defualt_model: unknown key; did you mean `default_model`?",
            "line 6: providers.a.priorty: unknown key; did you mean `priority`?",
            "line 7: providers.a.max_retries: expected a whole number from 0 to 4294967295, found text",
            "line 8: providers.a.limits.memory: unknown key; did you mean `memory_mib`?",
            "line 9: providers.b.type: no adapter or preset is called `opnai`; did you mean `openai`?",
            "line 10: providers.c: expected a mapping (`key: value`), found text",
            "line 11: providers.d.base_url: the URL must start with https:// or http://",
            "line 12: providers.e.weight: must be from 0 to 1000000000, not -1",
            "line 14: routes.default.providers: no provider is named `f`",
            "line 15: adapter: unknown key; did you mean `adapters`?",
        ]
    );
}

#[tokio::test]
async fn what_adapters_and_files_have_to_say_is_in_the_same_list() {
    let text = "\
providers:
  a: { type: openai, base_url: '${URL}', options: { no_such_option: 1 } }
  b: { type: openai, api_key_file: /no/such/key }
  c: { type: acme, typo: 1 }
adapters:
  acme: { path: /no/such.wasm }
ca_file: /no/such.pem
";
    let problems = problems(text).await;
    let expected =
        ["2: providers.a", "3: providers.b.api_key_file", "4: providers.c.typo", "6: adapters.acme", "7: ca_file"];
    assert_eq!(problems.len(), expected.len(), "{problems:#?}");
    for (problem, start) in problems.iter().zip(expected) {
        assert!(problem.starts_with(&format!("line {start}")), "{problem}");
    }
    assert!(problems[0].contains("no_such_option"), "{}", problems[0]);
}

#[tokio::test]
async fn an_unknown_type_is_provider_not_found() {
    let error = builder().build(config("providers: { p: { type: acme } }", "")).await.unwrap_err();
    assert_eq!(tolmach::Error::from(error).code, ErrorCode::ProviderNotFound);
}

#[tokio::test]
async fn a_key_in_the_wrong_place_is_never_repeated() {
    let entries = [
        "{ type: KEY }",
        "{ type: echo, KEY }",
        "{ type: echo, api_key:KEY }",
        "{ type: echo, api_key: [KEY] }",
        "{ type: echo, auth: KEY }",
        "{ type: echo, timeout: KEY }",
        "{ type: echo, base_url: KEY }",
        "{ type: echo, base_url: 'https://user:KEY@acme.example' }",
        "{ type: echo, allow: { text: [KEY] } }",
        "{ type: echo, allow: { KEY: [] } }",
        "{ type: echo, headers: ['Authorization: Bearer KEY'] }",
        "{ type: echo, tokenizer: KEY }",
        "{ type: echo, api_key_file: KEY }",
        "{ type: echo, api_key: '${KEY}x${' }",
        "KEY",
    ];
    for entry in entries {
        let problems = problems(&format!("providers:\n  p: {}", entry.replace("KEY", CANARY_KEY))).await.join("\n");
        assert!(!problems.contains(&CANARY_KEY[10..]), "{problems}");
    }
    let broken = read(&format!("providers:\n  p:\n    api_key: \"{CANARY_KEY}\n  q: ]"), &[]).unwrap_err();
    assert!(!format!("{broken:?}").contains(CANARY_KEY));
    let sound = read(&format!("providers: {{ openai: {{ api_key: {CANARY_KEY} }} }}"), &[]).unwrap();
    assert!(!format!("{sound:?}").contains(CANARY_KEY));
}

#[test]
fn a_problem_is_blamed_on_its_own_node_and_its_consequences_are_not_listed() {
    let text = "\
providers:
  echo:
    models:
      m:
        prices:
          input: 1
    headers:
      - fine
      - [nested]
    auth: { header: '${UNSET}' }
    limit: { fuel: '${UNSET}' }
";
    assert_eq!(
        Vec::from_iter(read(text, &[]).unwrap_err().to_string().lines()),
        [
            "line 5: providers.echo.models.m.prices: `output` is missing",
            "line 9: providers.echo.headers[1]: expected text, found a list",
            "line 10: providers.echo.auth.header: the variable UNSET is not set, or is empty",
            "line 11: providers.echo.limit.fuel: the variable UNSET is not set, or is empty",
            "line 11: providers.echo.limit: unknown key; did you mean `limits`?",
        ]
    );
}

#[test]
fn bad_yaml_gets_its_line() {
    let line_of = |text| read(text, &[]).unwrap_err().problems[0].line;
    assert_eq!(line_of("providers:\n  echo: {}\n  echo: {}"), Some(3));
    assert_eq!(line_of("providers:\n\techo: {}"), Some(2));
    assert!(
        read("providers:\n  p:\n    type:\u{a0}echo\n    weight: 1", &[]).unwrap_err().to_string().contains("no-break")
    );
    let unquoted = read("providers:\n  p: { api_key: ${KEY} }", &[]).unwrap_err().to_string();
    assert!(unquoted.starts_with("line 2: ") && unquoted.contains("needs quotes"), "{unquoted}");
}

#[test]
fn size_depth_aliases_and_problems_are_limited() {
    assert!(read(&"#".repeat((1 << 20) + 1), &[]).unwrap_err().to_string().contains("larger than 1 MiB"));
    read(&"[".repeat(100_000), &[]).unwrap_err();

    let mut bomb = String::from("server:\n  a0: &a0 [x, x, x, x, x, x, x, x, x]\n");
    for level in 1..10 {
        bomb += &format!("  a{level}: &a{level} [{}]\n", vec![format!("*a{}", level - 1); 9].join(", "));
    }
    read(&bomb, &[]).unwrap_err();
    let wide = format!("server: [&a {}, {}]", "x".repeat(200_000), ["*a"; 1000].join(", "));
    read(&wide, &[]).unwrap_err();

    let typos: String = (0..1000).map(|number| format!("typo{number}: 1\n")).collect();
    assert_eq!(read(&typos, &[]).unwrap_err().problems.len(), 100);
}
