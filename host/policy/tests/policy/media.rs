use tolmach_core::{Job, JobKind, Media, Message, Profile, Request};
use tolmach_policy::Terms;

use crate::schemas::{relayed, terms};

#[test]
fn media_is_labelled_by_its_bytes() {
    let terms = Terms { profile: Profile::named("acme").into(), ..terms("full") };
    for (label, bytes, expected) in [
        ("image/jpeg", &b"\x89PNG\r\n\x1a\n"[..], "image/png"),
        ("image/jpg", b"\xff\xd8\xff\xe0", "image/jpeg"),
        ("application/octet-stream", b"%PDF-1.7", "application/pdf"),
        ("audio/opus", b"OggS\0", "audio/opus"),
        ("audio/pcm", b"\xff\xfb\0\0", "audio/pcm"),
        ("text/plain", b"GIF89a is a format", "text/plain"),
        ("image/png", b"unknown", "image/png"),
    ] {
        let mut job = Job::Text(Request::new([Message::user(Media::bytes(label, bytes))]));
        terms.admit(JobKind::Text, &mut job).unwrap();
        assert_eq!(job, Job::Text(Request::new([Message::user(Media::bytes(expected, bytes))])));
    }
}

#[test]
fn a_relayed_picture_is_labelled_by_its_bytes() {
    let messages = |label| {
        format!(r#"[{{"content": [{{"source": {{"data": "iVBORw0KGgoAAAANSUhE", "media_type": "{label}"}}}}]}}]"#)
    };
    let relay = |label| relayed("anthropic", "anthropic/messages", "messages", &messages(label)).unwrap();
    assert_eq!(relay("image/jpeg"), (messages("image/png"), 1));
    assert_eq!(relay("image/png"), (messages("image/png"), 0));
}
