use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use super::*;
use crate::{Config, ErrorCode, Result, TextRequest};

fn body(extra: Value, write: impl FnOnce(&mut Object)) -> Result<String> {
    let config = Config { provider_type: "acme".into(), base_url: None, options: "{}".into(), extra: Vec::new() };
    let extra = vec![("other".into(), r#"{"leak":1}"#.into()), ("acme".into(), extra.to_string())];
    let payload = config.json(&TextRequest { extra, ..TextRequest::default() }, |body| {
        write(body);
        Ok(())
    })?;
    Ok(String::from_utf8(payload.to_vec()).unwrap())
}

fn sample(body: &mut Object) {
    body.field("a", 1).field("none", None::<u32>).field("empty", Vec::<String>::new());
    body.object("config").field("top", 0.5).object("deep").field("x", true);
    body.array("images").item(DataUrl("image/png", b"abc")).object().field("schema", Raw("{ }"));
    body.field("z", Joined(["x", "y"], "\n"));
}

#[test]
fn only_what_is_set_is_written() {
    let expected = r#"{"a":1,"config":{"top":0.5,"deep":{"x":true}},"images":["data:image/png;base64,YWJj",{"schema":{ }}],"z":"x\ny"}"#;
    assert_eq!(body(json!({}), sample).unwrap(), expected);
}

#[test]
fn the_callers_fields_merge_replace_and_remove_with_no_name_twice() {
    let extra = json!({"a": null, "config": {"top": 1, "deep": {"y": 2}}, "images": [], "new": "n"});
    let expected = r#"{"config":{"deep":{"x":true,"y":2},"top":1},"z":"x\ny","images":[],"new":"n"}"#;
    assert_eq!(body(extra, sample).unwrap(), expected);
    assert!(!body(json!({"config": null}), sample).unwrap().contains("config"));
    assert_eq!(body(json!([1]), sample).unwrap_err().code, ErrorCode::InvalidRequest);
}

#[test]
fn an_options_fields_lose_to_the_callers() {
    let merged =
        body(json!({"a": 2, "o": {"x": 2}}), |body| _ = body.merge(r#"{"a":3,"b":3,"o":{"x":3,"y":3}}"#).field("b", 4));
    assert_eq!(merged.unwrap(), r#"{"a":2,"b":3,"o":{"x":2,"y":3}}"#);
}

#[test]
fn strings_borrow_and_bear_half_a_surrogate_pair() {
    let texts: Vec<Str> = parse(r#"["plain", "a\n\ud83e\udd89", "\ud83e"]"#).unwrap();
    assert!(matches!(texts[0].0, std::borrow::Cow::Borrowed("plain")));
    assert_eq!(&*texts[1], "a\n🦉");
    assert_eq!(&*texts[2], "\u{fffd}");
}

#[test]
fn a_parse_error_never_quotes_the_body() {
    let error = parse::<Vec<u8>>(r#""a \"secret\" page""#).unwrap_err();
    assert_eq!(error.code, ErrorCode::BadResponse);
    assert!(!error.message.contains("secret") && !error.message.contains("page"), "{}", error.message);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_string_reads_back(text in "([\\x00-\\x23\\\\\\]\\x7f¢ܜ山🦉]|[a-z]{1,12}){0,30}") {
        prop_assert_eq!(serde_json::from_str::<String>(&to_string(&text)).unwrap(), text);
    }
}

#[test]
fn one_field_is_read_or_fails_as_a_whole_answer_does() {
    let count = |text| super::field::<u64>(text, "count").map_err(|error| error.code.clone());
    assert_eq!(count(r#"{"other":[],"count":3}"#), Ok(3));
    assert_eq!(count(r#"{"error":{"code":"invalid_api_key"}}"#), Err(crate::ErrorCode::Auth));
    for text in ["{}", "[3]", r#"{"count":"3"}"#, r#"{"count":3}x"#] {
        assert_eq!(count(text), Err(crate::ErrorCode::BadResponse), "{text}");
    }
}

#[test]
fn half_an_emoji_a_mark_and_a_whole_float_are_read() {
    let mut runner = proptest::test_runner::TestRunner::deterministic();
    let units = prop::collection::vec(prop::sample::select(vec![0xd83d_u16, 0xde00, 0x5c, 0x22, 0x2e, 0x30]), 0..8);
    let check = |units: Vec<u16>| {
        let escape = |unit: &u16| match char::from_u32((*unit).into()) {
            Some(plain) => plain.escape_default().to_string(),
            None => format!("\\u{unit:04x}"),
        };
        let written: String = units.iter().map(escape).collect();
        let text = String::from_utf16_lossy(&units);
        let json = format!("\u{feff}[\"{written}\", 12.00, 1.05]");
        prop_assert_eq!(parse::<(String, u32, f64)>(&json).unwrap(), (text.clone(), 12, 1.05));
        let quoted = format!("\"{written}\"");
        prop_assert_eq!(&*parse::<Str>(&quoted).unwrap(), &*text);
        Ok(())
    };
    runner.run(&units, check).unwrap();
    assert_eq!(parse::<u32>("1.5").unwrap_err().code, ErrorCode::BadResponse);
}
