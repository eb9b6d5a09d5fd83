//! What few adapters need, and a person should look at twice.

use serde_json::Value;
use tolmach_policy::{Limits, Timeouts};
use url::Url;

use super::Ask;
use crate::config::least_value;

/// A limit above this many times its default is unusual.
pub(super) const MAX_USUAL_FACTOR: u64 = 4;

/// Something unusual that an adapter asks for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unusual {
    /// The name by which it is declined: an origin, a route, a limit such as `limits.fuel`, or `auth`.
    pub name: String,
    /// What granting it means, in our words.
    pub meaning: String,
}

impl Ask {
    /// What is unusual about it, if anything. `home` is the [`origin`] of the base URL.
    pub fn unusual(&self, home: Option<&str>) -> Option<Unusual> {
        match self {
            Self::Route(_, route) => Unusual::route(route, home),
            Self::Auth(auth) => Unusual::auth(auth, home),
            Self::Limit { group, name, value } => Unusual::limit(group, name, *value),
            Self::BaseUrl(_) | Self::Header(_) | Self::File(_) => None,
        }
    }
}

impl Unusual {
    fn route(route: &str, home: Option<&str>) -> Option<Self> {
        let (method, target) = route.trim().split_once(char::is_whitespace)?;
        let target = target.trim_start();
        if target.starts_with('/') {
            let first = target.split('/').nth(1).unwrap_or_default();
            let is_open = target.ends_with("**") || first.starts_with('{') && first.ends_with('}');
            let meaning = "it can call, with your key, paths that it doesn't name".into();
            return is_open.then(|| Self { name: format!("{} {target}", method.to_uppercase()), meaning });
        }
        let name = origin(target).unwrap_or_else(|| target.into());
        let place = if name.contains('*') { "any host that matches" } else { "this further host" };
        (Some(name.as_str()) != home).then(|| Self { name, meaning: format!("it can send your prompts to {place}") })
    }

    fn limit(group: &str, limit: &str, value: u64) -> Option<Self> {
        let name = format!("{group}.{limit}");
        let default = least_value(Limits::default(), Timeouts::default(), group, limit)?;
        let meaning = format!("it asks for {value}, where the default is {default}");
        (value > default * MAX_USUAL_FACTOR).then_some(Self { name, meaning })
    }

    fn auth(auth: &Value, home: Option<&str>) -> Option<Self> {
        let meaning = match (auth["token"]["url"].as_str(), auth.get("sigv4")) {
            (Some(url), _) => {
                let issuer = origin(url).unwrap_or_else(|| url.into());
                (Some(issuer.as_str()) != home)
                    .then(|| format!("your key is sent to {issuer}, in exchange for a token"))
            }
            (_, Some(_)) => Some("it acts in your AWS account, with its provider's credentials".into()),
            _ => None,
        };
        Some(Self { name: "auth".into(), meaning: meaning? })
    }

    /// Whether granting it would bring back any of what was declined under this name.
    pub fn overlaps(&self, declined: &str) -> bool {
        let covers = |pattern: &str, name: &str| match (pattern.split_once(" /"), pattern.split_once('*')) {
            (Some((method, _)), _) => name.split_once(" /").is_some_and(|(other, _)| other == method),
            (_, Some((start, end))) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
            _ => pattern == name,
        };
        covers(&self.name, declined) || covers(declined, &self.name)
    }
}

/// A URL's origin, in one spelling.
pub fn origin(url: &str) -> Option<String> {
    let url = Url::parse(url).ok()?;
    let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
    Some(format!("{}://{}{port}", url.scheme(), url.host_str()?.trim_end_matches('.')))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use serde_json::json;

    use super::*;

    const HOME: Option<&str> = Some("https://api.acme.example");

    #[test]
    fn a_route_is_named_by_its_origin_however_that_is_spelled() {
        for (route, expected) in [
            ("POST /chat", None),
            ("POST /models/{model+}:generate", None),
            ("GET https://API.acme.example:443/models", None),
            ("post   /**", Some("POST /**")),
            ("GET /{anything+}", Some("GET /{anything+}")),
            ("POST https://Logs.example.:443/{id}", Some("https://logs.example")),
            ("GET http://api.acme.example/models", Some("http://api.acme.example")),
            ("GET https://*.cdn.example:8443/**", Some("https://*.cdn.example:8443")),
            ("GET https://*/**", Some("https://*")),
        ] {
            assert_eq!(Unusual::route(route, HOME).map(|it| it.name).as_deref(), expected, "{route}");
        }
    }

    #[test]
    fn every_limit_has_a_default_to_compare_with() {
        let time = Some(Duration::from_secs(1));
        let timeouts = Timeouts { connect: time, first_token: time, idle: time, read: time, total: time };
        for (group, all) in [("limits", json!(Limits::default())), ("timeouts", json!(timeouts))] {
            for limit in all.as_object().unwrap().keys() {
                assert!(Unusual::limit(group, limit, u64::MAX).is_some(), "{limit}");
            }
        }
        assert!(
            Unusual::limit("limits", "requests", 32).is_none() && Unusual::limit("limits", "requests", 33).is_some()
        );
    }

    #[test]
    fn a_key_that_goes_elsewhere_is_unusual() {
        let exchange = |url| Unusual::auth(&json!({"token": {"url": url}}), HOME).map(|it| it.meaning);
        assert_eq!(exchange("https://api.acme.example/token"), None);
        assert!(exchange("https://iam.example/token").unwrap().contains("sent to https://iam.example,"));
        assert!(Unusual::auth(&json!({"sigv4": {"service": "s3"}}), HOME).is_some());
        assert!(Unusual::auth(&json!("bearer"), HOME).is_none());
    }
}
