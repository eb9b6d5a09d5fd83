//! The operator's choice of proxies.

/// Which proxies to use. Loopback, and plain HTTP with a key, never go through one.
#[derive(Clone, Default)]
pub enum Proxies {
    /// Those of `HTTPS_PROXY`, `HTTP_PROXY`, `ALL_PROXY` and `NO_PROXY`, in either case.
    #[default]
    Environment,
    /// None.
    None,
    /// The HTTP, HTTPS or SOCKS proxy at this URL, for everything.
    All(String),
}
