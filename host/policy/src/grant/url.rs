//! Reads `http` and `https` URLs into their one canonical spelling.
//!
//! A host has the `url` crate do that. Its tables for international names are a sixth of an edge build, so in
//! WebAssembly a URL must be canonical already, but for its case and a default port. Those that are built in always are.

use super::{denial::InvalidGrant, origin::Origin};

#[derive(Debug, PartialEq)]
pub(crate) struct Url {
    pub origin: Origin,
    /// It starts with a slash.
    pub path: String,
    pub query: Option<String>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum UrlError {
    Scheme,
    Credentials,
    Host,
    Other(String),
}

impl From<UrlError> for InvalidGrant {
    fn from(error: UrlError) -> Self {
        Self(match error {
            UrlError::Scheme => "the URL must start with https:// or http://".into(),
            UrlError::Credentials => "the URL must not hold credentials; use `api_key` and `auth`".into(),
            UrlError::Host => "the URL's host is not valid".into(),
            UrlError::Other(why) => format!("the URL is not valid: {why}"),
        })
    }
}

impl Url {
    #[cfg(not(target_arch = "wasm32"))]
    pub fn parse(text: &str) -> Result<Self, UrlError> {
        let url = url::Url::parse(text).map_err(|error| match error {
            url::ParseError::RelativeUrlWithoutBase => UrlError::Scheme,
            error => UrlError::Other(error.to_string()),
        })?;
        let secure = is_secure(url.scheme()).ok_or(UrlError::Scheme)?;
        if url.authority().contains('@') {
            return Err(UrlError::Credentials);
        }
        let origin = Origin::new(secure, url.authority()).ok_or(UrlError::Host)?;
        Ok(Self { origin, path: url.path().into(), query: url.query().map(Into::into) })
    }

    #[cfg(target_arch = "wasm32")]
    pub fn parse(text: &str) -> Result<Self, UrlError> {
        canonical::parse(text)
    }
}

pub(crate) fn is_secure(scheme: &str) -> Option<bool> {
    match scheme {
        "https" => Some(true),
        "http" => Some(false),
        _ => None,
    }
}

#[cfg(any(target_arch = "wasm32", test))]
mod canonical {
    use std::net::{Ipv4Addr, Ipv6Addr};

    use super::{Origin, Url, UrlError, is_secure};

    pub fn parse(text: &str) -> Result<Url, UrlError> {
        let (scheme, rest) = text.split_once("://").ok_or(UrlError::Scheme)?;
        let secure = is_secure(&scheme.to_ascii_lowercase()).ok_or(UrlError::Scheme)?;
        let (authority, target) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        if authority.contains('@') {
            return Err(UrlError::Credentials);
        }
        let origin = origin(secure, &authority.to_ascii_lowercase()).ok_or(UrlError::Host)?;
        let (path, query) = target.split_once('?').map_or((target, None), |(path, query)| (path, Some(query)));
        if !is_escaped(path, b"?^`{}\\") || !is_escaped(query.unwrap_or_default(), b"'") || path.split('/').any(is_dots)
        {
            return Err(UrlError::Other("it must have no fragment or dot segment, and be percent-encoded".into()));
        }
        Ok(Url { origin, path: if path.is_empty() { "/" } else { path }.into(), query: query.map(Into::into) })
    }

    fn origin(secure: bool, authority: &str) -> Option<Origin> {
        let (host, port) = match authority.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')) {
            Some((host, port)) => (host, Some(port.parse::<u16>().ok().filter(|number| number.to_string() == port)?)),
            None => (authority, None),
        };
        let is_default_port = port == Some(if secure { 443 } else { 80 });
        is_host(host).then(|| Origin::new(secure, if is_default_port { host } else { authority }))?
    }

    fn is_host(host: &str) -> bool {
        if let Some(address) = host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            return !address.contains('.') && address.parse().is_ok_and(|it: Ipv6Addr| spelled(it) == address);
        }
        // Whatever ends in a number is read as an address, in octal or hexadecimal too.
        let last_label = host.strip_suffix('.').unwrap_or(host).rsplit('.').next().unwrap_or_default();
        if last_label.bytes().all(|byte| byte.is_ascii_digit()) || last_label.starts_with("0x") {
            return host.parse::<Ipv4Addr>().is_ok();
        }
        host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
    }

    /// URLs write a mapped IPv4 address in hexadecimal too.
    fn spelled(address: Ipv6Addr) -> String {
        let [.., high, low] = address.segments();
        address.to_ipv4_mapped().map_or_else(|| address.to_string(), |_| format!("::ffff:{high:x}:{low:x}"))
    }

    fn is_escaped(text: &str, also_needed: &[u8]) -> bool {
        text.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"#<>".contains(&byte) && !also_needed.contains(&byte))
    }

    fn is_dots(segment: &str) -> bool {
        matches!(segment.to_ascii_lowercase().replace("%2e", ".").as_str(), "." | "..")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_edge_takes_what_the_host_has_spelled_and_reads_nothing_otherwise() {
        let mut random = fastrand::Rng::with_seed(24);
        let mut pick = |pieces: &[&str], most| -> String {
            (0..random.usize(1..=most)).filter_map(|_| random.choice(pieces).copied()).collect()
        };
        let names = ["a", "B", "-", "_", ".", ".", "0", "1", "0x7f", "255", "127.0.0.1", "@", "%41", "é.", "\\", ":"];
        let addresses = ["[::1]", "[0::1]", "[::FFFF:7f00:1]", "[::ffff:127.0.0.1]", "[1:0:0:2::3]", "[1::2:0:0:3]"];
        let targets = ["/", "/", "v1", ".", "%2E", "?", "#", " ", "'", "{", "|", "^", "\\", "é", "=", "@", ":", "`"];
        let mut taken = 0;
        for round in 0..20_000 {
            let host = if round % 8 == 0 { pick(&addresses, 1) } else { pick(&names, 4) };
            let port = pick(&["", "", "", ":80", ":443", ":080", ":8080", ":", ":+1", ":65536"], 1);
            let text = format!("{}://{host}{port}{}", pick(&["http", "HTTPS", "ftp"], 1), pick(&targets, 4));
            let on_host = Url::parse(&text);
            if let Ok(url) = canonical::parse(&text) {
                assert_eq!(on_host.as_ref(), Ok(&url), "{text}");
                taken += 1;
            }
            let is_name = |url: &&Url| !url.origin.host().contains(|it: char| "'{`=".contains(it) || it == 'x');
            if let Some(url) = on_host.as_ref().ok().filter(is_name).filter(|url| !url.origin.host().ends_with('.')) {
                let query = url.query.as_ref().map(|query| format!("?{query}")).unwrap_or_default();
                let spelled = format!("{}{}{query}", url.origin, url.path);
                assert_eq!(canonical::parse(&spelled).as_ref(), Ok(url), "{spelled}");
            }
        }
        assert!(taken > 100, "{taken}");
    }
}
