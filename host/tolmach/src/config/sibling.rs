//! Routes on a vendor's second service, whose host differs from the base URL's only in its first label.

use std::collections::BTreeMap;

use serde::Deserialize;
use tolmach_core::JobKind;
use tolmach_policy::{Allow, AllowRule, BaseUrl};

/// A fixed URL in the grant would miss the provider's region, and would send a gateway's key to the vendor.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Sibling {
    /// The first label of the base URL's host, and that of the sibling's.
    of: String,
    is: String,
    allow: BTreeMap<JobKind, Vec<String>>,
}

impl Sibling {
    /// Its routes, which get the key. There are none beside any other host than the one that it is the sibling of.
    pub fn routes(&self, base_url: &BaseUrl) -> Option<Allow> {
        let origin = base_url.origin().to_string();
        let domain = origin.strip_prefix(&format!("https://{}.", self.of))?;
        let route = |text: &String| {
            let (method, path) = text.split_once(' ')?;
            format!("{method} https://{}.{domain}{path}", self.is).parse::<AllowRule>().ok()?.with_key(true).ok()
        };
        self.allow.iter().map(|(job, routes)| Some((*job, routes.iter().map(route).collect::<Option<_>>()?))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_key_follows_the_region_and_no_other_host() {
        let allow = [(JobKind::Models, vec!["GET /models".into()])].into();
        let sibling = Sibling { of: "run".into(), is: "list".into(), allow };
        let routes = |base_url: &str| sibling.routes(&base_url.parse().unwrap());
        let route = &routes("https://run.eu.acme.example/v1").unwrap()[&JobKind::Models][0];
        assert_eq!((route.to_string().as_str(), route.is_keyed()), ("GET https://list.eu.acme.example/models", true));
        for other in ["https://gateway.example", "http://run.eu.acme.example", "https://runner.acme.example"] {
            assert_eq!(routes(other), None, "{other}");
        }
    }
}
