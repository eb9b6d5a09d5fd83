//! Asking the host to exchange the key for a short-lived token.

use crate::{Auth, Description, json};

/// A form that the host posts to a token server. The vendor then gets the answer's `access_token` as a bearer token.
///
/// The host fills in `{key}`, the parts `{id}` and `{secret}` of a key `ID:SECRET`, those parts as `{basic}`
/// credentials, and a fresh `{uuid}`. The adapter sees neither the key nor the token.
///
/// ```
/// # use tolmach_sdk::{Description, TokenExchange};
/// let exchange = TokenExchange::client_credentials("https://id.acme.example/token").field("scope", "models");
/// let description = Description::new("1.0.0").token_exchange(exchange);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct TokenExchange {
    url: String,
    form: Vec<(String, String)>,
    headers: Vec<(String, String)>,
}

impl TokenExchange {
    /// An empty form for this URL.
    pub fn new(url: &str) -> Self {
        Self { url: url.into(), form: Vec::new(), headers: Vec::new() }
    }

    /// OAuth's client credentials, for a key `CLIENT_ID:CLIENT_SECRET`.
    pub fn client_credentials(url: &str) -> Self {
        Self::new(url)
            .field("grant_type", "client_credentials")
            .field("client_id", "{id}")
            .field("client_secret", "{secret}")
    }

    /// Adds a field to the form, as in `field("apikey", "{key}")`.
    pub fn field(mut self, name: &str, value: &str) -> Self {
        self.form.push((name.into(), value.into()));
        self
    }

    /// Adds a header, as in `header("authorization", "Basic {basic}")`.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }
}

impl Description {
    /// Says that the vendor wants a token, and how the key is exchanged for one. It takes the place of [`auth`](Self::auth).
    #[must_use]
    pub fn token_exchange(mut self, exchange: TokenExchange) -> Self {
        let text = json::object(|object| {
            object.field("url", &exchange.url);
            for (group, pairs) in [("form", &exchange.form), ("headers", &exchange.headers)] {
                if !pairs.is_empty() {
                    let mut group = object.object(group);
                    pairs.iter().for_each(|(name, value)| _ = group.field(name, value));
                }
            }
        });
        self.asks.extra.push(("tolmach/token".into(), text));
        self.auth(Auth { scheme: "token".into(), name: None, prefix: None })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn an_exchange_is_asked_for_as_the_operator_would_write_it() {
        let exchange = TokenExchange::new("https://id.example").field("scope", "a \"b\"").header("rquid", "{uuid}");
        let asks = Description::new("1").token_exchange(exchange).asks;
        let (key, text) = &asks.extra[0];
        let expected =
            json!({"url": "https://id.example", "form": {"scope": "a \"b\""}, "headers": {"rquid": "{uuid}"}});
        assert_eq!((key.as_str(), text.parse::<Value>().unwrap()), ("tolmach/token", expected));
        assert_eq!(asks.auth.unwrap().scheme, "token");
    }
}
