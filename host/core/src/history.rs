//! The stored form of a conversation.

use serde::{Deserialize, Deserializer, Serialize, de::Error};
use smart_default::SmartDefault;

use crate::Message;

const VERSION: u32 = 1;

/// A conversation to store as JSON. It carries the format's version, so that every later tolmach can read it.
#[derive(Clone, Debug, SmartDefault, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct History {
    /// The format's version.
    #[serde(deserialize_with = "known_version")]
    #[default(VERSION)]
    version: u32,
    /// The turns, oldest first.
    pub messages: Vec<Message>,
}

impl From<Vec<Message>> for History {
    fn from(messages: Vec<Message>) -> Self {
        Self { version: VERSION, messages }
    }
}

fn known_version<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    match u32::deserialize(deserializer)? {
        VERSION => Ok(VERSION),
        other => Err(D::Error::custom(format!("this history has version {other}; this tolmach reads {VERSION}"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Body, MediaSource};

    /// Never edit this text: applications have stored its like.
    const VERSION_1: &str = concat!(
        r#"{"version":1,"messages":["#,
        r#"{"role":"user","parts":[{"body":{"text":"What is this?"},"cache":{"ttl_seconds":300}},"#,
        r#"{"body":{"media":{"media_type":"image/png","source":{"bytes":"AAEC"},"name":"a.png"}}}]},"#,
        r#"{"role":"assistant","parts":[{"body":{"reasoning":"Look."},"replay":{"issuer":"ab12","data":"sig"}},"#,
        r#"{"body":{"text":"A dot."},"citations":[{"url":"https://example.com","title":null,"quote":"dot"}]},"#,
        r#"{"body":{"custom":{"kind":"acme/search","data":{"z":1,"a":2}}}},"#,
        r#"{"body":{"tool_call":{"id":"c1","name":"zoom","arguments":"{\"by\":2"}}}]},"#,
        r#"{"role":"user","parts":[{"body":{"tool_result":"#,
        r#"{"call_id":"c1","name":"zoom","output":[{"text":"no"}],"is_error":true}}}],"extra":{"acme/name":"x"}}]}"#,
    );

    #[test]
    fn version_1_opens_whole() {
        let history: History = serde_json::from_str(VERSION_1).unwrap();
        let image = history.messages[0].media().next().unwrap();
        assert_eq!(image.source, MediaSource::Bytes(vec![0, 1, 2].into()));
        assert_eq!(history.messages[1].parts[0].body, Body::Reasoning("Look.".into()));
        assert_eq!(serde_json::to_string(&history).unwrap(), VERSION_1);
    }

    #[test]
    fn a_later_version_is_named() {
        let error = serde_json::from_str::<History>(r#"{"version":2,"messages":[]}"#).unwrap_err();
        assert!(error.to_string().contains("has version 2"), "{error}");
    }
}
