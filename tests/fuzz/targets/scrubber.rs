//! No cutting of a body lets the key through, and scrubbing an error leaves its strings strings.
#![no_main]

use bytes::Bytes;
use http::StatusCode;
use tolmach_policy::{Scrubber, Secret, scrub_masked};

libfuzzer_sys::fuzz_target!(|input: (&str, Vec<(u8, u8, &str)>, u8)| {
    let (key, pieces, size) = input;
    let Ok(secret) = Secret::new(key) else { return };
    let key = secret.expose();
    // Stars are what it is overwritten with, and no real key has JSON's own characters.
    if key.len() < 16 || key.contains(['*', '"', '\\']) {
        return;
    }
    let piece = |&(from, length, other): &(u8, u8, &str)| {
        key.chars().skip(usize::from(from / 16)).take(length.into()).collect::<String>() + other
    };
    let text: String = pieces.iter().map(piece).collect();

    let mut scrubber = Scrubber::new(secret.clone());
    let chunks = text.as_bytes().chunks(usize::from(size) + 1);
    let mut passed: Vec<u8> = chunks.flat_map(|chunk| scrubber.push(Bytes::copy_from_slice(chunk))).collect();
    passed.extend(scrubber.finish());
    let passed = String::from_utf8(passed).unwrap();
    assert!(passed.len() == text.len() && !passed.contains(key));
    assert!(passed.bytes().zip(text.bytes()).all(|(now, before)| now == before || now == b'*'));

    if !text.contains(|letter: char| letter.is_control()) && !text.contains('\\') {
        let mut body = serde_json::to_vec(&text).unwrap();
        scrub_masked(&mut body, StatusCode::UNAUTHORIZED, &secret);
        assert!(!serde_json::from_slice::<String>(&body).unwrap().contains(key));
    }
});
