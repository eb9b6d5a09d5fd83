//! Adding an adapter from a server on loopback that has its own certificate authority.

use tolmach::Digest;
use tolmach_mock::{MockVendor, Reply};
use tolmach_tests::on_a_thread;

use super::{bundled, config, desk};

#[test]
fn a_component_comes_only_over_verified_tls() {
    let desk = desk();
    desk.write("config.yaml", "ca_file: roots.pem\n");
    let serve = |name: &str| {
        let plain = format!("{}/some.wasm", desk.vendor.url());
        on_a_thread(|| {
            MockVendor::start_tls(&[name], move |request| match request.target.as_str() {
                "/latest" => Reply::status(302).header("location", "/some.wasm"),
                "/plain" => Reply::status(302).header("location", &plain),
                _ => Reply::status(200).chunk(bundled("openai")),
            })
        })
    };
    let server = serve("127.0.0.1");
    let misnamed = serve("files.example");
    let before = config(&desk);
    let add = |from: &MockVendor, path: &str, trusted: &MockVendor| {
        desk.write("roots.pem", trusted.authority_pem().unwrap());
        let url = format!("https://{}{path}", from.address());
        desk.run(&["adapter", "add", &url, "--name", "acme", "--yes"])
    };
    add(&server, "/latest", &misnamed).failed("invalid peer certificate");
    add(&misnamed, "/latest", &misnamed).failed("not valid for name");
    assert!(server.received().is_empty() && misnamed.received().is_empty());
    add(&server, "/plain", &server).failed("not https");
    assert!(desk.vendor.received().is_empty() && config(&desk) == before);

    add(&server, "/latest", &server).ok();
    assert!(config(&desk).contains(&Digest::of(bundled("openai")).to_string()));
    desk.run(&["check"]).ok();
}
