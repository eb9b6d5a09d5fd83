use bytes::Bytes;
use http::StatusCode;
use proptest::prelude::*;
use tolmach_policy::{InvalidSecret, Scrubber, Secret, scrub_masked};

/// Two letters make keys that overlap themselves, and texts that nearly hold them.
fn key_and_chunks() -> impl Strategy<Value = (String, Vec<String>)> {
    "[ab]{16,20}".prop_flat_map(|key| {
        let piece = prop_oneof![Just(key.clone()), Just(key[..9].to_owned()), Just(key[9..].to_owned()), "[ab\n]{0,4}"];
        let text = prop::collection::vec(piece, 0..8).prop_map(|pieces| pieces.concat());
        (Just(key), (text, prop::collection::vec(0..24_usize, 1..6)).prop_map(cut))
    })
}

fn cut((mut text, sizes): (String, Vec<usize>)) -> Vec<String> {
    let mut chunks: Vec<String> =
        sizes.iter().cycle().take(40).map(|&size| text.drain(..size.min(text.len())).collect()).collect();
    chunks.push(text);
    chunks
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn g30_any_cutting_gives_what_replacing_in_the_whole_text_gives((key, chunks) in key_and_chunks()) {
        let mut scrubber = Scrubber::new(key.parse().unwrap());
let mut given = 0;
let mut passed = Vec::new();
        for chunk in &chunks {
            given += chunk.len();
            passed.extend(scrubber.push(Bytes::from(chunk.clone())));
            let max_held = if chunk.ends_with('\n') { 0 } else { key.len() - 1 };
            prop_assert!(given - passed.len() <= max_held);
        }
        passed.extend(scrubber.finish());
        prop_assert_eq!(String::from_utf8(passed).unwrap(), chunks.concat().replace(&key, &"*".repeat(key.len())));
    }

    #[test]
    fn g31_a_masked_key_goes_and_its_json_stays_valid(
        key in "sk-[A-Za-z0-9]{20,60}",
        (start, end) in (0..12_usize, 0..8_usize),
        mask in prop::sample::select(vec!["****", "...", "…", "xxxx", "••••"]),
        before in prop::sample::select(vec![" ", "\n", "\"", "\\", "\u{1}"]),
    ) {
        let shown = format!("{}{mask}{}", &key[..start], &key[key.len() - end..]);
        let mut body = serde_json::to_vec(&format!("Wrong key:{before}{shown}{before} (401)")).unwrap();
        scrub_masked(&mut body, StatusCode::UNAUTHORIZED, &key.parse().unwrap());
        let message: String = serde_json::from_slice(&body).unwrap();
        prop_assert!(message.starts_with("Wrong key:") && message.ends_with(" (401)"), "{message}");
        prop_assert!(start + end < 2 || !message[10..message.len() - 6].contains(char::is_alphanumeric), "{message}");
    }
}

#[test]
fn an_error_that_does_not_quote_the_key_is_unchanged() {
    let key = "sk-proj-4Hq8vN2xZt7LmB5cWr9YdK3p".parse().unwrap();
    let text =
        r#"{"error":{"code":"invalid_api_key","message":"See https://docs.example/keys... or ask your task-owner."}}"#;
    for status in [StatusCode::BAD_REQUEST, StatusCode::UNAUTHORIZED] {
        let mut body = text.as_bytes().to_vec();
        scrub_masked(&mut body, status, &key);
        assert_eq!(String::from_utf8(body).unwrap(), text);
    }
}

#[test]
fn a_key_is_trimmed_and_never_shown() {
    let key = Secret::new("\u{feff} sk-123\r\n").unwrap();
    assert_eq!((key.expose(), format!("{key:?}")), ("sk-123", "Secret(…)".into()));
    assert_eq!(Secret::new(" \n").unwrap_err(), InvalidSecret::Empty);
    assert_eq!(Secret::new("sk-1\nsk-2").unwrap_err(), InvalidSecret::Character);
}
