//! What a vendor said about an error, from any of the shapes in use.

use serde_json::Value;

use super::{Error, classify::classify, shorten};

/// The longest message. Some vendors quote the whole request.
const MAX_MESSAGE_BYTES: usize = 1000;
/// A longer text is not read as an error: a tree of it would take many times its size.
const MAX_BODY_BYTES: usize = 1 << 20;

/// Where vendors keep a code, from the most telling to the least.
const CODES: &[&str] =
    &["/details/error_code", "/metadata/error_type", "/code", "/err_code", "/rc", "/status", "/category", "/type"];
const MESSAGES: &[&str] = &["message", "Message", "err_msg", "msg", "error", "detail", "title"];

/// What a vendor said about an error. Turning it into an [`Error`] classifies it by its codes, its message and its
/// status, so an error inside a 200 is classified like its HTTP twin.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct VendorError {
    /// The HTTP status, or the one that the body names.
    pub status: Option<u16>,
    /// Every code and type that was given, the most telling first.
    pub codes: Vec<String>,
    /// The vendor's sentence.
    pub message: Option<String>,
    /// More text that helps to classify, and is never shown.
    pub evidence: String,
    /// The request's id, if the body has it.
    pub request_id: Option<String>,
    /// The time to wait, if the body has it.
    pub retry_after_ms: Option<u64>,
}

impl VendorError {
    /// Reads a text that is known to be an error, or the error object inside one. Any text will do.
    pub fn parse(body: &str) -> Self {
        match tree(body) {
            Some(root) => Self::read(&root),
            None => Self { evidence: body[..body.floor_char_boundary(MAX_MESSAGE_BYTES)].into(), ..Self::default() },
        }
    }

    /// Reads a text that may be an error: one with an `error`, an error's type, or a code or detail and a message.
    pub fn find(body: &str) -> Option<Self> {
        let root = tree(body)?;
        let error = Self::read(&root);
        let has = |name| !root[name].is_null();
        let marked = root["type"] == "error" || root["object"] == "error" || has("error");
        let coded = ["code", "err_code", "rc", "detail"].into_iter().any(has);
        (marked || (coded && error.message.is_some())).then_some(error)
    }

    /// Fails with the error that a text holds, if it [holds one](Self::find).
    pub fn check(body: &str) -> Result<(), Error> {
        Self::find(body).map_or(Ok(()), |error| Err(error.into()))
    }

    /// The error that a text holds, or else `bad-response` with this message.
    pub fn or_bad_response(body: &str, message: &str) -> Error {
        Self::find(body).map_or_else(|| Error::bad_response(message), Into::into)
    }

    /// Sets the HTTP status.
    #[must_use]
    pub fn status(mut self, status: u16) -> Self {
        self.status = Some(status);
        self
    }

    /// Adds a code that came outside the body, as in a header, ahead of the others.
    #[must_use]
    pub fn code(mut self, code: &str) -> Self {
        self.codes.insert(0, code.into());
        self
    }

    fn read(root: &Value) -> Self {
        let nested = [&root["error"], &root["response"]["error"], &root["detail"], &root["errors"][0]];
        let inner = nested.into_iter().find(|inner| inner.is_object()).unwrap_or(root);
        let mut error = Self {
            status: ["code", "status_code", "status"].into_iter().find_map(|name| http_status(&inner[name])),
            message: MESSAGES.iter().find_map(|&name| sentence(&inner[name])),
            // A gateway's own message may say only that its upstream failed.
            evidence: text(&inner["metadata"]["raw"]).unwrap_or_default(),
            request_id: text(&root["request_id"]),
            ..Self::default()
        };
        inner["details"].as_array().into_iter().flatten().for_each(|detail| error.read_google_detail(detail));
        let codes = CODES.iter().filter_map(|&path| text(inner.pointer(path)?));
        error.codes.extend(codes.filter(|code| code != "error"));
        error
    }

    fn read_google_detail(&mut self, detail: &Value) {
        self.codes.extend(text(&detail["reason"]));
        for quota in detail["violations"].as_array().into_iter().flatten() {
            self.evidence.extend([" ", quota["quotaId"].as_str().unwrap_or_default()]);
        }
        let seconds =
            detail["retryDelay"].as_str().and_then(|delay| serde_json::from_str::<f64>(delay.strip_suffix('s')?).ok());
        self.retry_after_ms = self.retry_after_ms.or(seconds.map(|seconds| (seconds * 1000.0).ceil() as u64));
    }
}

impl From<VendorError> for Error {
    fn from(mut vendor: VendorError) -> Self {
        vendor.message = vendor.message.map(|message| shorten(message, MAX_MESSAGE_BYTES));
        let code = classify(&vendor);
        let message = vendor.message.unwrap_or_else(|| match vendor.status {
            Some(404) => "the vendor answered with HTTP 404: check the base URL and the model".into(),
            Some(status) => format!("the vendor answered with HTTP {status}"),
            None => "the vendor reported an error".into(),
        });
        let mut error = Self::new(code, message);
        error.0.vendor_code = vendor.codes.into_iter().next().map(|code| shorten(code, 100));
        error.request_id = vendor.request_id;
        error.retry_after_ms = vendor.retry_after_ms;
        error
    }
}

/// Google wraps some errors in a list of one.
pub(crate) fn tree(body: &str) -> Option<Value> {
    match (body.len() <= MAX_BODY_BYTES).then(|| crate::json::read(body).ok())?? {
        Value::Array(items) => items.into_iter().next().filter(Value::is_object),
        other => Some(other).filter(Value::is_object),
    }
}

fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::trim).filter(|text| !text.is_empty()).map(Into::into)
}

fn http_status(value: &Value) -> Option<u16> {
    let number = value.as_u64().or_else(|| value.as_str()?.parse().ok())?;
    u16::try_from(number).ok().filter(|status| (400..600).contains(status))
}

/// A message, or the first complaint of a validation error with its place.
fn sentence(value: &Value) -> Option<String> {
    let first = value["detail"].get(0).unwrap_or(&value[0]);
    let Some(complaint) = text(&first["msg"]) else { return text(value).or_else(|| text(first)) };
    let steps = first["loc"].as_array().into_iter().flatten();
    let place: Vec<_> = steps.filter_map(|step| text(step).or_else(|| Some(step.as_u64()?.to_string()))).collect();
    Some(if place.is_empty() { complaint } else { format!("{}: {complaint}", place.join(".")) })
}
