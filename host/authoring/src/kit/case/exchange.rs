//! One request that the adapter must make, and the vendor's reply.

use std::{
    collections::BTreeMap,
    fmt,
    path::{Path, PathBuf},
};

use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header::CONTENT_TYPE};
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use crate::kit::{
    pattern::{check_match, quoted},
    vendor::{Received, Reply, framing},
};

/// A file holds an `Exchange<WrittenReply>`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exchange<R = Reply> {
    #[serde(rename = "request")]
    pub target: Target,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    body: Option<Value>,
    #[serde(default)]
    contains: Vec<String>,
    #[serde(default)]
    pub reply: R,
}

/// A method, and a path under the base URL or a whole URL.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Target {
    method: Method,
    place: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WrittenReply {
    status: Option<u16>,
    headers: BTreeMap<String, String>,
    json: Option<Value>,
    events: Option<Vec<Value>>,
    lines: Option<Vec<Value>>,
    aws_events: Option<Vec<(String, Value)>>,
    text: Option<String>,
    base64: Option<String>,
    file: Option<PathBuf>,
}

impl Exchange<WrittenReply> {
    pub fn build(self, folder: &Path) -> Result<Exchange, String> {
        let Self { target, headers, body, contains, reply } = self;
        Ok(Exchange { target, headers, body, contains, reply: reply.build(folder)? })
    }
}

impl WrittenReply {
    fn build(self, folder: &Path) -> Result<Reply, String> {
        let encoded = [
            self.json.map(|value| (framing::JSON, framing::text_or_json(&value).into_bytes())),
            self.events.map(|events| (framing::EVENTS, events.iter().flat_map(framing::event).collect())),
            self.lines.map(|lines| (framing::LINES, lines.iter().flat_map(framing::line).collect())),
            self.aws_events.map(|events| {
                (framing::AWS_EVENTS, events.iter().flat_map(|(kind, data)| framing::aws_event(kind, data)).collect())
            }),
        ];
        let exact = super::bytes(self.text, self.base64, self.file, folder).into_iter();
        let exact = exact.map(|bytes| Ok(("application/octet-stream", bytes?)));
        let mut bodies = encoded.into_iter().flatten().map(Ok).chain(exact).collect::<Result<Vec<_>, String>>()?;
        if bodies.len() > 1 {
            return Err("a reply has at most one body".into());
        }

        let mut headers = HeaderMap::new();
        headers.extend(bodies.first().map(|(media_type, _)| (CONTENT_TYPE, HeaderValue::from_static(media_type))));
        for (name, value) in &self.headers {
            let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
            let (name, value) = header.ok_or_else(|| format!("`{name}: {value}` is not a valid header"))?;
            headers.insert(name, value);
        }
        let status = StatusCode::from_u16(self.status.unwrap_or(200)).map_err(|error| error.to_string())?;
        Ok(Reply { status, headers, body: bodies.pop().map(|(_, body)| body.into()).unwrap_or_default() })
    }
}

impl Exchange {
    /// Says how a request departs from this one.
    pub fn check(&self, request: &Received, base_url: &str) -> Result<(), String> {
        if !self.target.matches(request, base_url) {
            return Err(format!("it is `{request}`, not `{}`", self.target));
        }
        for (name, wanted) in &self.headers {
            let value = request.headers.get(name).and_then(|value| value.to_str().ok());
            check_match(&wanted.as_str().into(), &value.into(), &format!("the header `{name}`"))?;
        }
        let text = String::from_utf8_lossy(&request.body);
        if let Some(missing) = self.contains.iter().find(|wanted| !text.contains(*wanted)) {
            return Err(format!("its body lacks {missing:?}: {}", quoted(&text.into())));
        }
        let body = serde_json::from_str(&text).unwrap_or_else(|_| text.into());
        self.body.iter().try_for_each(|pattern| check_match(pattern, &body, "body"))
    }
}

impl Target {
    pub fn matches(&self, request: &Received, base_url: &str) -> bool {
        let base_url = if self.place.starts_with('/') { base_url } else { "" };
        let Ok(wanted) = Url::parse(&format!("{base_url}{}", self.place)) else { return false };
        let Ok(url) = Url::parse(&request.url) else { return false };
        self.method == request.method
            && wanted.origin() == url.origin()
            && wanted.path().trim_end_matches('/') == url.path().trim_end_matches('/')
            && wanted.query_pairs().all(|pair| url.query_pairs().any(|other| other == pair))
    }
}

impl TryFrom<String> for Target {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let parts = text.split_once(' ').filter(|(_, place)| place.starts_with('/') || Url::parse(place).is_ok());
        let target = parts.and_then(|(method, place)| Some(Self { method: method.parse().ok()?, place: place.into() }));
        target.ok_or_else(|| format!("`{text}` is not a method and a path, as in `POST /chat`"))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.method, self.place)
    }
}
