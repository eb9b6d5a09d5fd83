//! One line of a grant.
//!
//! | Form | Means |
//! |---|---|
//! | `POST /chat` | under the base URL, with the key |
//! | `GET https://meta.acme.example/models` | that origin, with no key |
//! | `GET https://*.cdn.acme.example/**` | any name below that one, at public addresses only, with no key |
//! | `GET https://*/**` | any name, likewise |
//! | `{ route: "GET https://meta.acme.example/models", key: true }` | that origin, with the key |

use std::{fmt, str::FromStr};

use http::Method;
use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, MapAccess, Visitor, value::MapAccessDeserializer},
};

use super::{
    denial::InvalidGrant,
    origin::{Origin, OriginPattern},
    path::PathTemplate,
};

const METHODS: [Method; 6] = [Method::GET, Method::HEAD, Method::POST, Method::PUT, Method::PATCH, Method::DELETE];

/// A method and a path template that an adapter may call, such as `POST /chat` or `GET https://*.acme.example/**`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AllowRule {
    text: String,
    pub(crate) method: Method,
    /// Absent for a route under the base URL.
    pub(crate) origin: Option<OriginPattern>,
    pub(crate) path: PathTemplate,
    pub(crate) keyed: bool,
}

impl AllowRule {
    /// The same route, with or without the key. Otherwise only routes under the base URL get it.
    pub fn with_key(self, keyed: bool) -> Result<Self, InvalidGrant> {
        if keyed && matches!(self.origin, Some(OriginPattern::Wildcard { .. })) {
            return Err(InvalidGrant(format!("`{self}` can't have the key: the adapter would choose where it goes")));
        }
        Ok(Self { keyed, ..self })
    }

    /// Whether requests on it get the key.
    pub fn is_keyed(&self) -> bool {
        self.keyed
    }

    /// Whether it is under the base URL.
    pub fn is_relative(&self) -> bool {
        self.origin.is_none()
    }

    /// Its origin, if it spells out one.
    pub fn exact_origin(&self) -> Option<&Origin> {
        if let Some(OriginPattern::Exact(origin)) = &self.origin { Some(origin) } else { None }
    }
}

impl FromStr for AllowRule {
    type Err = InvalidGrant;

    fn from_str(text: &str) -> Result<Self, InvalidGrant> {
        let invalid = |why: &str| InvalidGrant(format!("`{}` is not a route: {why}", text.escape_debug()));
        let [method, target] = *text.split_whitespace().collect::<Vec<_>>() else {
            return Err(invalid("write a method and a path, as in `POST /chat`"));
        };
        let method = METHODS
            .into_iter()
            .find(|known| known.as_str().eq_ignore_ascii_case(method))
            .ok_or_else(|| invalid("the method must be GET, HEAD, POST, PUT, PATCH or DELETE"))?;
        let (origin, path) = match target.split_once("://").filter(|_| !target.starts_with('/')) {
            None => (None, target),
            Some((scheme, rest)) => {
                let (authority, path) = rest.find('/').map_or((rest, "/"), |at| rest.split_at(at));
                let origin = OriginPattern::parse(&format!("{scheme}://{authority}")).ok_or_else(|| {
                    invalid("the origin must be like `https://acme.example` or `https://*.acme.example`")
                })?;
                (Some(origin), path)
            }
        };
        let path = PathTemplate::parse(path).map_err(invalid)?;
        Ok(Self { text: format!("{method} {target}"), method, keyed: origin.is_none(), origin, path })
    }
}

impl fmt::Display for AllowRule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct LongForm {
    route: String,
    key: Option<bool>,
}

impl Serialize for AllowRule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.keyed == self.is_relative() {
            return serializer.serialize_str(&self.text);
        }
        LongForm { route: self.text.clone(), key: Some(self.keyed) }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for AllowRule {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct EitherForm;

        impl<'de> Visitor<'de> for EitherForm {
            type Value = AllowRule;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("a route such as \"POST /chat\", or `{ route: …, key: true }`")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<AllowRule, E> {
                text.parse().map_err(E::custom)
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<AllowRule, A::Error> {
                let LongForm { route, key } = LongForm::deserialize(MapAccessDeserializer::new(map))?;
                let route = self.visit_str::<A::Error>(&route)?;
                let keyed = key.unwrap_or(route.keyed);
                route.with_key(keyed).map_err(de::Error::custom)
            }
        }

        deserializer.deserialize_any(EitherForm)
    }
}
