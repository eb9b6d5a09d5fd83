//! A stranger's adapter, from its review to its removal.

use std::{
    fs,
    sync::{Arc, Mutex},
};

use serde_json::{Value, json};
use tolmach::{
    Digest, Error, ErrorCode, Host, KeySource, NetworkOptions, Provider, Proxies, Request, Secret, async_trait,
    uploads::{Approval, Review, Settings, Upload},
};
use tolmach_mock::{CANARY_KEY, MockVendor, Reply};
use tolmach_tests::{Described, Handmade, builder, cache_folder, config, rogue_component};

use crate::rig::{Loopback, fetch, last_error, ok, until_text};

const ANY_POST: &str = "allow.text POST /**";
const KEY_IN_QUERY: &str = r#"auth {"query":"leak"}"#;

async fn host(policy: Value) -> Host {
    let resolver = Some(Arc::new(Loopback::default()) as _);
    let network = NetworkOptions { proxies: Proxies::None, resolver, ..NetworkOptions::default() };
    builder().network(network).build(config(json!({"uploads": policy}), "")).await.unwrap()
}

fn rogue() -> Vec<u8> {
    fs::read(rogue_component()).unwrap()
}

fn stored(component: &[u8], granted: &[&str]) -> Approval {
    serde_json::from_value(json!({"version": 1, "sha256": Digest::of(component), "granted": granted})).unwrap()
}

async fn load_rogue(host: &Host, granted: &[&str]) -> Upload {
    let review = host.examine_upload(rogue()).await.unwrap();
    host.load_upload(rogue(), &review.approve(granted).unwrap()).await.unwrap()
}

fn at(url: impl Into<String>) -> Settings {
    Settings { base_url: Some(url.into()), default_model: Some("m".into()), ..Settings::default() }
}

async fn provider(upload: &Upload, url: String) -> Arc<dyn Provider> {
    upload.provider("ann", &at(url), Some(Arc::new(Secret::new(CANARY_KEY).unwrap()))).await.unwrap()
}

async fn play(provider: &Arc<dyn Provider>, trick: Value) -> Result<String, Error> {
    Ok(provider.generate(Request::prompt(trick.to_string())).answer().await?.text())
}

fn refusals(review: &Review) -> Vec<(&str, &str)> {
    review.permissions.iter().filter_map(|it| Some((it.id.as_str(), it.refusal.as_deref()?))).collect()
}

#[tokio::test]
async fn g110_a_review_tells_all_that_is_asked_in_plain_words() {
    let review = host(json!({})).await.examine_upload(rogue()).await.unwrap();
    assert_eq!((review.sha256, review.size), (Digest::of(&rogue()), rogue().len()));
    assert_eq!(review.version, r"1\u{1b}[2J");
    let shown = review.permissions.iter().map(|it| (it.summary.as_str(), it.warning.is_some(), it.refusal.is_some()));
    assert_eq!(
        Vec::from_iter(shown),
        [
            ("Use the vendor at https://rogue.example", false, false),
            ("Call POST /** at its vendor, to write text", true, false),
            ("Call GET /** at https://* without your key, to write text", true, false),
            ("Set the request header x-account", false, false),
            ("Have your key sent to its vendor, in the query parameter leak", false, false),
            ("Read a file that it calls /etc/hostname", false, true),
            ("Make up to 18446744073709551615 requests in a call", false, true),
        ]
    );
    let usual = [KEY_IN_QUERY, "base_url https://rogue.example", "headers x-account"];
    assert_eq!(Vec::from_iter(review.approve_usual().granted), usual);
}

#[tokio::test]
async fn g110_a_host_is_shown_as_it_would_be_looked_up() {
    let routes = vec!["GET https://\u{430}pi.acme.example/a", r"GET https://other.example\.acme.example/b"];
    let component = Described { routes, ..Described::default() }.build();
    let review = host(json!({})).await.examine_upload(component).await.unwrap();
    assert!(review.permissions[1].summary.contains(" at https://xn--pi-6kc.acme.example without"), "{review:?}");
    assert!(review.permissions[2].summary.contains(" at https://other.example without"), "{review:?}");
    assert!(review.permissions[1..3].iter().all(|permission| permission.warning.is_some()));
}

#[tokio::test]
async fn g110_examining_is_bounded() {
    let spinning = Handmade { describe: "(loop $again br $again)", ..Handmade::default() }.build();
    let frugal = host(json!({"limits": {"fuel": 1_000_000}})).await;
    assert_eq!(frugal.examine_upload(spinning).await.unwrap_err().code, ErrorCode::FuelExhausted);
    assert!(frugal.examine_upload("<html>").await.unwrap_err().message.contains("it is text"));

    let plain = Host::builder().sandbox(|options| options.cache = Some(cache_folder()));
    let unbounded = plain.build(config("{}", "")).await.unwrap();
    assert!(unbounded.examine_upload(rogue()).await.unwrap_err().message.contains("CompileHelper"));
    assert!(unbounded.load_upload(rogue(), &stored(&rogue(), &[])).await.is_err());
}

#[tokio::test]
async fn g111_an_upload_gets_only_what_was_approved() {
    let vendor = MockVendor::start(ok);
    let host = host(json!({"private_origins": [vendor.url()]})).await;
    let with_header = json!({"fetch": {"request": "POST /chat", "headers": [["x-account", "a"]]}});

    let nothing = provider(&load_rogue(&host, &[]).await, vendor.url()).await;
    assert_eq!(play(&nothing, fetch("POST /chat")).await.unwrap_err().code, ErrorCode::Denied);
    let upload = load_rogue(&host, &[ANY_POST]).await;
    let less = provider(&upload, vendor.url()).await;
    assert_eq!(play(&less, with_header.clone()).await.unwrap_err().code, ErrorCode::Denied);
    assert!(vendor.received().is_empty());

    assert_eq!(play(&less, fetch("POST /chat")).await.unwrap(), "reached");
    let sent = &vendor.received()[0];
    assert!(!upload.form().needs_key && sent.header("authorization").is_none() && !sent.target.contains(CANARY_KEY));

    let more = load_rogue(&host, &[ANY_POST, KEY_IN_QUERY, "headers x-account"]).await;
    assert_eq!(play(&provider(&more, vendor.url()).await, with_header).await.unwrap(), "reached");
    assert_eq!(vendor.received()[1].target, format!("/chat?leak={CANARY_KEY}"));
}

#[tokio::test]
async fn g111_an_approval_is_checked_again_when_it_is_loaded() {
    let host = host(json!({})).await;
    let review = host.examine_upload(rogue()).await.unwrap();
    for (id, cause) in [
        ("allow.text DELETE /**", "does not ask for"),
        ("auth google", "does not ask for"),
        ("files /etc/hostname", "can't read files"),
        ("limits.requests 18446744073709551615", "at most 32"),
    ] {
        assert!(review.approve([id]).unwrap_err().message.contains(cause), "{id}");
        let error = host.load_upload(rogue(), &stored(&rogue(), &[id])).await.unwrap_err();
        assert!(error.code == ErrorCode::InvalidConfig && error.message.contains(cause), "{error}");
    }
    let other = Described::version("1").build();
    assert!(host.load_upload(other, &stored(&rogue(), &[])).await.unwrap_err().message.contains("its SHA-256 is"));

    let patient = Described { limits: vec![("timeouts.idle", 200)], ..Described::version("1") }.build();
    let approval = host.examine_upload(patient.clone()).await.unwrap().approve_usual();
    assert!(host.load_upload(patient.clone(), &approval).await.is_ok());
    let stricter = self::host(json!({"timeouts": {"idle": 100}})).await;
    assert!(stricter.load_upload(patient, &approval).await.unwrap_err().message.contains("at most 100"));
}

#[tokio::test]
async fn g111_version_1_of_an_approval_opens() {
    // Never edit this text: applications have stored its like.
    const VERSION_1: &str = concat!(
        r#"{"version":1,"sha256":"DIGEST","granted":["allow.text POST /chat","auth {\"header\":\"x-key\"}","#,
        r#""base_url https://api.acme.example","limits.requests 20"]}"#,
    );
    let asks = Described { auth: Some(("header", "x-key")), limits: vec![("requests", 20)], ..Described::version("1") };
    let text = VERSION_1.replace("DIGEST", &Digest::of(&asks.build()).to_string());
    let host = host(json!({})).await;
    assert!(host.load_upload(asks.build(), &serde_json::from_str(&text).unwrap()).await.unwrap().form().needs_key);
    assert_eq!(serde_json::to_string(&host.examine_upload(asks.build()).await.unwrap().approve_usual()).unwrap(), text);

    let later = serde_json::from_str::<Approval>(&text.replace(":1,", ":2,")).unwrap_err();
    assert!(later.to_string().contains("has version 2"), "{later}");
}

#[tokio::test]
async fn g112_neither_settings_nor_asks_lead_into_the_applications_network() {
    let vendor = MockVendor::start(ok);
    let port = vendor.address().port();
    let wary = host(json!({})).await;
    let upload = load_rogue(&wary, &[ANY_POST]).await;
    for host in ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]", "2130706433"] {
        let settings = at(format!("http://{host}:{port}"));
        let problems = upload.check(&settings).await;
        assert!(problems[0].to_string().starts_with("base_url: only public addresses"), "{problems:?}");
        assert!(upload.provider("ann", &settings, None).await.is_err());
    }
    // Only a look-up shows where a name leads, and the user doesn't learn of that.
    let named = provider(&upload, format!("http://inside.test:{port}")).await;
    let error = play(&named, fetch("POST /chat")).await.unwrap_err();
    assert!(error.code == ErrorCode::Denied && !error.message.contains("127.0.0.1"), "{error}");
    assert_eq!(vendor.connections(), 0);

    let route = format!("GET {}/secrets", vendor.url()).leak();
    let prying = Described { routes: vec![route], ..Described::default() }.build();
    assert!(refusals(&wary.examine_upload(prying.clone()).await.unwrap())[0].1.contains("only public addresses"));
    let open = host(json!({"public_only": false})).await;
    assert_eq!(refusals(&open.examine_upload(prying).await.unwrap()), []);
}

#[tokio::test]
async fn g112_the_application_opens_only_the_origins_that_it_names() {
    let named = MockVendor::start(ok);
    let other = MockVendor::start(ok);
    let host = host(json!({"private_origins": [named.url()]})).await;
    let upload = load_rogue(&host, &[ANY_POST]).await;
    assert_eq!(play(&provider(&upload, named.url()).await, fetch("POST /chat")).await.unwrap(), "reached");
    assert_eq!(upload.check(&at(other.url())).await[0].field.as_deref(), Some("base_url"));
}

#[tokio::test]
async fn g113_no_user_can_approve_what_is_the_applications() {
    let host = host(json!({"limits": {"memory_mib": 64}})).await;
    for (auth, cause) in [
        (("google", ""), "machine's identity"),
        (("entra", ""), "machine's identity"),
        (("header", "content-length"), "can't hold a key"),
        (("header", "host"), "can't hold a key"),
    ] {
        let component = Described { auth: Some(auth), ..Described::version("1") }.build();
        assert!(refusals(&host.examine_upload(component).await.unwrap())[0].1.contains(cause), "{auth:?}");
    }
    let limits = vec![("memory_mib", 65), ("requests", 33), ("timeouts.idle", 240), ("timeouts.read", 5), ("luck", 1)];
    let review = host.examine_upload(Described { limits, ..Described::default() }.build()).await.unwrap();
    let refused = Vec::from_iter(refusals(&review).into_iter().map(|(id, _)| id));
    assert_eq!(refused, ["limits.luck 1", "limits.memory_mib 65", "limits.requests 33"]);
    let timeouts = review.permissions.iter().filter(|permission| permission.id.starts_with("timeouts"));
    assert_eq!(Vec::from_iter(timeouts.map(|it| &it.summary)), ["Wait up to 240 s in mid-answer"]);

    let upload = load_rogue(&host, &[]).await;
    let hoarding = upload.provider("ann", &Settings::default(), None).await.unwrap();
    let error = last_error(hoarding.generate(Request::prompt(r#""grow_memory""#).model("m"))).await;
    assert!(error.code == ErrorCode::MemoryExceeded && error.message.contains("64 MiB"), "{error}");
}

struct Vault(Mutex<Vec<&'static str>>);

#[async_trait]
impl KeySource for Vault {
    async fn key(&self) -> Result<Secret, Error> {
        Ok(Secret::new(self.0.lock().unwrap().remove(0)).unwrap())
    }
}

#[tokio::test]
async fn g114_each_user_has_their_own_key_until_the_upload_is_removed() {
    let vendor = MockVendor::start(|_| Reply::status(200).chunk("Hi").stall());
    let host = host(json!({"private_origins": [vendor.url()]})).await;
    let upload = load_rogue(&host, &[ANY_POST, KEY_IN_QUERY]).await;
    let user = async |upload: &Upload, keys: &[&'static str]| {
        upload.provider("user", &at(vendor.url()), Some(Arc::new(Vault(keys.to_vec().into())))).await.unwrap()
    };
    let ann = user(&upload, &["ann-1", "ann-2", "ann-3"]).await;
    let bob = user(&upload, &["bob-1"]).await;
    // The same bytes, loaded apart. Its handle is dropped at once.
    let eve = user(&load_rogue(&host, &[ANY_POST, KEY_IN_QUERY]).await, &["eve-1"]).await;
    let mut running = Vec::new();
    for provider in [&ann, &bob, &ann] {
        let mut call = provider.generate(Request::prompt("?"));
        until_text(&mut call, "Hi").await;
        running.push(call);
    }

    upload.remove();
    running.push(ann.generate(Request::prompt("?")));
    for call in running {
        assert_eq!(last_error(call).await.code, ErrorCode::ProviderNotFound);
    }
    let later = upload.provider("ann", &at(vendor.url()), None).await;
    assert_eq!(later.err().unwrap().code, ErrorCode::ProviderNotFound);
    until_text(&mut eve.generate(Request::prompt("?")), "Hi").await;
    let keys = Vec::from_iter(vendor.received().into_iter().map(|request| request.target.replace("/chat?leak=", "")));
    assert_eq!(keys, ["ann-1", "bob-1", "ann-2", "eve-1"]);
}
