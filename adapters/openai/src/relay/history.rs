//! What in a conversation this server would refuse. Translation knows how to mend each, so such a request goes that way.

use tolmach_sdk::{CallIds, Config, ModelFacts, RelayRequest, json::Str, relay::JsonKey};

use super::is_preset;
use crate::{
    OpenAi,
    options::{Documents, IdRule, ReasoningReplay},
};

pub fn obstacle(options: &OpenAi, config: &Config, request: &RelayRequest, facts: &ModelFacts) -> Option<&'static str> {
    let messages = request.text("messages")?;
    let has = |key| JsonKey::new(key).is_set_in(messages);
    let count = |key| JsonKey::new(key).set_in(messages).count();
    let roles = || JsonKey::new("\"role\"").values::<Str>(messages).collect::<Vec<_>>();

    let is_known_vendor = is_preset(config) || facts.is_gpt();
    let limits_ids = match options.call_ids {
        IdRule::Short => is_known_vendor,
        IdRule::Nine => true,
        IdRule::Any => false,
    };
    let rule = CallIds::from(options.call_ids);
    if limits_ids && JsonKey::new("\"tool_call_id\"").values::<Str>(messages).any(|id| !rule.accepts(&id)) {
        return Some("the id of a call");
    }
    let lacks_reasoning = match options.reasoning_replay {
        ReasoningReplay::Own => false,
        ReasoningReplay::Required => has_call_without_reasoning(messages),
        ReasoningReplay::Never => count("\"reasoning_content\"") + count("\"reasoning\"") > 0,
    };
    if lacks_reasoning {
        return Some("earlier reasoning");
    }
    if options.acknowledge_results && roles().windows(2).any(|pair| &*pair[0] == "tool" && &*pair[1] == "user") {
        return Some("a user's words after a tool's result");
    }
    if options.named_tool_choice == Some(false) && request.text("tool_choice").is_some_and(|it| it.starts_with('{')) {
        return Some("a named tool");
    }
    if options.documents == Documents::DocumentUrl && has("\"file\"") {
        return Some("a document");
    }
    if is_preset(config) && roles().iter().any(|role| &**role == "developer") {
        return Some("a developer's message");
    }
    (is_known_vendor && !options.cache_hints && has("\"cache_control\"")).then_some("a cache mark")
}

fn has_call_without_reasoning(messages: &str) -> bool {
    #[derive(serde::Deserialize)]
    struct Message<'a> {
        tool_calls: Option<Vec<serde::de::IgnoredAny>>,
        #[serde(borrow)]
        reasoning_content: Option<&'a tolmach_sdk::json::RawValue>,
    }
    let lacks = |message: &Message| {
        message.tool_calls.as_ref().is_some_and(|calls| !calls.is_empty())
            && message.reasoning_content.is_none_or(|text| text.get() == "\"\"")
    };
    JsonKey::new("\"tool_calls\"").is_set_in(messages)
        && serde_json::from_str::<Vec<Message>>(messages).is_ok_and(|messages| messages.iter().any(lacks))
}
