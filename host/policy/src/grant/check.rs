//! What one provider's adapter may send.

use std::{collections::BTreeMap, net::Ipv4Addr};

use http::{HeaderName, request::Parts};
use serde::{Deserialize, Serialize};
use tolmach_core::JobKind;

use super::{
    address::Reach,
    allow_rule::AllowRule,
    auth::Auth,
    denial::{Denial, InvalidGrant, quoted},
    fixed_headers::FixedHeaders,
    headers,
    origin::{BaseUrl, Origin, OriginPattern},
    path,
    permit::Permit,
    query,
};

const MAX_TARGET_BYTES: usize = 16 * 1024;

/// The routes that an adapter may call for each job. A job that is not here has no network.
pub type Allow = BTreeMap<JobKind, Vec<AllowRule>>;

/// What the operator allows one provider's adapter. The default is no network.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GrantSettings {
    /// What the routes that are paths stand under. Without it they allow nothing.
    pub base_url: Option<BaseUrl>,
    /// The routes for each job.
    pub allow: Allow,
    /// Request headers beyond those that every adapter may set.
    pub headers: Vec<String>,
    /// How the key is sent.
    pub auth: Auth,
    /// Refuses private addresses even for origins that are spelled out, as when users supply the base URL.
    pub public_only: bool,
    /// The origins that `public_only` spares.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub private_origins: Vec<BaseUrl>,
}

impl GrantSettings {
    /// Whether an origin that is spelled out must be at a public address.
    pub fn must_be_public(&self, origin: &Origin) -> bool {
        self.public_only && !self.private_origins.iter().any(|url| url.origin == *origin)
    }

    /// Refuses an origin whose spelling already shows that no request to it can pass. No name is looked up.
    pub fn check_origin(&self, origin: &Origin, keyed: bool) -> Result<(), Denial> {
        let host = origin.host();
        let address = host.parse().ok().or(origin.is_loopback().then_some(Ipv4Addr::LOCALHOST.into()));
        // The address goes first, since https would not mend it.
        for keyed in [false, keyed] {
            let reach = Reach::of(origin, self.must_be_public(origin), keyed)?;
            address.map_or(Ok(()), |address| reach.check(host, address))?;
        }
        Ok(())
    }

    /// Each origin to which a route takes the key.
    pub fn keyed_origins(&self) -> impl Iterator<Item = &Origin> {
        self.allow.values().flatten().filter(|route| route.keyed).filter_map(|route| match &route.origin {
            None => self.base_url.as_ref().map(BaseUrl::origin),
            Some(OriginPattern::Exact(origin)) => Some(origin),
            Some(OriginPattern::Wildcard { .. }) => None,
        })
    }
}

/// Checked [`GrantSettings`].
#[derive(Clone, Debug, Default)]
pub struct Grant {
    settings: GrantSettings,
    headers: Vec<HeaderName>,
    fixed_headers: FixedHeaders,
}

impl Grant {
    /// Checks the settings.
    pub fn new(settings: GrantSettings) -> Result<Self, InvalidGrant> {
        let header = |text: &String| match text.trim().parse() {
            Ok(name) if headers::is_reserved(&name, settings.auth.header()) => {
                Err(InvalidGrant(format!("the header `{name}` can't be granted: it is the host's to set")))
            }
            Ok(name) => Ok(name),
            Err(_) => Err(InvalidGrant("`headers` takes the names of headers, with no values".into())),
        };
        let headers = settings.headers.iter().map(header).collect::<Result<_, _>>()?;
        Ok(Self { settings, headers, fixed_headers: FixedHeaders::default() })
    }

    /// The same grant, with headers that go wherever the key goes.
    #[must_use]
    pub fn with_fixed_headers(self, fixed_headers: FixedHeaders) -> Self {
        Self { fixed_headers, ..self }
    }

    pub(crate) fn fixed_headers(&self) -> &FixedHeaders {
        &self.fixed_headers
    }

    /// The base URL.
    pub fn base_url(&self) -> Option<&BaseUrl> {
        self.settings.base_url.as_ref()
    }

    /// How the key is sent.
    pub fn auth(&self) -> &Auth {
        &self.settings.auth
    }

    /// Whether the operator has granted a request header, by its lower-case name.
    pub fn has_header(&self, name: &str) -> bool {
        self.headers.iter().any(|granted| granted == name)
    }

    /// Decides on a request that an adapter makes during a job. `has_key` says whether there is a key to send.
    pub fn check(&self, job: JobKind, request: &mut Parts, has_key: bool) -> Result<Permit, Denial> {
        let uri = &request.uri;
        let origin = match self.base_url() {
            Some(base) if base.origin.is_spelled_by(uri) => base.origin.clone(),
            _ => Origin::requested(uri).ok_or(Denial::Url)?,
        };
        if uri.path().len() + uri.query().map_or(0, str::len) > MAX_TARGET_BYTES {
            return Err(Denial::Url);
        }
        if !path::is_plain(uri.path()) {
            return Err(Denial::Path);
        }
        let base = self.base_url().filter(|base| base.origin == origin);
        let under_base = base.and_then(|base| uri.path().strip_prefix(&base.path));
        // The base URL itself is the route `/`.
        let under_base =
            under_base.map(|path| if path.is_empty() { "/" } else { path }).filter(|path| path.starts_with('/'));

        let mut routes = self.settings.allow.get(&job).into_iter().flatten();
        let route = routes.find(|route| {
            route.method == request.method
                && match &route.origin {
                    None => under_base.is_some_and(|path| route.path.matches(path)),
                    Some(pattern) => pattern.covers(&origin) && route.path.matches(uri.path()),
                }
        });
        let Some(route) = route else {
            let place = under_base.map_or_else(|| format!("{origin}{}", uri.path()), Into::into);
            return Err(Denial::AllowRule { job, route: quoted(&format!("{} {place}", request.method)) });
        };

        let mut target = uri.path().to_owned();
        if let Some(text) = uri.query() {
            if route.keyed {
                query::check(text, self.auth().parameter())?;
            }
            query::append(&mut target, text);
        }
        if let Some(text) = base.and_then(|base| base.query.as_ref()).filter(|_| route.is_relative()) {
            query::append(&mut target, text);
        }
        headers::check(&mut request.headers, &self.headers, self.auth().header())?;

        let keyed = route.keyed && (has_key && *self.auth() != Auth::None || !self.fixed_headers.is_empty());
        let is_wildcard = matches!(route.origin, Some(OriginPattern::Wildcard { .. }));
        let public = is_wildcard || self.settings.must_be_public(&origin);
        let reach = Reach::of(&origin, public, keyed)?;
        Ok(Permit { origin, target, keyed, reach })
    }
}
