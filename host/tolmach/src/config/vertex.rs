//! Vertex AI's base URL, from the options `project` and `location`.
//!
//! The host makes it, and not the adapter, so that the grant holds the adapter to one project's models.

use serde_json::Value;
use tolmach_policy::BaseUrl;

use super::{Problem, ProviderConfig};

/// Takes those options out of a provider's settings, and completes its base URL with them.
pub(crate) fn locate(name: &str, config: &mut ProviderConfig, publisher: &str) -> Result<(), Problem> {
    let problem = |option: &str, message: &str| Problem::new(format!("providers.{name}.options.{option}"), message);
    let mut take = |option: &str, punctuation: &[u8], rule: &str| {
        let text = match config.options.remove(option) {
            None | Some(Value::Null) => return Ok(None),
            Some(Value::String(text)) => text,
            Some(other) => other.to_string(),
        };
        let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || punctuation.contains(&byte);
        let is_valid = text.starts_with(|first: char| first.is_ascii_alphanumeric()) && text.bytes().all(is_allowed);
        if is_valid { Ok(Some(text)) } else { Err(problem(option, rule)) }
    };
    let project = take("project", b"-.:", "it must be a project's id or number, such as my-project-123")?;
    let location = take("location", b"-", "it must be `global`, or a region such as europe-west4")?;
    let location = location.as_deref().unwrap_or("global");

    let is_origin = |url: &BaseUrl| url.with_query() == url.origin().to_string();
    let (origin, project) = match (&config.base_url, project) {
        (None, None) => return Err(problem("project", "it is missing; give it, or set GOOGLE_CLOUD_PROJECT")),
        (None, Some(project)) => (origin_of(location), project),
        (Some(url), Some(project)) if is_origin(url) => (url.to_string(), project),
        (Some(_), _) => return Ok(()),
    };
    let url = format!("{origin}/v1/projects/{project}/locations/{location}/publishers/{publisher}");
    config.base_url = Some(url.parse().map_err(|_| problem("location", "it makes no valid URL"))?);
    Ok(())
}

fn origin_of(location: &str) -> String {
    match location {
        "global" => "https://aiplatform.googleapis.com".into(),
        "us" | "eu" => format!("https://aiplatform.{location}.rep.googleapis.com"),
        _ => format!("https://{location}-aiplatform.googleapis.com"),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use tolmach_policy::Cloud;

    use super::*;

    fn located(settings: Value) -> Result<BaseUrl, Problem> {
        let mut config: ProviderConfig = serde_json::from_value(settings).unwrap();
        locate("p", &mut config, "google")?;
        assert!(config.options.is_empty());
        Ok(config.base_url.unwrap())
    }

    #[test]
    fn each_kind_of_location_has_its_host() {
        for (location, host) in [
            ("global", "aiplatform.googleapis.com"),
            ("eu", "aiplatform.eu.rep.googleapis.com"),
            ("europe-west4", "europe-west4-aiplatform.googleapis.com"),
        ] {
            let url = located(json!({"options": {"project": 1234, "location": location}})).unwrap();
            let path = format!("/v1/projects/1234/locations/{location}/publishers/google");
            assert_eq!(url.to_string(), format!("https://{host}{path}"));
            assert!(Cloud::Google.owns(url.origin()));
        }
    }

    #[test]
    fn only_a_bare_origin_is_completed() {
        let url = |base: &str| located(json!({"base_url": base, "options": {"project": "p"}})).unwrap().to_string();
        assert_eq!(url("https://gw.example/"), "https://gw.example/v1/projects/p/locations/global/publishers/google");
        assert_eq!(url("https://gw.example/gemini"), "https://gw.example/gemini");
    }

    #[test]
    fn no_option_can_change_the_host_or_the_path() {
        for location in ["evil.example/", "evil.example#", "a@b", "a.storage", "a:80", "", "é"] {
            let problem = located(json!({"options": {"project": "p", "location": location}})).unwrap_err();
            assert_eq!(problem.setting, "providers.p.options.location");
        }
        for project in [json!(".."), json!("p/../q"), json!("p?"), json!("p%2f"), json!(["p"]), json!(null)] {
            let problem = located(json!({"options": {"project": project}})).unwrap_err();
            assert_eq!(problem.setting, "providers.p.options.project");
        }
    }
}
