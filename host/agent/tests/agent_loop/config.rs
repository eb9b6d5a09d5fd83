//! The configuration as JSON.

use serde_json::{from_str, from_value, json, to_string};
use tolmach_agent::AgentConfig;

#[test]
fn it_goes_through_json_both_ways_and_debug_hides_secrets() {
    let server = json!({"command": "notes", "args": ["--key=hush"], "env": {"KEY": "hush"}, "cwd": "/", "tools": []});
    let config: AgentConfig = from_value(json!({
        "model": "chat", "safe_mode": "home", "instructions": "Be brief.", "max_steps": 3, "max_tokens": 9000,
        "max_seconds": 60, "context_tokens": 4000, "allow": ["notes__*"], "tool_timeout": 5, "max_tool_output": 100,
        "parallel_tools": 2, "mcp_servers": {"notes": server},
        "phases": [{"name": "planning", "instructions": "Plan.", "model": "big", "max_steps": 1, "tools": true}],
    }))
    .unwrap();
    for config in [AgentConfig::default(), config] {
        assert_eq!(from_value::<AgentConfig>(json!(config)).unwrap(), config);
        assert_eq!(from_str::<AgentConfig>(&to_string(&config).unwrap()).unwrap(), config);
        assert!(!format!("{config:?}").contains("hush"));
    }
}
