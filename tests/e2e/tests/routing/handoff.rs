//! A conversation that begins on one wire and goes on at another.

use serde_json::{Value, json};
use tolmach::{Message, Provider, Request, Tool};
use tolmach_mock::{CHAT_WIRES, MockVendor, Reply, Turn};
use tolmach_tests::{host, provider};

const SIGNATURE: &str = "c2lnbmVkLWJ5LXRoZS1maXJzdA==";

/// The ids of the calls and of the results in a request, on whichever wire.
fn ids(value: &Value, calls: &mut Vec<String>, results: &mut Vec<String>) {
    let text = |value: &Value| value.as_str().map(String::from);
    match value["type"].as_str() {
        Some("tool_use") => calls.extend(text(&value["id"])),
        Some("function_call") => calls.extend(text(&value["call_id"])),
        Some("function_call_output") => results.extend(text(&value["call_id"])),
        _ if value.get("function").is_some() => calls.extend(text(&value["id"])),
        _ => {}
    }
    calls.extend([&value["functionCall"]["id"], &value["toolUse"]["toolUseId"]].into_iter().filter_map(text));
    let of_results = [
        &value["tool_call_id"],
        &value["tool_use_id"],
        &value["functionResponse"]["id"],
        &value["toolResult"]["toolUseId"],
    ];
    results.extend(of_results.into_iter().filter_map(text));
    let inside =
        value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|map| map.values()));
    inside.for_each(|value| ids(value, calls, results));
}

/// Ids that their own wire allows, and as few others as may be.
fn own_id(wire: &str, number: u32) -> String {
    match wire {
        "openai" | "bedrock" => format!("functions.weather:{number}"),
        "gemini" | "ollama" => format!("{}|{number}", "long/".repeat(15)),
        _ => format!("call_{}{number}", "x".repeat(50)),
    }
}

fn takes_id(wire: &str, id: &str) -> bool {
    let only = |others: &str| id.chars().all(|c| c.is_ascii_alphanumeric() || others.contains(c));
    match wire {
        "openai" => id.len() <= 40,
        "openai-responses" => id.len() <= 64,
        "anthropic" => only("_-"),
        "bedrock" => id.len() <= 64 && only("_.:-"),
        _ => true,
    }
}

#[tokio::test]
async fn every_ordered_pair_of_wires_hands_over_tools_and_reasoning() {
    let mut vendors = Vec::new();
    let mut providers = json!({});
    for wire in CHAT_WIRES {
        let opening = Turn { reasoning: Some(("Two cities.".into(), SIGNATURE.into())), ..Turn::text("Checking.") }
            .call(&own_id(wire, 1), "weather", json!({"city": "Oslo"}))
            .call(&own_id(wire, 2), "weather", json!({"city": "Rome"}));
        // It opens a conversation, and is down by the next turn.
        let first =
            MockVendor::start(move |request| match String::from_utf8_lossy(&request.body).contains("Checking.") {
                false => opening.on(wire),
                true => Reply::status(503),
            });
        let second = MockVendor::start(move |_| Turn::text("Take a coat.").on(wire));
        for (role, vendor) in [("first", &first), ("second", &second)] {
            let mut entry = provider(wire);
            entry["base_url"] = vendor.url().into();
            providers[format!("{role}-{wire}")] = entry;
        }
        vendors.push((wire, first, second));
    }
    let pairs = CHAT_WIRES.iter().flat_map(|from| CHAT_WIRES.iter().map(move |to| (from, to)));
    let route =
        |(from, to)| (format!("{from}.{to}"), json!({"providers": [format!("first-{from}"), format!("second-{to}")]}));
    let host = host(json!({"providers": providers, "routes": pairs.map(route).collect::<Value>()}), "").await;

    for (from, first, _) in &vendors {
        for (to, _, second) in &vendors {
            let pair = format!("{from}.{to}");
            let schema = json!({"type": "object", "properties": {"city": {"type": "string"}}});
            let tools = vec![Tool::function("weather", "The weather in a city", schema)];
            let mut request = Request { tools, ..Request::prompt("Oslo or Rome?").model(&pair) };
            let opening = host.generate(request.clone()).answer().await.unwrap().message;
            assert_eq!((opening.reasoning().as_str(), opening.tool_calls().count()), ("Two cities.", 2), "{pair}");
            let only_result = Message::user(opening.tool_calls().next().unwrap().result("4 degrees"));
            request.messages.extend([opening, only_result, Message::user("Never mind Rome.")]);

            let answer = host.generate(request).answer().await.unwrap_or_else(|error| panic!("{pair}: {error}"));
            assert_eq!((answer.text().as_str(), answer.attempts.len()), ("Take a coat.", 2), "{pair}");
            let [at_home, abroad] = [first, second].map(|vendor| vendor.received().pop().unwrap().json());
            let mut calls = Vec::new();
            let mut results = Vec::new();
            ids(&abroad, &mut calls, &mut results);
            assert!(calls.len() == 2 && calls[0] != calls[1] && calls == results, "{pair}: {abroad}");
            assert!(calls.iter().all(|id| takes_id(to, id)), "{pair}: {calls:?}");

            let sent = abroad.to_string();
            let expected = ["Oslo or Rome?", "Checking.", "4 degrees", "No result was recorded", "Never mind Rome."];
            assert!(
                expected.map(|text| sent.find(text).unwrap_or_else(|| panic!("{pair}: {sent}"))).is_sorted(),
                "{sent}"
            );
            let signs = !matches!(*from, "openai" | "ollama" | "cohere");
            assert_eq!((at_home.to_string().contains(SIGNATURE), sent.contains(SIGNATURE)), (signs, false), "{pair}");
            let warned = |code| answer.warnings.iter().any(|warning| warning.code == code);
            assert!(
                warned("repaired-history") && (warned("dropped-history") || !signs),
                "{pair}: {:?}",
                answer.warnings
            );
            match *to {
                "gemini" => assert!(sent.contains("thoughtSignature"), "the placeholder is missing: {sent}"),
                "anthropic" | "bedrock" => {
                    assert!(!sent.contains("\"thinking\"") && !sent.contains("reasoningContent"))
                }
                _ => {}
            }
        }
    }
}
