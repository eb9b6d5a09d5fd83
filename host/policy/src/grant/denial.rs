//! Why a request or a grant is refused.

use std::net::IpAddr;

use http::HeaderName;
use tolmach_core::JobKind;

/// Why a request is refused. Whatever the adapter wrote is shortened and escaped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Denial {
    #[error("the request is not granted; to allow it, add \"{route}\" to the adapter's `allow.{job}`")]
    AllowRule { job: JobKind, route: String },
    #[error("the request's URL is not a plain http or https URL")]
    Url,
    #[error("the request's path has a dot segment, a backslash, or an escape that could hide one")]
    Path,
    #[error("the query parameter `{0}` is the host's to set")]
    Query(String),
    #[error("the header `{0}` is the host's to set")]
    ReservedHeader(HeaderName),
    #[error("the header `{0}` is not granted; to allow it, add it to the adapter's `headers`")]
    Header(String),
    #[error("{host} is at {address}, and {rule}")]
    Address { host: String, address: IpAddr, rule: &'static str },
    /// The address is left out, since whoever chose the name could map the operator's network with it.
    #[error("only public addresses are allowed, and {0} is not at one")]
    NotPublic(String),
    #[error("a key goes to a public address only over https")]
    KeyInTheClear,
    #[error(
        "a proxy would look up {0} itself, so its address can't be checked; set `trust_proxy` if the proxy does that"
    )]
    Proxy(String),
    #[error("{0} must be at a public address, which can't be checked in this runtime")]
    Unchecked(String),
}

/// What is wrong with a grant, as the operator wrote it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InvalidGrant(pub(crate) String);

/// An adapter's text, fit for a message.
pub(crate) fn quoted(text: &str) -> String {
    text.chars().take(200).flat_map(char::escape_default).collect()
}
