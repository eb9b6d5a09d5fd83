//! The `local` adapter in routes, with tiny models from files and from a mock hub.

use std::{
    fs,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::sync::OnceCell;
use tolmach::{
    Answer, CallOptions, CancellationToken, ErrorCode, Event, EventStream, Host, HostBuilder, Job, Provider,
    ProviderConfig, Request, Tool,
};
use tolmach_mock::{MockVendor, Reply, hub, openai};
use tolmach_tests::{builder, config, own_cache, provider};
use tolmach_tiny_model::TinyModel;

/// A hub whose one model says "Paris.", and a folder for what comes from it.
struct Place {
    folder: TempDir,
    hub: MockVendor,
    is_up: Arc<AtomicBool>,
}

impl Place {
    async fn new() -> Self {
        // This compiles the adapter into the cache that all tests share.
        static COMPILED: OnceCell<()> = OnceCell::const_new();
        let compile = async || drop(builder().models_on_demand().build(config("providers: {local: {}}", "")).await);
        COMPILED.get_or_init(compile).await;
        let files = TinyModel::saying("Paris.").to_folder("BF16", 1);
        let is_up = Arc::new(AtomicBool::new(true));
        let up = is_up.clone();
        let hub = MockVendor::start(
            move |it| if up.load(Ordering::SeqCst) { hub::reply(&files, it) } else { Reply::reset() },
        );
        let folder = tempfile::tempdir().unwrap();
        own_cache(folder.path());
        Self { folder, hub, is_up }
    }

    fn builder(&self) -> HostBuilder {
        let builder = builder().sandbox(|options| options.cache = Some(self.folder.path().into()));
        builder.hub(|it| {
            it.offline = false;
            it.endpoint = self.hub.url();
            it.cache = Some(self.folder.path().join("hf"));
        })
    }

    fn file(&self, name: &str, model: &TinyModel) -> String {
        let path = self.folder.path().join(name);
        fs::write(&path, model.to_gguf()).unwrap();
        path.display().to_string()
    }

    async fn host(&self, text: Value, url: &str) -> Host {
        self.builder().build(config(text, url)).await.unwrap()
    }
}

async fn ask(host: &Host, model: &str, prompt: &str) -> tolmach::Result<Answer> {
    host.generate(Request::prompt(prompt).model(model)).answer().await
}

fn warnings(answer: &Answer) -> Vec<&str> {
    answer.warnings.iter().map(|warning| warning.code.as_str()).collect()
}

async fn next_text(stream: &mut EventStream) {
    while !matches!(stream.next().await.filter(|event| !event.is_terminal()).unwrap(), Event::Text { .. }) {}
}

#[tokio::test]
async fn a_last_resort_gets_its_model_early_and_answers_when_all_else_is_down() {
    let place = Place::new().await;
    let vendor = MockVendor::replying([openai::streamed(&["Lyon."]), Reply::status(503), Reply::reset()]);
    let text = json!({
        "providers": {"a": provider("openai"), "b": provider("anthropic"), "local": {"default_model": hub::REPOSITORY}},
        "routes": {"chat": {"providers": ["a", "b"], "last_resort": "local"}},
    });
    let host = place.host(text, &vendor.url()).await;
    assert_eq!(ask(&host, "chat", "?").await.unwrap().text(), "Lyon.");
    // No call has reached it, yet the weights come.
    while !place
        .folder
        .path()
        .join(format!("hf/models--acme--tiny/snapshots/{}/model.safetensors", hub::COMMIT))
        .exists()
    {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }

    place.is_up.store(false, Ordering::SeqCst);
    let answer = ask(&host, "chat", "?").await.unwrap();
    assert_eq!((answer.text().as_str(), warnings(&answer)), ("Paris.", vec!["last-resort"]));
    assert_eq!(Vec::from_iter(answer.attempts.iter().map(|attempt| &attempt.provider)), ["a", "b", "local"]);
}

#[tokio::test]
async fn privacy_first_stays_here_until_the_prompt_does_not_fit() {
    let place = Place::new().await;
    let vendor = MockVendor::start(|_| openai::streamed(&["Far away."]));
    let local =
        json!({"default_model": place.file("a.gguf", &TinyModel::saying("Here.")), "options": {"context_tokens": 100}});
    let text = json!({
        "providers": {"far": provider("openai"), "local": local},
        "routes": {"private": {"strategy": "privacy_first", "escalate_to": ["far"]}},
    });
    let host = place.host(text, &vendor.url()).await;
    assert_eq!(ask(&host, "private", "I am ann@acme.example").await.unwrap().text(), "Here.");
    assert!(vendor.received().is_empty() && place.hub.received().is_empty());

    let answer = ask(&host, "private", &"I am ann@acme.example. ".repeat(5)).await.unwrap();
    assert_eq!((answer.text().as_str(), warnings(&answer)), ("Far away.", vec!["escalated"]));
    assert_eq!(answer.attempts[0].code, Some(ErrorCode::ContextLength));
    assert_eq!(vendor.received()[0].json()["messages"][0]["content"], "I am [EMAIL_1]. ".repeat(5));
}

#[tokio::test]
async fn g43_a_request_reaches_only_the_models_that_the_operator_named() {
    let place = Place::new().await;
    let [named, routed, other] = ["Named.", "Routed.", "Other."].map(|text| place.file(text, &TinyModel::saying(text)));
    let text = json!({
        "providers": {"local": {"default_model": "mine", "files": {"mine": named}}},
        "routes": {"routed": {"providers": [format!("local/{routed}")]}, "any-*": {"providers": ["local/*"]}},
    });
    let host = place.host(text, "").await;
    for (model, text) in [("local", "Named."), ("local/mine", "Named."), ("routed", "Routed.")] {
        assert_eq!(ask(&host, model, "?").await.unwrap().text(), text);
    }
    for model in
        [format!("local/{other}"), format!("local/{}", hub::REPOSITORY), "any-one/tiny".into(), "local/*".into()]
    {
        assert_eq!(ask(&host, &model, "?").await.unwrap_err().code, ErrorCode::ModelNotFound, "{model}");
        let counted = host.count_tokens(Request::prompt("?").model(&model), CallOptions::default()).await;
        assert_eq!(counted.unwrap_err().code, ErrorCode::ModelNotFound);
    }

    let users = ProviderConfig { default_model: Some(other), ..ProviderConfig::new("local") };
    assert_eq!(host.make_provider("theirs", &users).await.err().unwrap().code, ErrorCode::InvalidConfig);
    let namesake = host.make_provider("local", &users).await.unwrap();
    assert_eq!(namesake.generate(Request::prompt("?")).answer().await.unwrap().text(), "Named.");
    assert!(place.hub.received().is_empty());
}

#[tokio::test]
async fn a_model_on_demand_shows_progress_and_is_not_fetched_in_vain() {
    let place = Place::new().await;
    let text = json!({"providers": {"local": {"default_model": hub::REPOSITORY, "max_retries": 0, "limits": {"concurrency": 2}}}});
    let host = place.builder().lazy().build(config(text, "")).await.unwrap();
    let with_tools = Request { tools: vec![Tool::function("f", "", json!({}))], ..Request::prompt("?") };
    assert_eq!(host.generate(with_tools).answer().await.unwrap_err().code, ErrorCode::Unsupported);
    assert!(host.models(CallOptions::default()).await.unwrap().iter().any(|model| model.id == "local/acme/tiny"));
    assert!(place.hub.received().is_empty());

    place.is_up.store(false, Ordering::SeqCst);
    let error = ask(&host, "local", "?").await.unwrap_err();
    assert!(error.code == ErrorCode::Unavailable && error.message.contains("can't get the model acme/tiny"), "{error}");

    place.is_up.store(true, Ordering::SeqCst);
    let mut events = host.generate(Request::prompt("?"));
    let first = events.next().await;
    assert!(
        matches!(&first, Some(Event::Progress(it)) if it.message.as_ref().unwrap().starts_with("downloading")),
        "{first:?}"
    );
    assert_eq!(ask(&host, "local", "?").await.unwrap().text(), "Paris.", "a caller who pauses holds nobody up");
    assert_eq!(events.answer().await.unwrap().text(), "Paris.");
    let count = host.count_tokens(Request::prompt("?"), CallOptions::default()).await.unwrap();
    assert_eq!((count.tokens, count.estimated), (20, false));
}

#[tokio::test(flavor = "current_thread")]
async fn g44_a_long_generation_shares_its_thread_queues_its_like_and_can_be_cancelled() {
    let place = Place::new().await;
    let endless = place.file("endless.gguf", &TinyModel::endless().with("llama.context_length", 1_000_000));
    let local =
        json!({"default_model": endless, "options": {"context_tokens": 1_000_000}, "limits": {"concurrency": 1}});
    let host = place.host(json!({"providers": {"local": local, "echo": {}}}), "").await;
    let start = |prompt: String, cancel: &CancellationToken| {
        let options = CallOptions { cancel: Some(cancel.clone()), ..CallOptions::default() };
        host.call(Job::Text(Request::prompt(prompt).model("local")), options)
    };

    // Reading this prompt would take many minutes, and writing the next answer longer.
    let first = CancellationToken::new();
    let second = CancellationToken::new();
    let mut reading = start("la ".repeat(100_000), &first);
    assert!(matches!(reading.next().await, Some(Event::Progress(_))));
    let reading = tokio::spawn(reading.answer());
    let mut writing = start("Sing".into(), &second);
    tokio::select! {
        biased;
        event = writing.next() => panic!("it has no slot, yet gave {event:?}"),
        answer = ask(&host, "echo", "ping") => assert!(answer.unwrap().text().contains("ping")),
    }
    first.cancel();
    assert_eq!(reading.await.unwrap().unwrap_err().code, ErrorCode::Cancelled);

    next_text(&mut writing).await;
    let writing = tokio::spawn(writing.answer());
    assert!(ask(&host, "echo", "ping").await.is_ok() && !writing.is_finished());
    second.cancel();
    let error = writing.await.unwrap().unwrap_err();
    assert!(error.code == ErrorCode::Cancelled && error.attempts[0].usage.output_tokens > Some(0), "{error:?}");
}
