use std::{
    fs,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use serde_json::json;
use tokio::sync::Notify;
use tolmach_local::{FetchProgress, ModelError};
use tolmach_mock::{
    MockVendor, Received, Reply,
    hub::{self, COMMIT, REPOSITORY},
};
use tolmach_tiny_model::TinyModel;

use crate::{Files, Home, changed, gguf};

const WEIGHTS: &str = "/storage/model.safetensors";

fn usual() -> Files {
    TinyModel::seeded(1).to_folder("F32", 1)
}

/// A hub on which `fault` may answer for the weights. It gets their bytes, and how often they were asked for before.
fn hub_with(files: Files, fault: impl Fn(&[u8], usize) -> Option<Reply> + Send + Sync + 'static) -> (MockVendor, Home) {
    let asked = AtomicUsize::new(0);
    let hub = MockVendor::start(move |request| {
        let faulty = || fault(&files["model.safetensors"], asked.fetch_add(1, Ordering::SeqCst));
        (request.target == WEIGHTS).then(faulty).flatten().unwrap_or_else(|| hub::reply(&files, request))
    });
    let home = Home::new(Some(hub.url()));
    (hub, home)
}

fn ranges(hub: &MockVendor) -> Vec<String> {
    let range = |request: Received| request.header("range").unwrap_or("all").to_owned();
    hub.received().into_iter().filter(|request| request.target == WEIGHTS).map(range).collect()
}

async fn is_right(home: &Home) -> bool {
    let downloaded = fs::read(home.get(REPOSITORY).await.unwrap()).unwrap();
    downloaded == fs::read(home.convert(&usual()).await.unwrap()).unwrap()
}

#[tokio::test]
async fn a_model_lands_in_the_usual_cache_and_then_needs_no_network() {
    let mut files = changed(TinyModel::seeded(1).to_folder("BF16", 2), "tokenizer_config.json", |it| *it = json!({}));
    files.insert("chat_template.jinja".into(), "apart".into());
    let (hub, home) = hub_with(files.clone(), |_, _| None);
    fs::create_dir(home.path("hf")).unwrap();
    fs::write(home.path("hf/token"), "hf_secret\n").unwrap();

    let (path, same) = tokio::try_join!(home.get(REPOSITORY), home.get(REPOSITORY)).unwrap();
    assert!(path == same && gguf::read(&path).metadata["tokenizer.chat_template"] == "apart");
    let cache = home.path("hf/hub/models--acme--tiny");
    assert_eq!(fs::read_to_string(cache.join("refs/main")).unwrap(), COMMIT);
    for (name, bytes) in &files {
        let link = cache.join("snapshots").join(COMMIT).join(name);
        assert!(fs::read(&link).unwrap() == *bytes && fs::read_link(&link).unwrap().starts_with("../../blobs"));
    }
    let (stored, asked): (Vec<_>, Vec<_>) =
        hub.received().into_iter().partition(|it| it.target.starts_with("/storage"));
    assert_eq!(stored.len(), files.len(), "two at once fetch each file once");
    assert!(stored.iter().all(|request| request.header("authorization").is_none()));
    assert!(asked.iter().all(|request| request.header("authorization") == Some("Bearer hf_secret")));

    hub.forget();
    for emptied in ["converted", "hf"] {
        assert_eq!(home.get(REPOSITORY).await.unwrap(), path);
        fs::remove_dir_all(home.path(emptied)).unwrap();
    }
    assert_eq!((home.get(REPOSITORY).await.unwrap(), hub.received().len()), (path, 0));
}

#[tokio::test]
async fn a_download_that_was_dropped_goes_on_where_it_was() {
    let (hub, home) = hub_with(usual(), |bytes, asked| {
        (asked == 0).then(|| Reply::status(200).chunk(bytes[..70_000].to_vec()).stall())
    });
    let store = home.store();
    let source = REPOSITORY.into();
    let arrived = Arc::new(Notify::new());
    let ring = arrived.clone();
    tokio::select! {
        outcome = store.get(&source, move |FetchProgress { done, .. }| if done == 70_000 { ring.notify_one() }) => panic!("{outcome:?}"),
        () = arrived.notified() => {}
    }
    assert!(is_right(&home).await);
    assert_eq!(ranges(&hub), ["all", "bytes=70000-"]);
}

#[tokio::test]
async fn a_connection_that_stalls_is_made_again_even_if_ranges_are_ignored() {
    let (hub, mut home) = hub_with(usual(), |bytes, asked| {
        let whole = Reply::status(200);
        Some(if asked == 0 { whole.chunk(bytes[..70_000].to_vec()).stall() } else { whole.chunk(bytes.to_vec()) })
    });
    home.hub.download_timeout = Duration::from_secs(3);
    assert!(is_right(&home).await);
    assert_eq!(ranges(&hub), ["all", "bytes=70000-"]);
}

#[tokio::test]
async fn wrong_bytes_are_never_kept() {
    type Fault = fn(&[u8]) -> Reply;
    let faults: [(Fault, _); 4] = [
        (|bytes| Reply::status(200).chunk(vec![0; bytes.len()]), "not the file that the hub described"),
        (|_| Reply::status(200).chunks(std::iter::repeat(vec![0; 4096].into())), "not the file that the hub described"),
        (|bytes| Reply::status(206).header("content-range", "bytes 9-").chunk(bytes[9..].to_vec()), "another part"),
        (|_| Reply::status(503), "it answered 503"),
    ];
    for (fault, words) in faults {
        let (_hub, home) = hub_with(usual(), move |bytes, asked| (asked == 0).then(|| fault(bytes)));
        let outcome = home.get(REPOSITORY).await;
        assert!(matches!(&outcome, Err(ModelError::Unavailable(why)) if why.contains(words)), "{words}: {outcome:?}");
        assert!(is_right(&home).await);
    }
}

#[tokio::test]
async fn a_gguf_file_in_a_repository_is_used_as_it_is() {
    let file = TinyModel::seeded(1).to_gguf();
    let (_hub, home) = hub_with([("q8/tiny.gguf".into(), file.clone())].into(), |_, _| None);
    for name in [format!("{REPOSITORY}/q8/tiny.gguf"), format!("{REPOSITORY}@{COMMIT}/q8/tiny.gguf")] {
        assert!(fs::read(home.get(&name).await.unwrap()).unwrap() == file);
    }
}

#[tokio::test]
async fn a_failure_says_why_before_any_weights_are_fetched() {
    let (hub, mut home) =
        hub_with(changed(usual(), "config.json", |it| it["hidden_size"] = json!(1 << 20)), |_, _| None);
    let fails = async |home: &Home, name: &str, words: &str| {
        let error = home.get(name).await.unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    };
    fails(&home, REPOSITORY, "can't be run").await;
    fails(&home, "acme/secret", "set HF_TOKEN").await;
    fails(&home, "acme/tiny/absent.gguf", "the hub has no absent.gguf in acme/tiny@main").await;
    assert!(ranges(&hub).is_empty());

    let described = |tag, size| {
        Reply::status(200).header("x-repo-commit", COMMIT).header("etag", tag).header("x-linked-size", size)
    };
    let odd = MockVendor::replying([described("../../x", "1"), described("x", "4000000000")]);
    home.hub.endpoint = odd.url().replace("//", "//ann:secret@");
    fails(&home, "acme/other", &format!("from {} failed: it gave no commit, tag and size", odd.url())).await;
    fails(&home, "acme/other/large.gguf", "take 3815 MiB").await;
    home.hub.offline = true;
    fails(&home, "acme/other", "HF_HUB_OFFLINE").await;
    assert_eq!(odd.received().len(), 2);
}

#[tokio::test]
async fn a_rate_limit_and_storage_on_the_hubs_own_origin_are_no_obstacle() {
    let files = usual();
    let asked = AtomicUsize::new(0);
    let hub = MockVendor::start(move |request| {
        if asked.fetch_add(1, Ordering::SeqCst).is_multiple_of(3) {
            return Reply::status(429).header("ratelimit", "\"resolvers\";r=0;t=0");
        }
        hub::reply(&files, request)
    });
    assert!(is_right(&Home::new(Some(hub.url().replace("127.0.0.1", "localhost")))).await);
}
