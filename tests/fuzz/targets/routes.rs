//! Any route parses or fails cleanly, and any URL that is let through is inside its grant for any server.
#![no_main]

use percent_encoding::percent_decode_str;
use tolmach_core::JobKind;
use tolmach_policy::{AllowRule, Grant, GrantSettings, Permit, Reach};
use url::Url;

fn check(routes: Vec<AllowRule>, url: &str) -> Option<Permit> {
    let base_url = "https://a.b/v1".parse().ok();
    let allow = [(JobKind::Text, routes)].into();
    let (mut head, ()) = http::Request::get(url).body(()).ok()?.into_parts();
    Grant::new(GrantSettings { base_url, allow, ..GrantSettings::default() })
        .unwrap()
        .check(JobKind::Text, &mut head, true)
        .ok()
}

libfuzzer_sys::fuzz_target!(|input: (&str, u8, &str)| {
    let (template, start, rest) = input;
    let url = ["https://", "https://a.b/v1/f/", "https://a.b/v1/m/", "https://x.c.d/f/"][usize::from(start % 4)]
        .to_owned()
        + rest;
    if let Ok(route) = format!("GET {template}").parse() {
        check(vec![route], &url);
    }

    let routes = ["GET /f/**", "GET /m/{model}:run", "GET https://*.c.d/f/**"].map(|route| route.parse().unwrap());
    let Some(permit) = check(routes.into(), &url) else { return };
    let sent = Url::parse(&format!("{}{}", permit.origin, permit.target)).unwrap();
    let host = sent.host_str().unwrap();
    assert!(sent.port().is_none() && sent.username().is_empty());
    assert!(if permit.keyed { host == "a.b" } else { host.ends_with(".c.d") && permit.reach == Reach::Public });
    assert!(!permit.keyed || sent.query_pairs().all(|(name, _)| !name.eq_ignore_ascii_case("key")));

    let decoded = sent.join(&percent_decode_str(sent.path()).decode_utf8_lossy()).unwrap();
    for path in [sent.path(), decoded.path()] {
        let is_model = path.starts_with("/v1/m/") && path.ends_with(":run");
        assert!(if permit.keyed { path.starts_with("/v1/f/") || is_model } else { path.starts_with("/f/") }, "{url}");
    }
});
