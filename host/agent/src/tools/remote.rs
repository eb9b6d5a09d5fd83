//! An MCP server that is reached by its URL.

use std::{collections::HashMap, error::Error, iter, net::IpAddr};

use reqwest::{
    Url,
    header::{HeaderName, HeaderValue},
    redirect,
};
use rmcp::{
    ClientLifecycleMode, ClientServiceExt,
    model::ProtocolVersion,
    transport::{StreamableHttpClientTransport, streamable_http_client::StreamableHttpClientTransportConfig},
};
use serde_json::{Map, Value};
use tolmach_core::lenient;

use super::mcp::{Cause, Service};
use crate::McpServer;

/// A shorter word of a header, such as `Bearer`, is no secret.
const MIN_SECRET_BYTES: usize = 8;

/// Where a server is. Its URL and its headers may both hold secrets.
pub(crate) struct Remote {
    url: Url,
    headers: HashMap<HeaderName, HeaderValue>,
}

impl Remote {
    /// Reads the settings, or says what is wrong with them.
    pub fn new(url: &str, server: &McpServer) -> Result<Self, String> {
        let url = Url::parse(url.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("needs a `url` that begins with https:// or http://")?;
        let header = |(name, value): (&String, &String)| {
            let read = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value.trim()).ok());
            let (name, mut value) = read.ok_or_else(|| format!("has a header `{name}` that HTTP doesn't allow"))?;
            value.set_sensitive(true);
            Ok((name, value))
        };
        let remote = Self { url, headers: server.headers.iter().map(header).collect::<Result<_, String>>()? };
        let has_secrets = !remote.headers.is_empty() || remote.url.password().is_some();
        if has_secrets && remote.url.scheme() == "http" && !remote.is_loopback() {
            return Err("needs https://, since its `headers` or password would cross the network in the clear".into());
        }
        Ok(remote)
    }

    pub(super) async fn connect(&self) -> Result<Service, Cause> {
        // A redirect would take the headers to wherever the server says.
        let client = reqwest::Client::builder().redirect(redirect::Policy::none());
        let client = if self.is_loopback() { client.no_proxy() } else { client };
        let config = StreamableHttpClientTransportConfig::with_uri(self.url.as_str());
        let config = config.custom_headers(self.headers.clone());
        let transport = StreamableHttpClientTransport::with_client(client.build()?, config);
        let preferred_versions = vec![ProtocolVersion::V_2026_07_28];
        let lifecycle = ClientLifecycleMode::Auto { preferred_versions, legacy_version: None };
        Ok(().serve_with_lifecycle(transport, lifecycle).await?)
    }

    /// A failure and its causes, with no secret in them. The model is told of failures too.
    pub(super) fn explain(&self, error: &(dyn Error + 'static)) -> String {
        let mut text = String::new();
        for cause in iter::successors(Some(error), |&error| error.source()).map(ToString::to_string) {
            if !text.contains(&cause) {
                text = if text.is_empty() { cause } else { format!("{text}: {cause}") };
            }
        }
        let in_headers = self.headers.values().filter_map(|value| value.to_str().ok()).flat_map(str::split_whitespace);
        let in_query = self.url.query().into_iter().flat_map(|query| query.split(['&', '=']));
        let words = in_headers.chain(self.url.path().split('/')).chain(in_query).chain(self.url.password());
        words.filter(|word| word.len() >= MIN_SECRET_BYTES).fold(text, |text, word| text.replace(word, "…"))
    }

    fn is_loopback(&self) -> bool {
        let host = self.url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    }
}

/// The arguments to give to rmcp, which holds a number in 64 bits. One that it would round is refused.
pub(super) fn arguments(json: &str) -> Result<Map<String, Value>, String> {
    let mut numbers = lenient::scalars(json).map(|range| &json[range]).filter(|scalar| !scalar.starts_with('"'));
    let survives =
        |number: &&str| number.parse::<Value>().is_ok_and(|read| digits(&read.to_string()) == digits(number));
    if let Some(number) = numbers.find(|number| !survives(number)) {
        return Err(format!("{number} has more digits than can be sent to this tool"));
    }
    serde_json::from_str(json).map_err(|error| error.to_string())
}

/// The significant digits of a number.
fn digits(number: &str) -> String {
    let mantissa = number.split(['e', 'E']).next().unwrap_or_default();
    mantissa.replace(['-', '.'], "").trim_matches('0').into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_number_that_would_change_is_refused() {
        for kept in ["0", "-1.50", "1e3", "1E+21", "0.1", "18446744073709551615", r#""123456789012345678901234""#] {
            assert!(arguments(&format!(r#"{{"a":[{kept}]}}"#)).is_ok(), "{kept}");
        }
        for changed in ["18446744073709551617", "3.14159265358979323846"] {
            assert!(arguments(&format!(r#"{{"a":[{changed}]}}"#)).unwrap_err().contains(changed));
        }
    }
}
