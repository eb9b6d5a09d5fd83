use serde_json::{Value, json};
use tolmach_core::{Body, FinishReason};
use tolmach_dialect::openai::{ItemStore, responses_with_store};

use super::call;
use crate::*;

fn ask(store: &ItemStore, random: u128, body: &Value) -> Result<Call> {
    with_context("other", |context| {
        let context = Context { stamp: Stamp { random, unix_seconds: 0 }, profile: context.profile };
        responses_with_store(body.to_string().as_bytes(), &context, store)
    })
}

fn refer(store: &ItemStore, ids: &[&Value]) -> Result<Call> {
    let input: Vec<_> = ids.iter().map(|id| json!({"type": "item_reference", "id": id})).collect();
    ask(store, 0, &json!({"input": input}))
}

/// The id of an answer's one text.
fn say(store: &ItemStore, random: u128, fields: Value) -> Value {
    let call = ask(store, random, &with(json!({"input": "Hi"}), fields)).unwrap();
    whole(call, events(&["Yes".into()], FinishReason::Stop))["output"][0]["id"].take()
}

#[test]
fn a_turn_comes_back_whole_from_its_ids() {
    let parts = [signed(Body::Reasoning("Hm".into()), "a"), signed("Wait", "b"), signed(call("look", "{}"), "c")];
    for stream in [false, true] {
        let store = ItemStore::new(1 << 20);
        let call = ask(&store, 1, &json!({"input": "Hi", "stream": stream})).unwrap();
        let answer = events(&parts, FinishReason::ToolCalls);
        let response =
            if stream { streamed(call, answer).pop().unwrap()["response"].take() } else { whole(call, answer) };
        let ids: Vec<_> = response["output"].as_array().unwrap().iter().map(|item| &item["id"]).collect();
        let back = refer(&store, &ids).unwrap();
        assert_eq!(request(&back).messages[0].parts, parts);
        assert_eq!(warnings(&back), [""; 0]);
    }
}

#[test]
fn an_item_that_is_not_held_for_this_client_is_an_error() {
    let store = ItemStore::new(1 << 20);
    let own = store.for_owner("a");
    let kept = say(&own, 1, json!({}));
    let unkept = say(&own, 2, json!({"store": false}));
    let error = |store, ids: &[&Value]| refer(store, ids).err().unwrap().to_string();
    assert!(refer(&own, &[&kept]).is_ok());
    assert!(error(&own, &[&unkept]).contains("does not hold the item"));
    assert!(error(&own, &[&kept, &kept]).contains("the same `id`"));
    assert!(error(&own, &[&json!("msg_1")]).starts_with("unsupported"));
    assert!(error(&store.for_owner("b"), &[&kept]).contains("does not hold the item"));
}

#[test]
fn a_full_store_keeps_what_is_in_use() {
    let store = ItemStore::new(4096);
    let used = say(&store, 1, json!({}));
    let unused = say(&store, 2, json!({}));
    for random in 3..30 {
        say(&store, random, json!({}));
        assert!(refer(&store, &[&used]).is_ok());
    }
    assert!(refer(&store, &[&unused]).is_err());
}
