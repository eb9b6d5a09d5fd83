//! The bundled types, as their manifests describe them.

use std::{collections::BTreeMap, net::Ipv6Addr, sync::LazyLock};

use serde::Deserialize;
use serde_json::{Map, Value};
use tolmach_core::JobKind;
use tolmach_policy::BaseUrl;
use url::Url;

use super::{AdapterGrant, Environment, flat::deserialize_flat, sibling::Sibling};
use crate::{
    bundled::{ADAPTERS, Bundled},
    document::{self, Node, Unset},
};

static MANIFESTS: LazyLock<Vec<(&Bundled, Node)>> = LazyLock::new(|| {
    let parse = |adapter: &Bundled| Node::parse(adapter.manifest).expect("a test reads every manifest");
    ADAPTERS.iter().map(|adapter| (adapter, parse(adapter))).collect()
});

/// One bundled type. The README beside the manifests explains each key.
#[derive(Default)]
pub(crate) struct Preset {
    pub base_url: Option<BaseUrl>,
    fallback_base_url: Option<BaseUrl>,
    pub sibling: Option<Sibling>,
    pub other_wire: Option<OtherWire>,
    pub vertex_publisher: Option<String>,
    pub host_variable: Option<String>,
    pub key_variables: Vec<String>,
    pub key_parts: Vec<String>,
    key_origin: Option<BaseUrl>,
    pub key_optional: bool,
    pub anonymous_key: Option<String>,
    pub default_model: Option<String>,
    pub default_models: BTreeMap<JobKind, String>,
    pub options: Map<String, Value>,
    pub grant: AdapterGrant,
}

/// The type that takes the requests which a model refuses on this one's wire.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct OtherWire {
    #[serde(rename = "type")]
    pub provider_type: String,
    /// The provider's options that mean the same to it.
    pub options: Vec<String>,
}

deserialize_flat!(Preset {
    base_url, fallback_base_url, sibling, other_wire, vertex_publisher, host_variable, key_variables, key_parts,
    key_origin, key_optional, anonymous_key, default_model, default_models, options;
    grant: allow, auth, headers, limits, timeouts
});

impl Preset {
    /// Every type, with its adapter.
    pub fn types() -> impl Iterator<Item = (&'static str, &'static Bundled)> {
        MANIFESTS.iter().flat_map(|(adapter, manifest)| {
            let presets = manifest.keys().filter(|name| *name != adapter.name);
            [adapter.name].into_iter().chain(presets).map(|name| (name, *adapter))
        })
    }

    /// A type, if it is a bundled one. It fails only if the manifest is wrong, or a variable in it.
    pub fn find(name: &str, environment: &Environment) -> Option<Result<Self, String>> {
        let (_, adapter) = Self::types().find(|(known, _)| *known == name)?;
        let (_, manifest) = MANIFESTS.iter().find(|(other, _)| other.name == adapter.name)?;
        let read = |name: &str| {
            let Some(node) = manifest.get(name) else { return Ok(Self::default()) };
            let mut problems = Vec::new();
            let preset: Self = document::read(node, name, environment, Unset::Omit, &mut problems).unwrap_or_default();
            match problems.first() {
                Some(problem) => Err(format!("the bundled type can't be used: {problem}")),
                None => Ok(Self { base_url: preset.base_url.or(preset.fallback_base_url.clone()), ..preset }),
            }
        };
        let inherit = |preset: Self| Ok(preset.inheriting(read(adapter.name)?));
        Some(if name == adapter.name { read(name) } else { read(name).and_then(inherit) })
    }

    /// The type of an adapter that is not bundled, which has a grant and no defaults.
    pub fn granting(grant: AdapterGrant) -> Self {
        Self { grant, ..Self::default() }
    }

    fn inheriting(mut self, adapter: Self) -> Self {
        self.sibling = self.sibling.or(adapter.sibling);
        let mut inherited = adapter.grant;
        if !self.grant.allow.is_empty() {
            inherited.allow.clear();
        }
        if !self.grant.headers.is_empty() {
            inherited.headers.clear();
        }
        self.grant = self.grant.or(&inherited);
        self
    }

    /// Whether a key from the vendor's usual variable may go to this base URL.
    pub fn is_vendors_own(&self, base_url: &BaseUrl) -> bool {
        self.key_origin.as_ref().or(self.base_url.as_ref()).is_some_and(|own| own.origin() == base_url.origin())
    }

    /// The base URL with the host that a variable gives: `HOST`, `HOST:PORT`, `:PORT` or a whole URL.
    pub fn at_host(&self, host: &str) -> Option<BaseUrl> {
        let usual = Url::parse(&self.base_url.as_ref()?.to_string()).ok()?;
        let host = host.trim_matches(['"', '\'']).trim();
        let mut url = if host.contains("://") {
            Url::parse(host).ok()?
        } else if let Some(cloud) = self.cloud_named(host) {
            cloud
        } else {
            let (authority, path) = host.split_once('/').unwrap_or((host, ""));
            let authority = match authority.parse::<Ipv6Addr>() {
                Ok(address) => format!("[{address}]"),
                Err(_) if authority.starts_with(':') => format!("{}{authority}", usual.host_str()?),
                Err(_) => authority.into(),
            };
            let has_port = authority.rsplit(']').next().is_some_and(|end| end.contains(':'));
            let port = usual.port().filter(|_| !has_port).map(|port| format!(":{port}")).unwrap_or_default();
            Url::parse(&format!("{}://{authority}{port}/{path}", usual.scheme())).ok()?
        };
        // The same variable tells a server where to listen, and one that listens everywhere is on this machine.
        match url.host_str()? {
            "0.0.0.0" => url.set_host(Some("127.0.0.1")).ok()?,
            "[::]" => url.set_host(Some("[::1]")).ok()?,
            _ => {}
        }
        if url.path() == "/" {
            url.set_path(usual.path());
        }
        url.as_str().parse().ok()
    }

    /// The vendor's own service, if this is its bare name. It has neither the scheme nor the port of a local server.
    fn cloud_named(&self, host: &str) -> Option<Url> {
        let cloud = Url::parse(&self.key_origin.as_ref()?.to_string()).ok()?;
        let name = host.trim_end_matches('/');
        let name = name.strip_suffix(":443").unwrap_or(name);
        cloud.host_str()?.eq_ignore_ascii_case(name).then_some(cloud)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_manifest_is_valid_and_no_type_is_in_two() {
        let names: Vec<_> = Preset::types().map(|(name, _)| name).collect();
        for name in &names {
            assert_eq!(Preset::find(name, &Environment::empty()).unwrap().err(), None);
            assert_eq!(names.iter().filter(|other| *other == name).count(), 1, "{name}");
        }
    }

    #[test]
    fn a_host_variable_takes_ollamas_forms() {
        let preset = Preset::find("ollama", &Environment::empty()).unwrap().unwrap();
        for (host, expected) in [
            ("box", "http://box:11434"),
            ("box:80", "http://box"),
            ("'box:1234'", "http://box:1234"),
            (":1234", "http://localhost:1234"),
            ("0.0.0.0", "http://127.0.0.1:11434"),
            ("0.0.0.0:1234", "http://127.0.0.1:1234"),
            ("::1", "http://[::1]:11434"),
            ("[::]:1234", "http://[::1]:1234"),
            ("box/ollama/", "http://box:11434/ollama"),
            ("ollama.com", "https://ollama.com"),
            ("ollama.com:443/", "https://ollama.com"),
            ("http://box", "http://box"),
            ("https://box:8443/ollama", "https://box:8443/ollama"),
        ] {
            assert_eq!(preset.at_host(host).unwrap().to_string(), expected, "{host}");
        }
        assert_eq!(preset.at_host("box:port"), None);
    }
}
