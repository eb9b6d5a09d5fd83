//! Where requests go.

use std::{fmt, net::IpAddr, str::FromStr};

use http::uri::{Authority, Uri};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use super::{
    denial::InvalidGrant,
    query,
    url::{Url, UrlError, is_secure},
};

/// A scheme, a host and a port, in their one canonical spelling.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    secure: bool,
    /// Has no port where that is the scheme's own.
    authority: Authority,
}

impl Origin {
    /// Whether it is `https`.
    pub fn is_secure(&self) -> bool {
        self.secure
    }

    /// The value of the `Host` header.
    pub fn authority(&self) -> &Authority {
        &self.authority
    }

    /// The name or address, with no brackets.
    pub fn host(&self) -> &str {
        self.authority.host().trim_matches(['[', ']'])
    }

    /// The port.
    pub fn port(&self) -> u16 {
        self.authority.port_u16().unwrap_or(if self.secure { 443 } else { 80 })
    }

    /// Whether its very name says that it is this machine.
    pub fn is_loopback(&self) -> bool {
        match self.host().parse::<IpAddr>() {
            Ok(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
            Err(_) => self.host().trim_end_matches('.').rsplit('.').next() == Some("localhost"),
        }
    }

    /// The authority is in its canonical spelling.
    pub(super) fn new(secure: bool, authority: &str) -> Option<Self> {
        Some(Self { secure, authority: authority.parse().ok()? })
    }

    /// The origin that an adapter's URL names, unless it does so in disguise.
    pub(crate) fn requested(uri: &Uri) -> Option<Self> {
        let scheme = uri.scheme_str()?;
        let authority = uri.authority()?;
        let origin = Url::parse(&format!("{scheme}://{authority}")).ok()?.origin;
        let plain = origin.authority.host().eq_ignore_ascii_case(authority.host()) && !authority.as_str().contains('@');
        plain.then_some(origin)
    }

    /// Whether an adapter's URL spells exactly this origin, which spares parsing it.
    pub(crate) fn is_spelled_by(&self, uri: &Uri) -> bool {
        uri.scheme_str().and_then(is_secure) == Some(self.secure) && uri.authority() == Some(&self.authority)
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}://{}", if self.secure { "https" } else { "http" }, self.authority)
    }
}

/// The origins that a route with a full URL covers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum OriginPattern {
    Exact(Origin),
    /// `suffix` is empty for any host, and otherwise starts with a dot.
    Wildcard {
        secure: bool,
        suffix: String,
        port: u16,
    },
}

impl OriginPattern {
    pub fn parse(text: &str) -> Option<Self> {
        // A label in place of the star lets the parser check and normalise the rest.
        let wildcard = text.contains("://*");
        let Url { origin, query, .. } = Url::parse(&text.replacen("://*", "://x", 1)).ok()?;
        if origin.host().contains('*') || query.is_some() {
            return None;
        }
        if !wildcard {
            return Some(Self::Exact(origin));
        }
        let suffix = origin.host().strip_prefix('x').filter(|suffix| suffix.is_empty() || suffix.starts_with('.'))?;
        Some(Self::Wildcard { secure: origin.secure, suffix: suffix.into(), port: origin.port() })
    }

    pub fn covers(&self, origin: &Origin) -> bool {
        match self {
            Self::Exact(exact) => exact == origin,
            Self::Wildcard { secure, suffix, port } => {
                let is_label = |label: &str| {
                    !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
                };
                *secure == origin.secure
                    && *port == origin.port()
                    && origin.host().strip_suffix(suffix).is_some_and(|labels| labels.split('.').all(is_label))
            }
        }
    }
}

/// A provider's `base_url`. It displays as the adapter gets it: with no query, and no slash at the end.
/// It is serialised whole, as the text that it parses from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BaseUrl {
    pub(crate) origin: Origin,
    pub(crate) path: String,
    /// Added to each request under it, as Azure's `api-version` must be.
    pub(crate) query: Option<String>,
}

impl BaseUrl {
    /// Its origin.
    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// The text that it parses from.
    pub fn with_query(&self) -> String {
        self.query.as_ref().map_or_else(|| self.to_string(), |query| format!("{self}?{query}"))
    }
}

impl FromStr for BaseUrl {
    type Err = InvalidGrant;

    /// The errors don't repeat the text, which may hold a key.
    fn from_str(text: &str) -> Result<Self, InvalidGrant> {
        let Url { origin, path, query } = Url::parse(text.trim())?;
        if query.as_deref().is_some_and(|text| query::check(text, None).is_err()) {
            return Err(UrlError::Credentials.into());
        }
        Ok(Self { origin, path: path.trim_end_matches('/').into(), query: query.filter(|query| !query.is_empty()) })
    }
}

impl fmt::Display for BaseUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", self.origin, self.path)
    }
}

impl Serialize for BaseUrl {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.with_query())
    }
}

impl<'de> Deserialize<'de> for BaseUrl {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
    }
}
