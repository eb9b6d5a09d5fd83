//! What an adapter asks for, in words that a person can judge.

use serde::Deserialize;
use serde_json::Value;
use tolmach_core::JobKind;
use tolmach_policy::{AllowRule, Auth, BaseUrl};

use super::{Ask, origin};

impl Ask {
    /// What the adapter may do if this is granted. A host is spelled as it would be looked up, so a lookalike shows.
    pub fn summary(&self) -> String {
        match self {
            Self::BaseUrl(url) => {
                let url = url.parse::<BaseUrl>().map_or_else(|_| url.clone(), |url| url.with_query());
                format!("Use the vendor at {url}")
            }
            Self::Route(job, text) => format!("Call {}, to {}", route(text), purpose(*job)),
            Self::Header(name) => format!("Set the request header {name}"),
            Self::Auth(asked) => auth(asked),
            Self::File(name) => format!("Read a file that it calls {name}"),
            Self::Limit { group, name, value } => limit(&format!("{group}.{name}"), *value),
        }
    }
}

fn route(text: &str) -> String {
    let Ok(rule) = text.parse::<AllowRule>() else { return text.into() };
    if rule.is_relative() {
        return format!("{rule} at its vendor");
    }
    let rule = rule.to_string();
    let (method, url) = rule.split_once(' ').unwrap_or_default();
    let path = url.splitn(4, '/').nth(3).unwrap_or_default();
    format!("{method} /{path} at {} without your key", origin(url).as_deref().unwrap_or(url))
}

fn purpose(job: JobKind) -> String {
    let words = match job {
        JobKind::Text => "write text",
        JobKind::Speech => "speak",
        JobKind::Transcription => "transcribe",
        JobKind::Image => "make images",
        JobKind::Embedding => "embed",
        JobKind::Models => "list models",
        JobKind::Tokens => "count tokens",
        other => other.as_str(),
    };
    words.into()
}

fn auth(asked: &Value) -> String {
    match Auth::deserialize(asked) {
        Ok(Auth::None) => "Call its vendor with no key".into(),
        Ok(Auth::Bearer) => "Have your key sent to its vendor, as a bearer token".into(),
        Ok(Auth::Header { name, .. }) => format!("Have your key sent to its vendor, in the header {name}"),
        Ok(Auth::Query(name)) => format!("Have your key sent to its vendor, in the query parameter {name}"),
        Ok(Auth::SigV4(scope)) => format!("Have its requests signed with your AWS key, for {}", scope.service),
        Ok(Auth::Token(exchange)) => format!("Have your key exchanged for a token at {}", exchange.origin()),
        Ok(Auth::Google | Auth::Entra) => "Act as this machine, in its cloud account".into(),
        _ => format!("Have your key sent as {asked}"),
    }
}

fn limit(name: &str, value: u64) -> String {
    let (verb, what) = match name {
        "limits.input_mib" => ("Take", "MiB of input in a call"),
        "limits.fuel" => ("Run", "instructions in a call"),
        "limits.memory_mib" => ("Use", "MiB of memory in a call"),
        "limits.requests" => ("Make", "requests in a call"),
        "limits.request_mib" => ("Send", "MiB in a call"),
        "limits.response_mib" => ("Receive", "MiB in a call"),
        "limits.output_mib" => ("Give", "MiB of output in a call"),
        "limits.concurrency" => ("Run", "calls at once"),
        "timeouts.connect" => ("Wait", "s for a connection"),
        "timeouts.first_token" => ("Wait", "s for an answer to start"),
        "timeouts.idle" => ("Wait", "s in mid-answer"),
        "timeouts.read" => ("Wait", "s for a short reply"),
        "timeouts.total" => ("Take", "s for a call"),
        _ => return format!("Set {name} to {value}"),
    };
    format!("{verb} up to {value} {what}")
}
