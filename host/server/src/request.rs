//! What is read from an HTTP request.

use std::{borrow::Cow, convert::Infallible, pin::pin};

use bytes::{Buf, BufMut, Bytes};
use futures_util::{TryStreamExt, stream};
use http::{
    HeaderMap, Uri,
    header::{CONTENT_ENCODING, CONTENT_TYPE, UPGRADE},
};
use http_body::{Body, Frame};
use http_body_util::{BodyExt, StreamBody};
use percent_encoding::percent_decode_str;
use tolmach_core::{
    Reservation,
    time::{Instant, before},
};
use tolmach_dialect::{Api, Dialect, Failure, gemini::Framing, openai::FormField};

use crate::ServerConfig;

/// The headers by which clients name a conversation. Claude Code and Codex send the last three unasked.
const SESSION_HEADERS: [&str; 5] =
    ["x-session-id", "x-session-affinity", "x-claude-code-session-id", "session-id", "session_id"];

const MAX_FORM_FIELDS: usize = 256;

/// A declared length is only a claim, so no more than this is set aside for it until that much has come.
const MAX_RESERVED_BYTES: u64 = 1 << 20;

/// Reads a whole body, within the limits on its size and time.
///
/// It is reserved as it arrives, so an upload that stalls holds only what it has sent.
pub async fn body(
    body: impl Body,
    headers: &HeaderMap,
    config: &ServerConfig,
    memory: &mut Reservation,
    dialect: Dialect,
) -> Result<Bytes, Failure> {
    if headers.get(CONTENT_ENCODING).is_some_and(|encoding| encoding != "identity") {
        return Err(Failure::new(415, "unsupported_encoding", "compressed request bodies are not supported"));
    }
    let limit = u64::from(config.max_body_mib.get()) << 20;
    let too_large = || Failure::new(413, "request_too_large", format!("the body is over {} MiB", config.max_body_mib));
    let declared = body.size_hint().lower();
    if declared > limit {
        return Err(too_large());
    }
    let overloaded = |error| dialect.failure(&error);
    if declared > MAX_RESERVED_BYTES {
        memory.check(declared).map_err(overloaded)?;
    }
    let read = async {
        let mut body = pin!(body);
        let mut bytes = Vec::with_capacity(declared.min(MAX_RESERVED_BYTES) as usize);
        while let Some(frame) = body.frame().await {
            let frame = frame.map_err(|_| invalid("the body is broken or was cut short"))?;
            if let Ok(data) = frame.into_data() {
                if (bytes.len() + data.remaining()) as u64 > limit {
                    return Err(too_large());
                }
                memory.grow(data.remaining() as u64).map_err(overloaded)?;
                if data.remaining() > bytes.capacity() - bytes.len() {
                    bytes.reserve((declared as usize).saturating_sub(bytes.len()));
                }
                bytes.put(data);
            }
            if body.is_end_stream() {
                break;
            }
        }
        Ok(bytes.into())
    };
    let late = || Failure::new(408, "request_timeout", format!("the body took over {:?}", config.body_timeout));
    before(Instant::now() + config.body_timeout, pin!(read)).await.ok_or_else(late)?
}

pub fn is_form(headers: &HeaderMap) -> bool {
    let family = text(headers, CONTENT_TYPE.as_str()).and_then(|media_type| media_type.split('/').next());
    family.is_some_and(|family| family.eq_ignore_ascii_case("multipart"))
}

/// Splits a `multipart/form-data` body.
pub async fn form(body: Bytes, headers: &HeaderMap) -> Result<Vec<FormField>, Failure> {
    let boundary = multer::parse_boundary(text(headers, CONTENT_TYPE.as_str()).unwrap_or_default());
    let boundary = boundary.map_err(|_| invalid("the body must be `multipart/form-data`"))?;
    let mut parts = multer::Multipart::new(stream::iter([Ok::<_, Infallible>(body)]), boundary);
    // The library's errors quote the body.
    let broken = |_| invalid("the multipart body is broken or was cut short");
    let mut fields = Vec::new();
    while let Some(part) = parts.next_field().await.map_err(broken)? {
        if fields.len() == MAX_FORM_FIELDS {
            return Err(invalid(&format!("the form has more than {MAX_FORM_FIELDS} fields")));
        }
        fields.push(FormField {
            name: part.name().unwrap_or_default().into(),
            file_name: part.file_name().map(Into::into),
            media_type: part.content_type().map(|media_type| media_type.essence_str().into()),
            // The field comes as one chunk, which `Field::bytes` would copy.
            bytes: BodyExt::collect(StreamBody::new(part.map_ok(Frame::data))).await.map_err(broken)?.to_bytes(),
        });
    }
    Ok(fields)
}

pub fn session(headers: &HeaderMap) -> Option<String> {
    // One pass over a request's few headers costs less than a look-up for each name.
    let mut named = headers.iter().filter(|(name, _)| SESSION_HEADERS.contains(&name.as_str()));
    named.find_map(|(_, value)| value.to_str().ok().filter(|value| !value.is_empty())).map(Into::into)
}

/// The headers that are part of an operation's protocol. Repeated ones are joined.
pub fn protocol_headers(api: Api, headers: &HeaderMap) -> Vec<(String, String)> {
    let header = |&name: &&str| {
        let values: Vec<_> = headers.get_all(name).iter().filter_map(|value| value.to_str().ok()).collect();
        Some((name.into(), values.join(","))).filter(|(_, joined)| !joined.is_empty())
    };
    api.headers().iter().filter_map(header).collect()
}

/// How a client of Gemini's dialect wants its stream.
pub fn framing(uri: &Uri) -> Framing {
    let alt = parameter(uri, "alt").or_else(|| parameter(uri, "$alt"));
    if alt.as_deref() == Some("sse") { Framing::Events } else { Framing::Array }
}

/// The value of a query's parameter. A `+` stays, since keys hold those and no spaces.
pub fn parameter<'a>(uri: &'a Uri, name: &str) -> Option<Cow<'a, str>> {
    let mut pairs = uri.query()?.split('&').filter_map(|pair| pair.split_once('='));
    let (_, value) = pairs.find(|(given, _)| percent_decode_str(given).eq(name.bytes()))?;
    Some(percent_decode_str(value).decode_utf8_lossy())
}

pub fn wants_websocket(headers: &HeaderMap) -> bool {
    let protocols = text(headers, UPGRADE.as_str()).unwrap_or_default();
    protocols.split(',').any(|protocol| protocol.trim().eq_ignore_ascii_case("websocket"))
}

/// The id that a load balancer or the client gave the request, if it is fit for a log.
pub fn id(headers: &HeaderMap) -> Option<&str> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.:=".contains(&byte);
    text(headers, "x-request-id").filter(|id| (1..=128).contains(&id.len()) && id.bytes().all(is_plain))
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn invalid(message: &str) -> Failure {
    Failure::new(400, "invalid_request", message)
}
