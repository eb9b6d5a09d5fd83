//! `tolmach keys new`, `tolmach usage`, and the store between them.

use super::*;

#[test]
fn a_new_keys_spend_outlasts_a_reload_and_a_restart_and_is_shown() {
    let usage = json!({"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 1000}});
    let desk = Desk::new(move |_| openai::finish(Reply::sse().data(openai::text("Hi")).data(usage.clone()), "stop"));
    let made = run(&mut desk.bare(&["keys", "new", "=team: #1"])).ok();
    let key = made.out.trim();
    assert!(!made.err.contains(key));
    let mut provider = tolmach_tests::provider("openai");
    provider["models"] = json!({"m": {"prices": {"input": 0, "output": 1000}}});
    let entry = &made.err[made.err.find("server:\n  keys").unwrap()..];
    let config =
        format!("providers: {{p: {provider}}}\n{entry}      budget: {{usd: 1, per: month}}\n  store: ./state\n");
    desk.write("config.yaml", config);
    assert_eq!(desk.run(&["usage", "--json"]).ok().json(), json!([]));

    let mut serving = Serving::start(&desk);
    assert!(rest(serving.ask("p", key)).contains("[DONE]"));
    serving.signal(Signal::HUP);
    serving.logged("reloaded");
    assert!(rest(serving.ask("p", key)).contains("insufficient_quota"));
    serving.signal(Signal::TERM);
    assert!(serving.child.wait().unwrap().success());

    let serving = Serving::start(&desk);
    assert!(rest(serving.ask("p", key)).contains("insufficient_quota"));
    let rows = desk.run(&["usage", "--json"]).ok().json();
    assert_eq!(
        (&rows[0]["key"], &rows[0]["model"], &rows[0]["usd"]),
        (&json!("=team: #1"), &json!("p/m"), &json!(1.0))
    );
    let csv = desk.run(&["usage", "--csv", "--by", "key"]).ok().out;
    assert_eq!(csv.lines().nth(1), Some(",'=team: #1,,1,10,0,1000,1.000000"));
    assert!(desk.run(&["usage"]).ok().out.lines().last().unwrap().starts_with("total"));
    assert_eq!(desk.run(&["usage", "--json", "--key", "another"]).ok().json(), json!([]));
}

#[test]
fn a_server_starts_where_its_store_cannot_be_written() {
    let desk = Desk::offline();
    desk.write("config.yaml", "providers: {echo: {type: echo}}\nserver: {store: config.yaml/state}");
    let serving = Serving::start(&desk);
    assert!(rest(serving.ask("echo", "")).contains("[DONE]"));
    let mut probe = TcpStream::connect(&serving.address).unwrap();
    probe.write_all(b"GET /readyz HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n\r\n").unwrap();
    let ready = rest(probe);
    assert!(ready.starts_with("HTTP/1.1 200") && ready.contains("the store is down"), "{ready}");
}

#[test]
fn usage_needs_none_of_the_clients_keys() {
    let desk = Desk::offline();
    desk.write("config.yaml", "server: {store: state, keys: [{name: ci, key: '${UNSET}'}]}");
    assert!(desk.run(&["usage"]).ok().err.contains("has no usage"));
    assert_eq!(desk.files(), [""; 0]);
}
