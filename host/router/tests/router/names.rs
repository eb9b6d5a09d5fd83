//! How models are named, listed and counted.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering},
};

use tolmach_core::{
    CallOptions, Error, ErrorCode, EventStream, Job, Message, Model, Profile, Provider, Request, Result, TokenCount,
    ToolCall, async_trait,
};
use tolmach_router::{RouteConfig, Router, Routing};

use crate::fake::*;

#[tokio::test(start_paused = true)]
async fn calls_profiles_and_reachability_agree_on_what_a_name_means() {
    let a = Fake::new("a");
    let b = Fake::new("b");
    let off = Fake::new("off").set(|s| s.enabled = false);
    let to = |target| RouteConfig::new("fallback", ["off", target]);
    let routes = [
        ("claude-*", to("a/*")),
        ("claude-*-4.5", to("b/big")),
        ("claude-x", to("b")),
        ("b", to("a")),
        ("default", to("b/d")),
    ];
    let router = builder(&[&a, &b, &off], &routes).build().unwrap();
    let routing = routing(&[&a, &b, &off], &routes);
    let cases = [
        (None, "b", "d"),
        (Some(""), "b", "d"),
        (Some("a"), "a", "m"),
        (Some("a/org/model:tag"), "a", "org/model:tag"),
        (Some("b"), "a", "m"),
        (Some("b/m2"), "b", "m2"),
        (Some("claude-haiku"), "a", "claude-haiku"),
        (Some("claude-opus-4.5"), "b", "big"),
        (Some("claude-x"), "b", "m"),
    ];
    for (name, provider, model) in cases {
        let request = Request { model: name.map(Into::into), ..Request::default() };
        let attempt = router.generate(request).answer().await.unwrap().attempts.remove(0);
        assert_eq!((attempt.provider.as_str(), attempt.model.as_deref()), (provider, Some(model)), "{name:?}");
        let profile = router.profile(name).unwrap();
        assert_eq!((profile.name.as_str(), profile.default_model.as_deref()), (provider, Some(model)));
        assert_eq!(routing.reachable(name).unwrap(), [provider]);
    }
    for name in ["nope", "nope/m", "off", "/m"] {
        let errors =
            [ask_for(&router, name).await.err(), router.profile(Some(name)).err(), routing.reachable(Some(name)).err()];
        assert_eq!(errors.map(|error| error.unwrap().code), [ErrorCode::ProviderNotFound; 3], "{name}");
    }
    assert_eq!(a.jobs()[0].model(), None, "the provider chooses its default");
}

#[test]
fn a_route_reaches_its_last_resort_and_its_escalation() {
    let local = |name| Fake::new(name).set(|s| s.local = true);
    let route = RouteConfig {
        last_resort: Some("tiny".into()),
        escalate_to: vec!["cloud/big".into()],
        ..RouteConfig::new("privacy_first", ["home", "stranger"])
    };
    let routing =
        routing(&[&local("home"), &local("tiny"), &Fake::new("stranger"), &Fake::new("cloud")], &[("r", route)]);
    assert_eq!(routing.reachable(Some("r")).unwrap(), ["home", "tiny", "cloud"]);
    assert_eq!(routing.reachable(None).unwrap().len(), 4);
}

#[tokio::test(start_paused = true)]
async fn routers_nest() {
    let inner = fallback(&[&Fake::new("a").always(fails(ErrorCode::Auth)), &Fake::new("b")]);
    let outer = Router::builder(Routing::default()).provider("eu", Arc::new(inner)).build().unwrap();
    assert_eq!(trail(&ask_for(&outer, "eu").await), "a:auth b:ok");
    assert_eq!(trail(&ask_for(&outer, "eu/b/m").await), "b:ok");
}

/// Lists one model and counts the bytes of a model's name, after failing so many times.
struct Lister(AtomicU32);

impl Lister {
    fn failing(times: u32) -> Arc<Self> {
        Arc::new(Self(times.into()))
    }

    fn answer<T>(&self, value: T) -> Result<T> {
        match self.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(1)) {
            Ok(_) => Err(Error::new(ErrorCode::Unavailable, "down")),
            Err(_) => Ok(value),
        }
    }
}

#[async_trait]
impl Provider for Lister {
    fn profile(&self, _: Option<&str>) -> Result<Arc<Profile>> {
        Ok(Profile::named("lister").into())
    }

    fn call(&self, _: Job, _: CallOptions) -> EventStream {
        Error::new(ErrorCode::Unsupported, "it only lists").into()
    }

    async fn models(&self, _: CallOptions) -> Result<Vec<Model>> {
        self.answer(vec![Model { id: "listed".into(), ..Model::default() }])
    }

    async fn count_tokens(&self, request: Request, _: CallOptions) -> Result<TokenCount> {
        self.answer(TokenCount {
            tokens: (request.model.unwrap().len() + request.messages.len()) as u64,
            estimated: false,
        })
    }
}

#[tokio::test(start_paused = true)]
async fn models_are_listed_as_callers_name_them() {
    let plain = Fake::new("plain").facts(|facts| facts.context_tokens = Some(9));
    let routes = [("fast", RouteConfig::new("fallback", ["plain"])), ("gpt-*", RouteConfig::default())];
    let router =
        builder(&[&plain], &routes).provider("flaky", Lister::failing(1)).provider("down", Lister::failing(99));
    let models = router.build().unwrap().models(CallOptions::default()).await.unwrap();
    let listed: Vec<_> = models.iter().map(|model| (model.id.as_str(), model.facts.context_tokens)).collect();
    assert_eq!(listed, [("fast", Some(9)), ("plain", Some(9)), ("plain/m", Some(9)), ("flaky/listed", None)]);

    let all_down = Router::builder(Routing::default()).provider("down", Lister::failing(99)).build().unwrap();
    assert_eq!(all_down.models(CallOptions::default()).await.unwrap_err().attempts.len(), 3);
}

#[tokio::test(start_paused = true)]
async fn a_count_is_retried_and_another_providers_is_an_estimate() {
    let routes = [("both", RouteConfig::new("fallback", ["down/a", "flaky/bb"]))];
    let router = builder(&[], &routes).provider("down", Lister::failing(99)).provider("flaky", Lister::failing(1));
    let router = router.build().unwrap();
    let count = |model| router.count_tokens(Request::default().model(model), CallOptions::default());
    assert_eq!(count("flaky/four").await.unwrap(), TokenCount { tokens: 4, estimated: false });
    assert_eq!(count("both").await.unwrap(), TokenCount { tokens: 2, estimated: true });
}

#[tokio::test(start_paused = true)]
async fn a_count_is_of_the_repaired_history() {
    let router = builder(&[], &[]).provider("p", Lister::failing(0)).build().unwrap();
    let unanswered = Message::assistant(ToolCall { id: "1".into(), name: "f".into(), arguments: "{}".into() });
    let count = router.count_tokens(Request::new([unanswered]).model("p/m"), CallOptions::default()).await.unwrap();
    assert_eq!(count.tokens, 3, "one for the model's name, and one each for the call and its result");
}
