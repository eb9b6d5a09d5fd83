//! MCP servers that are reached by a URL.

use serde_json::{Value, json};
use tolmach_mock::{Received, Reply, Turn};
use tolmach_tests::vendor_on_a_thread;

use crate::{Desk, run};

const TOKEN: &str = "token-0123456789";

/// A server of the newest protocol, or of one with a handshake. Its tool repeats its argument, or fails on 0.
fn server(request: &Received, is_newest: bool) -> Reply {
    let Ok(call) = serde_json::from_slice::<Value>(&request.body) else { return Reply::status(405) };
    let mut result = match call["method"].as_str().unwrap() {
        "server/discover" if is_newest => json!({"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}),
        "initialize" if !is_newest => {
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": {"name": "s", "version": "1"}})
        }
        "notifications/initialized" => return Reply::status(202),
        "tools/list" => json!({"tools": [{"name": "echo", "inputSchema": {"type": "object"}}]}),
        "tools/call" if call["params"]["arguments"]["n"] == 0 => {
            return Reply::status(400).chunk(format!("bad {TOKEN}"));
        }
        "tools/call" => json!({"content": [{"type": "text", "text": call["params"]["arguments"].to_string()}]}),
        _ => {
            return Reply::json(
                200,
                json!({"jsonrpc": "2.0", "id": call["id"], "error": {"code": -32601, "message": "no"}}),
            );
        }
    };
    if is_newest {
        result["resultType"] = "complete".into();
        result["ttlMs"] = 0.into();
        result["cacheScope"] = "private".into();
    }
    Reply::sse().data(json!({"jsonrpc": "2.0", "id": call["id"], "result": result}))
}

impl Desk {
    fn use_server(&self, server: Value) {
        let agent = json!({"allow": ["*"], "mcp_servers": {"far": server}});
        let config = json!({"providers": {"p": tolmach_tests::provider("openai")}, "agent": agent});
        self.write("config.yaml", config.to_string());
    }
}

#[test]
fn a_remote_server_gets_its_headers_and_the_model_does_not() {
    for is_newest in [false, true] {
        let far = vendor_on_a_thread(move |request| server(request, is_newest));
        let calls = Turn::default().call("1", "far__echo", json!({"n": 7})).call("2", "far__echo", json!({"n": 0}));
        let desk = Desk::with_turns(vec![calls, Turn::text("ok")]);
        desk.use_server(json!({"url": far.url(), "headers": {"authorization": "Bearer ${TOKEN}"}}));
        let ran = run(desk.agent(&["Go"]).env("TOKEN", TOKEN)).ok();

        let results = desk.tool_results();
        assert_eq!(results[0], r#"{"n":7}"#);
        assert!(results[1].contains("bad …") && !ran.err.contains(TOKEN), "{results:?} {ran:#?}");
        assert!(far.received().iter().all(|request| request.headers["authorization"] == format!("Bearer {TOKEN}")));
    }
}

#[test]
fn a_remote_servers_headers_go_nowhere_else() {
    let elsewhere = vendor_on_a_thread(|request| server(request, true));
    let location = elsewhere.url();
    let far = vendor_on_a_thread(move |_| Reply::status(307).header("location", &location));
    let desk = Desk::offline();
    desk.use_server(json!({"url": far.url(), "headers": {"x-key": TOKEN}}));
    run(&mut desk.agent(&["Go"])).failed("307");
    assert_eq!(elsewhere.connections(), 0);

    desk.use_server(json!({"url": "http://mcp.test/mcp", "headers": {"x-key": TOKEN}}));
    desk.run(&["check"]).failed("needs https://");
    desk.use_server(json!({"url": far.url(), "command": "npx"}));
    desk.run(&["check"]).failed("takes no `command`");
}
