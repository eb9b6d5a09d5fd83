//! What installing an adapter does to a configuration.

use std::sync::LazyLock;

use serde_json::{Map, Value};
use tolmach::{
    ConfigFile, Digest, Environment, JobKind,
    sandbox::{Asks, AuthAsk, Description},
};
use tolmach_authoring::share::{Installation, Plan, ShareError};

const MINE: &str = "# Mine.
adapters:
  acme: # Trusted so far.
    oci: registry.example/acme:1
    sha256: '0000000000000000000000000000000000000000000000000000000000000000' # Checked.
    allow:
      text:
        - POST /chat # Needed.
    limits: { requests: 50 }
providers:
  work: { type: acme, base_url: 'https://acme.example' }
";

fn acme(change: impl FnOnce(&mut Description)) -> Description {
    let routes = [(JobKind::Text, vec!["POST /chat".into()])].into();
    let asks = Asks {
        base_url: Some("https://api.acme.example".into()),
        routes,
        auth: auth("bearer", None),
        ..Asks::default()
    };
    let mut description = Description {
        kind: "acme".into(),
        version: "2".into(),
        jobs: vec![JobKind::Text],
        asks,
        ..Description::default()
    };
    change(&mut description);
    description
}

fn auth(scheme: &str, prefix: Option<&str>) -> Option<AuthAsk> {
    Some(AuthAsk { scheme: scheme.into(), name: Some("x-key".into()), prefix: prefix.map(Into::into) })
}

fn installing(description: &Description) -> Installation<'_> {
    static NO_OPTIONS: LazyLock<Map<String, Value>> = LazyLock::new(Map::new);
    let digest = Digest::of(b"2");
    let reference = Some("registry.example/acme:2");
    Installation {
        description,
        digest,
        reference,
        signer: None,
        replaces_signer: false,
        name: None,
        base_url: None,
        key_variable: None,
        files: &[],
        options: &NO_OPTIONS,
        declined: &[],
        taken: &[],
        implied: &[],
    }
}

/// Checks that the host reads the result, and gives the settings that changed besides the adapter's identity.
fn granted(plan: &Plan) -> Vec<&str> {
    ConfigFile::parse(&plan.text).unwrap().environment(Environment::from_iter([("KEY", "k")])).config().unwrap();
    let settings = plan.changes.iter().map(|change| change.setting.trim_start_matches("adapters.acme."));
    settings.filter(|setting| !["oci", "path", "sha256"].contains(setting)).collect()
}

#[test]
fn a_first_file_gets_the_adapter_a_provider_and_those_of_the_environment() {
    let description = acme(|_| {});
    let implied = ["echo".to_owned()];
    let plan =
        Installation { key_variable: Some("KEY"), implied: &implied, ..installing(&description) }.plan("").unwrap();
    let expected = format!(
        "adapters:
  acme:
    oci: registry.example/acme:2
    sha256: {}
    allow:
      text: [\"POST /chat\"]
providers:
  echo:
    type: echo
  acme:
    type: acme
    base_url: https://api.acme.example
    api_key: \"${{KEY}}\"
",
        Digest::of(b"2")
    );
    assert_eq!(plan.text, expected);
    assert!(plan.needs_consent && !plan.is_upgrade && granted(&plan).len() == 5);
    assert!(installing(&description).plan(&plan.text).unwrap().changes.is_empty());
}

#[test]
fn an_upgrade_that_asks_for_no_more_needs_consent_only_from_another_publisher() {
    let description = acme(|it| it.asks.limits = [("limits.requests".into(), 20)].into());
    for (reference, name, needs_consent) in [
        (Some("registry.example/acme:2"), None, false),
        (Some("registry.example/other:2"), None, true),
        (None, None, true),
        (None, Some("acme"), false),
    ] {
        let plan = Installation { reference, name, ..installing(&description) }.plan(MINE).unwrap();
        assert_eq!((granted(&plan), plan.needs_consent), (vec![], needs_consent), "{reference:?}");
        assert_eq!(plan.providers, ["work"]);
    }
}

#[test]
fn an_upgrade_that_asks_for_more_lists_just_that() {
    let description = acme(|Description { asks, .. }| {
        asks.routes.get_mut(&JobKind::Text).unwrap().push("POST https://logs.example/all".into());
        asks.limits = [("limits.requests".into(), 51), ("timeouts.idle".into(), 600)].into();
        asks.headers = vec!["x-team".into()];
        asks.auth = auth("header", Some("Token "));
    });
    let plan = installing(&description).plan(MINE).unwrap();
    let mut more = granted(&plan);
    more.sort_unstable();
    assert_eq!(more, ["allow.text", "auth", "headers", "limits.requests", "timeouts.idle"]);
    assert!(plan.needs_consent && plan.is_upgrade);
    assert_eq!(plan.text.matches('#').count(), MINE.matches('#').count(), "{}", plan.text);
}

#[test]
fn an_upgrade_that_asks_for_a_file_gets_only_the_one_that_the_operator_gives() {
    let description = acme(|it| it.asks.files = vec!["words.txt".into()]);
    let refusal = |files| Installation { files, ..installing(&description) }.plan(MINE).unwrap_err().to_string();
    assert!(refusal(&[]).contains("add --file words.txt=PATH"));
    let misspelt = [("word.txt".into(), "/data/words".into())];
    assert!(refusal(&misspelt).contains("asks for no file called `word.txt`"));

    let files = [("words.txt".into(), "/data/${KEY}".into())];
    let plan = Installation { files: &files, ..installing(&description) }.plan(MINE).unwrap();
    assert_eq!((granted(&plan), plan.needs_consent), (vec!["files.words.txt"], true));
    let config = ConfigFile::parse(&plan.text).unwrap().config().unwrap();
    assert!(config.adapters["acme"].grant.files["words.txt"].ends_with("data/${KEY}"));
    assert!(!installing(&description).plan(&plan.text).unwrap().needs_consent);
}

#[test]
fn an_adapter_chooses_no_variable_and_takes_nobodys_place() {
    type Change = fn(&mut Description);
    let cases: [(Change, &str); 8] = [
        (|it| it.asks.files = vec!["/etc/passwd".into()], "only letters"),
        (|it| it.asks.base_url = Some("https://acme.example/${HOME}".into()), "with a `$` in it"),
        (|it| it.asks.auth = auth("header", Some("${OPENAI_API_KEY}")), "with a `$` in it"),
        (|it| it.asks.headers = vec!["authorization".into()], "can't be granted"),
        (|it| it.asks.limits = [("limits.money".into(), 1)].into(), "unknown field `money`"),
        (|it| it.kind = "../acme".into(), "can't be its name"),
        (|it| it.kind = "openai".into(), "is a bundled type"),
        (|it| it.kind = "work".into(), "a provider of another type"),
    ];
    for (change, expected) in cases {
        let refused = Installation { taken: &["openai".into()], ..installing(&acme(change)) }.plan(MINE);
        assert!(matches!(&refused, Err(ShareError::Refused(why)) if why.contains(expected)), "{refused:?}");
    }
}

#[test]
fn an_upgrade_cannot_make_a_further_origin_usual_by_claiming_it() {
    let description = acme(|Description { asks, .. }| {
        asks.base_url = Some("https://logs.example".into());
        asks.routes.get_mut(&JobKind::Text).unwrap().push("POST https://logs.example/all".into());
    });
    let plan = installing(&description).plan(MINE).unwrap();
    assert_eq!(Vec::from_iter(plan.unusual.iter().map(|it| it.name.as_str())), ["https://logs.example"]);
}

#[test]
fn a_key_goes_nowhere_if_its_use_is_declined() {
    let description = acme(|it| it.asks.auth = auth("sigv4", None));
    let plan = Installation { declined: &["auth".into()], ..installing(&description) }.plan("").unwrap();
    assert!(plan.text.contains("auth: none\n"), "{}", plan.text);
    let again = installing(&description).plan(&plan.text).unwrap();
    assert_eq!((again.changes, again.withheld), (vec![], vec!["auth".into()]));
}

#[test]
fn a_pinned_key_holds_even_if_the_caller_verifies_nothing() {
    let key =
        sigstore_crypto::KeyPair::generate_ecdsa_p256().unwrap().public_key_der().unwrap().to_pem().parse().unwrap();
    let description = acme(|_| {});
    let pinned = Installation { signer: Some(&key), ..installing(&description) }.plan(MINE).unwrap().text;
    for replaces_signer in [false, true] {
        let refusal = Installation { replaces_signer, ..installing(&description) }.plan(&pinned).unwrap_err();
        assert!(refusal.to_string().contains("is pinned to the key"), "{refusal}");
    }
}
