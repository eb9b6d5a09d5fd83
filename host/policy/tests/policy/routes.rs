use http::Request;
use percent_encoding::percent_decode_str;
use proptest::prelude::*;
use tolmach_core::JobKind;
use tolmach_policy::{AllowRule, BaseUrl, Denial, Grant, GrantSettings, Permit, Reach};
use url::Url;

fn settings(base_url: &str, routes: &[&str]) -> GrantSettings {
    let allow = [(JobKind::Text, routes.iter().map(|route| route.parse().unwrap()).collect())].into();
    GrantSettings { base_url: Some(base_url.parse().unwrap()), allow, ..GrantSettings::default() }
}

fn check(settings: GrantSettings, url: &str) -> Result<Permit, Denial> {
    let (mut head, ()) = Request::get(url).body(()).map_err(|_| Denial::Url)?.into_parts();
    Grant::new(settings).unwrap().check(JobKind::Text, &mut head, true)
}

#[test]
fn templates_match_what_their_table_says() {
    let cases: [(&str, &[&str], &[&str]); 6] = [
        ("/", &["", "/"], &["/a", "x"]),
        ("/chat", &["/chat", "/chat?a=1"], &["/chat/", "/chats", "/", "//chat", "/%63hat"]),
        ("/jobs/{id}", &["/jobs/1", "/jobs/a%2Fb"], &["/jobs", "/jobs/", "/jobs/1/2"]),
        ("/m/v{n}:run", &["/m/v1:run", "/m/v:a:run"], &["/m/v:run", "/m/1:run", "/m/v1:runs", "/m/v1%3F:run"]),
        ("/m/{model+}:run/now", &["/m/a:run/now", "/m/a/b/c:run/now"], &["/m/:run/now", "/m/a:run", "/m/a:run/now/x"]),
        ("/files/**", &["/files/", "/files/a/b.png"], &["/files", "/filesx/a"]),
    ];
    for (template, fitting, others) in cases {
        let fits = |path| {
            check(
                settings("https://a.example/v1/", &[&format!("GET {template}")]),
                &format!("https://a.example/v1{path}"),
            )
        };
        assert!(
            fitting.iter().all(|path| fits(path).is_ok()) && others.iter().all(|path| fits(path).is_err()),
            "{template}"
        );
    }
}

#[test]
fn a_bad_route_says_what_is_wrong() {
    let cases = [
        ("/chat", "a method and a path"),
        ("CONNECT /", "the method must be"),
        ("POST chat", "start with `/`"),
        ("POST /chat?a=1", "no query"),
        ("POST /a/../b", "dot segments"),
        ("POST /*", "a segment is"),
        ("POST /{a}{b}", "a segment is"),
        ("POST /**/a", "must come last"),
        ("POST /{a+}/**", "only one part"),
        ("GET https://a*.example/", "the origin must be"),
        ("GET https://*a.example/", "the origin must be"),
        ("GET https://user@a.example/", "the origin must be"),
        ("GET ftp://a.example/", "the origin must be"),
    ];
    for (route, why) in cases {
        let error = route.parse::<AllowRule>().unwrap_err().to_string();
        assert!(error.contains(why), "{error}");
    }
    assert!("GET https://*.a.example/**".parse::<AllowRule>().unwrap().with_key(true).is_err());
}

#[test]
fn a_base_url_is_normalised_and_keeps_its_query_from_the_adapter() {
    let base = " HTTPS://Api.Example:443/v1//?api-version=7\n";
    assert_eq!(base.parse::<BaseUrl>().unwrap().to_string(), "https://api.example/v1");
    let permit = check(settings(base, &["GET /chat"]), "https://api.example:443/v1/chat?a=1").unwrap();
    assert_eq!(permit.target, "/v1/chat?a=1&api-version=7");
    for bad in ["localhost:8080", "api.example", "https://me:secret@a.example", "https://a.example/?key=secret"] {
        assert!(!bad.parse::<BaseUrl>().unwrap_err().to_string().contains("secret"));
    }
}

#[test]
fn g29_a_key_in_the_clear_stays_private_and_off_the_proxy() {
    let permit = |base: &str| check(settings(base, &["GET /"]), base).unwrap();
    assert_eq!(
        (permit("http://ollama:11434").reach, permit("http://ollama:11434").takes_proxy(true)),
        (Reach::Private, Ok(false))
    );
    assert_eq!(
        (permit("https://a.example").reach, permit("https://a.example").takes_proxy(false)),
        (Reach::Any, Ok(true))
    );
    assert_eq!(permit("https://[::1]").takes_proxy(true), Ok(false));
    assert!(permit("https://169.254.169.254").takes_proxy(true).is_err());

    let public = GrantSettings { public_only: true, ..settings("http://a.example", &["GET /"]) };
    assert_eq!(check(public, "http://a.example"), Err(Denial::KeyInTheClear));
    let wildcard = check(settings("https://a.example", &["GET https://*/**"]), "https://b.example/").unwrap();
    assert_eq!(
        (wildcard.takes_proxy(false), wildcard.takes_proxy(true)),
        (Err(Denial::Proxy("b.example".into())), Ok(true))
    );
}

fn pieces(pieces: &'static [&'static str]) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(pieces), 0..7).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(crate::seeded())]

    /// The server here decodes up to twice, and tidies the path as a browser would after each time.
    #[test]
    fn g22_an_allowed_path_stays_under_its_prefix(
        rest in pieces(&["/", "/", ".", "..", "%2e", "%2E", "%2f", "%5c", "\\", "%25", "2e", "2f", ";", "a", "%20", "%09", "?", "#"]),
    ) {
        if let Ok(permit) = check(settings("https://a.example/v1", &["GET /files/**"]), &format!("https://a.example/v1/files/{rest}")) {
            let mut path = permit.target.split('?').next().unwrap().to_owned();
            for _ in 0..3 {
                let tidied = Url::parse(&format!("https://a.example{path}")).unwrap();
                prop_assert!(tidied.path().starts_with("/v1/files/"), "{rest}");
                path = percent_decode_str(tidied.path()).decode_utf8_lossy().into();
            }
        }
    }

    #[test]
    fn g19_an_allowed_authority_is_one_that_was_granted(
        authority in pieces(&["a.example", "A.Example", ".cdn.example", "x", "x", ".", "@", ":443", ":80", "%2e", "[", "]", "#", "?", "\\"]),
    ) {
        let routes = ["GET /**", "GET https://*.cdn.example/**"];
        if let Ok(permit) = check(settings("https://a.example", &routes), &format!("https://{authority}/")) {
            let url = Url::parse(&format!("{}{}", permit.origin, permit.target)).unwrap();
            let host = url.host_str().unwrap();
            prop_assert!(url.port().is_none() && url.username().is_empty());
            match permit.keyed {
                true => prop_assert_eq!(host, "a.example"),
                false => prop_assert!(host.ends_with(".cdn.example") && permit.reach == Reach::Public),
            }
        }
    }

    #[test]
    fn a_route_that_parses_reads_back_the_same(text in pieces(&["GET ", "post ", "https://", "*", ".a", "/", "{a}", "{b+}", "**", ":1", "é"])) {
        if let Ok(route) = text.parse::<AllowRule>() {
            prop_assert_eq!(route.to_string().parse(), Ok(route));
        }
    }
}
