//! The API's version and its betas.

use tolmach_sdk::{http::Request, *};

use crate::Anthropic;

const DEFAULT_VERSION: &str = "2023-06-01";
/// The same version on Vertex AI, where later ones have their usual names.
const DEFAULT_VERTEX_VERSION: &str = "vertex-2023-10-16";
/// The version in which `temperature` and `top_p` became errors. Versions are dates, so they sort as text.
const WITHOUT_SAMPLING: &str = "2026-10-21";

pub const HEADER_RULE: &str = "must be printable ASCII, and not empty";

pub struct Headers {
    version: String,
    beta: String,
    is_vertex: bool,
}

pub fn is_header_word(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| matches!(byte, b' '..=b'~'))
}

/// Whether a request has one of the betas under which a block can end as `incomplete`.
pub fn may_abandon_blocks(request: &Request) -> bool {
    let mut betas = request.headers.iter().filter(|(name, _)| name == "anthropic-beta");
    betas.any(|(_, names)| names.contains("fallback") || names.contains("resumption"))
}

impl Anthropic {
    /// A request's version replaces the option's, and its betas add to the option's.
    pub(crate) fn headers(&self, config: &Config, extra: &Extra) -> Result<Headers> {
        let given = |name: &str| {
            let is_key = |key: &str| key.split_once('/') == Some((&config.provider_type, name));
            let Some((key, value)) = extra.iter().find(|(key, _)| is_key(key)) else { return Ok(None) };
            match json::parse::<String>(value) {
                Ok(word) if word.is_empty() => Ok(None),
                Ok(word) if is_header_word(&word) => Ok(Some(word)),
                _ => Err(Error::invalid_request(format!("`extra.{key}` must be a string of printable ASCII"))),
            }
        };
        Ok(self.headers_with(given("version")?.as_deref(), given("beta")?.as_deref()))
    }

    pub(crate) fn headers_with(&self, version: Option<&str>, beta: Option<&str>) -> Headers {
        let version = version.or(self.version.as_deref()).unwrap_or(DEFAULT_VERSION).into();
        let asked = beta.unwrap_or_default();
        let further = asked.split(',').map(str::trim).filter(|name| !self.beta.iter().any(|known| known == name));
        let names: Vec<_> =
            self.beta.iter().map(String::as_str).chain(further).filter(|name| !name.is_empty()).collect();
        Headers { version, beta: names.join(","), is_vertex: self.vertex }
    }
}

impl Headers {
    pub fn allow_sampling(&self) -> bool {
        self.version == DEFAULT_VERTEX_VERSION || &*self.version < WITHOUT_SAMPLING
    }

    /// The body's `anthropic_version`, which Vertex AI takes in place of the header.
    pub fn version_in_body(&self) -> Option<&str> {
        self.is_vertex.then(|| if self.version == DEFAULT_VERSION { DEFAULT_VERTEX_VERSION } else { &self.version })
    }

    pub fn add_to(self, request: Request) -> Request {
        let request = if self.is_vertex { request } else { request.header("anthropic-version", self.version) };
        if self.beta.is_empty() { request } else { request.header("anthropic-beta", self.beta) }
    }
}
