//! How a vendor wants its key.

use std::{fmt, sync::Arc};

use http::{HeaderMap, HeaderName, HeaderValue, header};
use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, MapAccess, Visitor, value::MapAccessDeserializer},
};

use super::{is_operators_header, query};
use crate::{
    Cloud, TokenExchange,
    secrets::{Secret, percent_encoded},
};

/// How a vendor wants its key.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Auth {
    /// `none`: it wants none.
    None,
    /// `bearer`: in `Authorization`.
    #[default]
    Bearer,
    /// `{ header: NAME, prefix: "Token " }`.
    Header {
        /// The header.
        name: HeaderName,
        /// What stands before the key.
        prefix: String,
    },
    /// `{ query: NAME }`.
    Query(String),
    /// `{ sigv4: { service: bedrock } }`. The key is `ACCESS_KEY_ID:SECRET_ACCESS_KEY`, and perhaps `:SESSION_TOKEN`.
    SigV4(SigV4),
    /// `{ token: { url: URL, form: … } }`: the key is exchanged for a bearer token, and the vendor gets only that.
    Token(Arc<TokenExchange>),
    /// `google`: a bearer token from Google's default credentials, unless the provider has a key, which is one.
    Google,
    /// `entra`: the same from Microsoft Entra ID.
    Entra,
}

/// The scope of an AWS signature.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SigV4 {
    /// The signing name, such as `bedrock`.
    pub service: String,
    /// Taken from a host like `SERVICE.REGION.amazonaws.com` if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub region: Option<String>,
}

impl Auth {
    /// The cloud whose identity can take the place of a key.
    pub fn cloud(&self) -> Option<Cloud> {
        match self {
            Self::SigV4(_) => Some(Cloud::Aws),
            Self::Entra => Some(Cloud::Entra),
            Self::Google => Some(Cloud::Google),
            _ => None,
        }
    }

    /// Adds the key to a request's path and query, or to its headers. A signature needs a clock, so it is not made here.
    pub(crate) fn apply(&self, key: &Secret, target: &mut String, headers: &mut HeaderMap) {
        let (name, prefix) = match self {
            Self::None | Self::SigV4(_) => return,
            Self::Query(name) => {
                return query::append(target, &format!("{}={}", percent_encoded(name), percent_encoded(key.expose())));
            }
            Self::Bearer | Self::Token(_) | Self::Google | Self::Entra => (header::AUTHORIZATION, "Bearer "),
            Self::Header { name, prefix } => (name.clone(), prefix.as_str()),
        };
        if let Ok(mut value) = HeaderValue::try_from([prefix, key.expose()].concat()) {
            // Keeps it out of logs, and out of the HTTP/2 header table that other adapters' requests share.
            value.set_sensitive(true);
            headers.insert(name, value);
        }
    }

    pub(crate) fn header(&self) -> Option<&HeaderName> {
        if let Self::Header { name, .. } = self { Some(name) } else { None }
    }

    pub(crate) fn parameter(&self) -> Option<&str> {
        if let Self::Query(name) = self { Some(name) } else { None }
    }
}

impl Serialize for Auth {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::None => serializer.serialize_str("none"),
            Self::Bearer => serializer.serialize_str("bearer"),
            Self::Header { name, prefix } if prefix.is_empty() => serializer.collect_map([("header", name.as_str())]),
            Self::Header { name, prefix } => serializer.collect_map([("header", name.as_str()), ("prefix", prefix)]),
            Self::Query(name) => serializer.collect_map([("query", name)]),
            Self::SigV4(scope) => serializer.collect_map([("sigv4", scope)]),
            Self::Token(exchange) => serializer.collect_map([("token", exchange)]),
            Self::Google => serializer.serialize_str("google"),
            Self::Entra => serializer.serialize_str("entra"),
        }
    }
}

impl<'de> Deserialize<'de> for Auth {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(EitherForm)
    }
}

struct EitherForm;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LongForm {
    header: Option<String>,
    prefix: Option<String>,
    query: Option<String>,
    sigv4: Option<SigV4>,
    token: Option<Arc<TokenExchange>>,
}

impl<'de> Visitor<'de> for EitherForm {
    type Value = Auth;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(
            "`bearer`, `none`, `google`, `entra`, `{ header: NAME }`, `{ query: NAME }`, `{ token: { url: URL, form: … } }` \
             or `{ sigv4: { service: NAME } }`",
        )
    }

    fn visit_str<E: de::Error>(self, word: &str) -> Result<Auth, E> {
        match word {
            "bearer" => Ok(Auth::Bearer),
            "none" => Ok(Auth::None),
            "google" => Ok(Auth::Google),
            "entra" => Ok(Auth::Entra),
            // The word may be a key that was put in the wrong place.
            _ => Err(E::invalid_value(de::Unexpected::Other("word"), &self)),
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Auth, A::Error> {
        match LongForm::deserialize(MapAccessDeserializer::new(map))? {
            LongForm { header: Some(name), prefix, query: None, sigv4: None, token: None } => {
                let prefix = prefix.unwrap_or_default();
                HeaderValue::try_from(&prefix).map_err(|_| de::Error::custom("the prefix can't stand in a header"))?;
                let name = name.parse().map_err(|_| de::Error::custom("`header` must be the name of a header"))?;
                // Whoever chooses the key could then cut a request short, on a connection that others share.
                if !is_operators_header(&name) && name != header::COOKIE {
                    return Err(de::Error::custom(format!("the header `{name}` can't hold a key")));
                }
                Ok(Auth::Header { name, prefix })
            }
            LongForm { header: None, prefix: None, query: Some(name), sigv4: None, token: None } => {
                Ok(Auth::Query(name))
            }
            LongForm { header: None, prefix: None, query: None, sigv4: Some(scope), token: None } => {
                Ok(Auth::SigV4(scope))
            }
            LongForm { header: None, prefix: None, query: None, sigv4: None, token: Some(exchange) } => {
                Ok(Auth::Token(exchange))
            }
            _ => Err(de::Error::invalid_value(de::Unexpected::Map, &self)),
        }
    }
}
