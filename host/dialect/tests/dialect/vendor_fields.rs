//! A client's `extra`, and the forms that can hold one.

use serde_json::json;
use tolmach_core::{Media, Recipient};
use tolmach_dialect::{
    Api, Received,
    gemini::{batch_embed_contents, embed_content},
    openai::{self, FormField},
};

use super::{
    portable::{contents, generate, questions},
    *,
};

fn extra(mut call: Call) -> Value {
    serde_json::from_str(&serde_json::to_string(call.job.extra_mut()).unwrap()).unwrap()
}

fn form(fields: &[(&str, &str)]) -> Vec<FormField> {
    let field = |&(name, text): &(&str, &str)| FormField {
        name: name.into(),
        file_name: ["file", "image", "image[]", "mask", "markup"].contains(&name).then(|| "upload".into()),
        bytes: text.to_owned().into(),
        ..FormField::default()
    };
    fields.iter().map(field).collect()
}

fn edit(fields: &[(&str, &str)]) -> Result<Call> {
    with_context("other", |context| openai::image_edits_form(form(fields), context))
}

#[test]
fn every_endpoint_takes_them_for_any_type() {
    let own = json!({"acme": {"a": {"b": 1}}, "zeta": {}, "acme/beta": "x"});
    let content = json!({"content": {"parts": [{"text": "a"}]}});
    let others: [(Endpoint, Value); 7] = [
        (generate, contents(json!({}))),
        (|body, context| embed_content(body, "m", context), content.clone()),
        (|body, context| batch_embed_contents(body, "m", context), json!({"requests": [content]})),
        (openai::embeddings, json!({"input": "a"})),
        (openai::speech, json!({"input": "a"})),
        (openai::images, json!({"prompt": "a"})),
        (openai::image_edits, json!({"prompt": "a", "images": [{"image_url": "https://example.com/a.png"}]})),
    ];
    for (endpoint, body) in questions().into_iter().chain(others) {
        let call = read(endpoint, with(body, json!({"extra": own})));
        assert_eq!(warnings(&call), [""; 0]);
        assert_eq!(extra(call), own);
    }
}

#[test]
fn they_join_the_unknown_fields_of_the_clients_own_wire_and_win() {
    let body = with(questions()[0].1.clone(), json!({"user": "a", "store": true, "extra": {"acme": {"user": "b"}}}));
    for wire in ["openai", "openai-responses"] {
        let call = read_for(wire, openai::chat, &body).unwrap();
        assert_eq!(extra(call), json!({"acme": {"store": true, "user": "b"}}));
    }
}

#[test]
fn a_form_has_them_as_json_or_as_sdks_write_them() {
    let expected = json!({"acme": {"on": true, "terms": ["a", "007"], "params": {"steps": 20}}});
    let spread = [
        ("extra[acme][on]", "true"),
        ("extra[acme][terms][]", "a"),
        ("extra[acme][terms][]", "007"),
        ("extra[acme][params][steps]", "20"),
    ];
    for own in [&spread[..], &[("extra", &expected.to_string())]] {
        let heard = with_context("other", |it| openai::transcription(form(&[own, &[("file", "RIFF")]].concat()), it));
        assert_eq!(extra(heard.unwrap()), expected);
        assert_eq!(extra(edit(&[own, &[("image", "a"), ("prompt", "p")]].concat()).unwrap()), expected);
    }
    let deep = format!("extra{}", "[a]".repeat(10_000));
    assert!(edit(&[("image", "a"), (&deep, "1")]).err().unwrap().message.contains("nests more than"));
}

fn skimmed(own: Value) -> Result<tolmach_core::Relay> {
    let body = with(questions()[0].1.clone(), json!({"extra": own})).to_string();
    Ok(Received::new(Api::ChatCompletions, Stamp { random: 0, unix_seconds: 0 }, body.into()).skim()?.relay)
}

#[test]
fn they_can_set_nothing_that_the_host_decides_on() {
    for name in ["model", "MODEL", "model_id", "models", "stream", "ſtream"] {
        assert!(skimmed(json!({"acme": {name: "x"}})).unwrap_err().message.contains("can't set"), "{name}");
    }
    assert!(skimmed(json!({"tolmach/model": {}})).unwrap_err().message.contains("not for clients"));
    let named = edit(&[("image", "a"), ("prompt", "p"), ("extra[acme][model]", "x")]);
    assert!(named.err().unwrap().message.contains("can't set `model`"));
}

#[test]
fn a_relay_never_shows_a_vendor_the_fields_of_another() {
    let relayed = |own: Value, provider_type| {
        let recipient =
            Recipient { provider_type, model: None, facts: None, is_issuer: &|_| true, refused_signatures: false };
        let (request, _) = skimmed(own).unwrap().request.to_wire(&recipient).unwrap()?;
        Some(request.fields.into_iter().any(|(name, _)| name == "extra"))
    };
    assert_eq!(relayed(json!({"acme": {"a": 1}}), "zeta"), Some(false));
    assert_eq!(relayed(json!({"acme": {"a": 1}}), "acme"), None, "its own need translation");
    assert_eq!(relayed(json!({"a": 1}), "acme"), Some(true), "this is some vendor's field of that name");
}

#[test]
fn an_edit_has_its_pictures_and_its_mask() {
    let fields = [("image[]", "a"), ("mask", "m"), ("image[]", "b"), ("prompt", "7"), ("n", "2"), ("size", "4x3")];
    let Job::Image(request) = edit(&fields).unwrap().job else { panic!() };
    let upload = |bytes: &'static str| Media { name: Some("upload".into()), ..Media::bytes("image/*", bytes) };
    assert_eq!((request.inputs, request.mask), (vec![upload("a"), upload("b")], Some(upload("m"))));
    assert_eq!((&*request.prompt, request.count, request.size), ("7", Some(2), Some((4, 3))));

    assert!(edit(&[("prompt", "p")]).err().unwrap().message.contains("`image` is required"));
    assert!(edit(&[("image", "a"), ("markup", "b")]).err().unwrap().message.contains("the file `markup`"));
}
