//! The request that exchanges a key for a token.

use std::{collections::BTreeMap, fmt};

use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Method, header};
use serde::{Deserialize, Serialize};
use tolmach_core::{Error, ErrorCode};

use super::template::{Placeholder, fill};
use crate::{
    BaseUrl, Fault, InvalidGrant, Origin, Outgoing, Permit, Reach, Secret,
    grant::{Url, is_operators_header},
    secrets::percent_encoded,
};

/// A form that is posted to a token server: `{ url: URL, form: { NAME: TEXT }, headers: { NAME: TEXT } }`.
///
/// A text may hold `{key}`, the parts `{id}` and `{secret}` of a key `ID:SECRET`, those parts as `{basic}`
/// credentials, and a fresh `{uuid}`.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Written", into = "Written")]
pub struct TokenExchange {
    written: Written,
    origin: Origin,
    /// The path and query.
    target: String,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an exchange: `url`, and `form` or `headers`")]
struct Written {
    url: String,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    form: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    headers: BTreeMap<String, String>,
}

impl TokenExchange {
    /// The token server, which gets the key.
    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// The request and its body. `random` makes its `{uuid}`.
    pub fn request(&self, key: &Secret, random: u128, public_only: bool) -> Result<(Outgoing, Bytes), Error> {
        let filled = |template: &str| {
            fill(template, |name| Placeholder::named(name)?.value(key, random))
                .ok_or_else(|| Error::new(ErrorCode::Auth, "the key must be CLIENT_ID:CLIENT_SECRET"))
        };
        let mut fields = Vec::new();
        for (name, template) in &self.written.form {
            fields.push(format!("{}={}", percent_encoded(name), percent_encoded(&filled(template)?)));
        }
        let mut headers = HeaderMap::new();
        headers.insert(header::ACCEPT, HeaderValue::from_static("application/json"));
        for (name, template) in &self.written.headers {
            // Both were checked, and a key is printable ASCII.
            if let (Ok(name), Ok(mut value)) = (name.parse::<HeaderName>(), HeaderValue::try_from(filled(template)?)) {
                value.set_sensitive(true);
                headers.insert(name, value);
            }
        }
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/x-www-form-urlencoded"));

        let reach = Reach::of(&self.origin, public_only, true).map_err(Fault::from)?;
        let permit = Permit { origin: self.origin.clone(), target: self.target.clone(), keyed: true, reach };
        Ok((Outgoing::new(permit, Method::POST, headers), fields.join("&").into()))
    }
}

impl TryFrom<Written> for TokenExchange {
    type Error = InvalidGrant;

    /// The errors repeat no value, since one may be a secret.
    fn try_from(written: Written) -> Result<Self, InvalidGrant> {
        let invalid = |why: &str| InvalidGrant(why.into());
        if written.url.contains(['{', '}']) {
            return Err(invalid("the token URL can't hold a placeholder"));
        }
        let origin = written.url.parse::<BaseUrl>()?.origin;
        // A base URL loses a slash at its end, which some token servers need.
        let Url { path, query, .. } = Url::parse(written.url.trim())?;
        let target = query.map_or_else(|| path.clone(), |query| format!("{path}?{query}"));

        for (name, template) in &written.headers {
            if !name.parse().is_ok_and(|name| is_operators_header(&name)) || HeaderValue::try_from(template).is_err() {
                return Err(invalid("one of the exchange's `headers` is not valid, or is the host's to set"));
            }
        }
        let mut sends_key = false;
        for template in written.form.values().chain(written.headers.values()) {
            let note = |name: &str| {
                sends_key |= Placeholder::named(name)?.is_secret();
                Some(String::new())
            };
            fill(template, note)
                .ok_or_else(|| invalid("the placeholders are {key}, {id}, {secret}, {basic} and {uuid}"))?;
        }
        // Otherwise its own text would be the credential, and every user's provider would get tokens with it.
        if !sends_key {
            return Err(invalid("the exchange must send the `api_key`, as {key}, {secret} or {basic}"));
        }
        Ok(Self { written, origin, target })
    }
}

impl From<TokenExchange> for Written {
    fn from(exchange: TokenExchange) -> Self {
        exchange.written
    }
}

impl fmt::Debug for TokenExchange {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("TokenExchange").field("origin", &self.origin).finish_non_exhaustive()
    }
}
