//! What the skim passes to an adapter, and what an adapter can make the server send.

use fastrand::Rng;
use serde_json::{Map, Value, json};
use tolmach_core::{BlockKind, Event, FinishReason, Recipient, RelayedHead};
use tolmach_dialect::{Api, Received, RelayCall, Stamp};

fn skim(api: Api, body: String) -> RelayCall {
    Received::new(api, Stamp { random: 7, unix_seconds: 0 }, body.into()).skim().unwrap()
}

/// JSON in which the words that the relay looks for stand in all the wrong places.
fn random(rng: &mut Rng, depth: u8) -> Value {
    const WORDS: [&str; 12] = [
        "messages",
        "input",
        "contents",
        "role",
        "content",
        "type",
        "parts",
        "file_id",
        "item_reference",
        "encrypted_index",
        "é\"\\",
        "id",
    ];
    let word = WORDS[rng.usize(..WORDS.len())];
    match rng.u8(..if depth == 0 { 3 } else { 7 }) {
        0 => Value::Null,
        1 => rng.u64(..).into(),
        2 => word.into(),
        3 | 4 => (0..rng.u8(..3)).map(|_| random(rng, depth - 1)).collect(),
        _ => (0..rng.u8(..4)).map(|_| (WORDS[rng.usize(..WORDS.len())], random(rng, depth - 1))).collect(),
    }
}

#[test]
fn a_body_with_no_seal_changes_only_in_its_model() {
    let mut rng = Rng::with_seed(18);
    let recipient = Recipient {
        provider_type: "acme",
        model: Some("m"),
        facts: None,
        is_issuer: &|_| true,
        refused_signatures: false,
    };
    for _ in 0..2000 {
        let mut body = json!({"model": "r", "messages": random(&mut rng, 4), "input": random(&mut rng, 4)});
        let api = [Api::ChatCompletions, Api::Messages, Api::Responses][rng.usize(..3)];
        let call = skim(api, if rng.bool() { format!("{body}") } else { format!("{body:#}") });
        let (request, warnings) = call.relay.request.to_wire(&recipient).unwrap().unwrap();
        let parse = |(name, value): (String, String)| (name, serde_json::from_str(&value).unwrap());
        body["model"] = "m".into();
        assert_eq!(Value::from(request.fields.into_iter().map(parse).collect::<Map<_, _>>()), body);
        assert_eq!((warnings, call.relay.request.stored_id().filter(|id| id.starts_with("file-"))), (vec![], None));
    }
}

#[test]
fn an_adapter_cannot_make_the_server_send_a_page() {
    let cases = [
        (Api::ChatCompletions, "application/json"),
        (Api::Speech, "application/octet-stream"),
        (Api::Images, "application/json"),
    ];
    for (api, expected) in cases {
        let mut reply = skim(api, "{}".into()).reply;
        let page = BlockKind::Media { media_type: "text/html".into(), url: None };
        let events = vec![
            Event::Relayed(RelayedHead::default()),
            Event::BlockStart { index: 0, kind: page },
            Event::Bytes { index: 0, bytes: "<script>".into() },
            Event::block_end(0),
            Event::done(FinishReason::Stop),
        ];
        reply.write(events, &mut Vec::new()).unwrap();
        assert_eq!(reply.content_type(), expected);
    }
}
