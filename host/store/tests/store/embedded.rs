//! The store of one machine.

use std::fs;

use futures_util::FutureExt;
use tempfile::TempDir;
use tokio::time::advance;

use super::*;

#[tokio::test(start_paused = true)]
async fn a_rate_lifts_when_its_refusal_says_and_no_sooner() {
    let store = Store::memory();
    let tokens = Call { key: "tokens", ..call(Limits { tokens_per_minute: Some(30), ..Limits::default() }) };
    for _ in 0..3 {
        assert_eq!(spend(&store, with_rate(3), 1).await + spend(&store, tokens, 1).await, 2);
        advance(Duration::from_secs(10)).await;
    }
    let large = Call { estimate: Estimate { tokens: 20, usd: 0.0 }, ..tokens };
    for (call, seconds) in [(with_rate(3), 30), (large, 10)] {
        assert_eq!(store.admit(call).await.unwrap_err().retry_after, Duration::from_secs(seconds));
        advance(Duration::from_secs(seconds - 1)).await;
        assert_eq!(spend(&store, call, 1).await, 0);
        advance(Duration::from_secs(1)).await;
        assert_eq!(spend(&store, call, 3).await, 1);
    }
}

#[tokio::test]
async fn a_folder_that_cannot_be_made_keeps_no_server_from_starting_and_loses_nothing() {
    let parent = TempDir::new().unwrap();
    let obstacle = parent.path().join("obstacle");
    fs::write(&obstacle, "").unwrap();
    let location = Location::Folder(obstacle.join("state"));
    let store = Store::open(&location).await.unwrap();
    assert_eq!(spend(&store, with_budget(3.0), 5).await, 3);
    assert!(store.flush().await.unwrap_err().to_string().contains("obstacle"));
    assert_eq!((store.health().is_up(), store.health().unwritten_usd), (false, 3.0));

    fs::remove_file(&obstacle).unwrap();
    eventually(async || store.health().is_up()).await;
    assert_eq!((recorded(&location).await, store.health().unwritten_usd), (3.0, 0.0));
}

#[tokio::test]
async fn no_call_waits_for_a_database_that_is_locked() {
    let folder = TempDir::new().unwrap();
    let location = Location::Folder(folder.path().into());
    let store = Store::open(&location).await.unwrap();
    let other = rusqlite::Connection::open(folder.path().join("usage.sqlite")).unwrap();
    other.execute_batch("BEGIN EXCLUSIVE").unwrap();
    assert_eq!(spend(&store, with_budget(100.0), 200).now_or_never(), Some(100));
    other.execute_batch("COMMIT").unwrap();
    eventually(async || recorded(&location).await == 100.0).await;
}

#[tokio::test]
async fn a_file_that_is_no_database_is_left_alone() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("usage.sqlite");
    fs::write(&file, "notes ".repeat(1000)).unwrap();
    let store = Store::open(&Location::Folder(folder.path().into())).await.unwrap();
    assert_eq!(spend(&store, with_budget(1.0), 2).await, 1);
    assert!(store.flush().await.unwrap_err().to_string().contains("not a database"));
    assert_eq!(fs::read_to_string(&file).unwrap(), "notes ".repeat(1000));
}

#[tokio::test]
async fn reading_makes_no_folder_and_the_last_clone_writes_what_is_left() {
    let parent = TempDir::new().unwrap();
    let location = Location::Folder(parent.path().join("state"));
    assert_eq!(recorded(&location).await, 0.0);
    assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 0);
    spend(&Store::open(&location).await.unwrap(), Call::default(), 3).await;
    eventually(async || recorded(&location).await == 3.0).await;
}
