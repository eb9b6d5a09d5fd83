//! An entry of `adapters`.

use std::{collections::BTreeMap, fmt, path::PathBuf};

use bytes::Bytes;
use serde::{Deserialize, Serialize, Serializer, ser::Error};
use tolmach_policy::{Allow, Auth};
use tolmach_sandbox::{Digest, Limits, Timeouts};

use super::flat::deserialize_flat;

/// An adapter that is not bundled, and what it may do.
#[derive(Clone, Default, Serialize)]
pub struct AdapterConfig {
    /// The component's file.
    pub path: Option<PathBuf>,
    /// Its place in a registry, in place of a file. `tolmach adapter add` fetches it to its [`stored_path`](Self::stored_path).
    pub oci: Option<String>,
    /// The component itself, in place of a file. Serialising it is an error.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "refuse_component")]
    pub component: Option<Bytes>,
    /// The SHA-256 that the component must have.
    pub sha256: Option<Digest>,
    /// Its publisher's key, in PEM or as the base64 inside that. `tolmach adapter add` takes only what that key signed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub public_key: Option<String>,
    /// What it asked for and the operator declined, which `tolmach adapter add` doesn't offer again.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub declined: Vec<String>,
    /// What it may do. In a file these keys stand beside the others.
    #[serde(flatten)]
    pub grant: AdapterGrant,
}

deserialize_flat!(AdapterConfig { path, oci, sha256, public_key, declined; grant: allow, auth, headers, files, limits, timeouts });

fn refuse_component<S: Serializer>(_: &Option<Bytes>, _: S) -> Result<S::Ok, S::Error> {
    Err(S::Error::custom("an adapter's `component` can't be serialised; give it a `path`"))
}

impl AdapterConfig {
    /// The adapter in this file, with no network.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self { path: Some(path.into()), ..Self::default() }
    }

    /// Where `tolmach adapter add` keeps a component, relative to the configuration file.
    pub fn stored_path(digest: Digest) -> String {
        format!("adapters/{digest}.wasm")
    }

    /// This component as an adapter, with no network.
    pub fn bytes(component: impl Into<Bytes>) -> Self {
        Self { component: Some(component.into()), ..Self::default() }
    }
}

impl fmt::Debug for AdapterConfig {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("AdapterConfig");
        fields
            .field("path", &self.path)
            .field("sha256", &self.sha256)
            .field("grant", &self.grant)
            .finish_non_exhaustive()
    }
}

/// What the operator allows an adapter. The default is no network, no files, and the usual limits.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AdapterGrant {
    /// The routes that it may call for each job.
    pub allow: Allow,
    /// How the key is sent; as a bearer token if absent.
    pub auth: Option<Auth>,
    /// Request headers beyond those that every adapter may set.
    pub headers: Vec<String>,
    /// Files that it may read, by the names under which it finds them.
    pub files: BTreeMap<String, PathBuf>,
    /// What one call may consume.
    pub limits: Limits,
    /// How long one call may take.
    pub timeouts: Timeouts,
}

impl AdapterGrant {
    /// This grant over a more general one. Each job, file and limit that it sets overrides the other's; headers add up.
    #[must_use]
    pub fn or(self, general: &Self) -> Self {
        Self {
            allow: general.allow.clone().into_iter().chain(self.allow).collect(),
            auth: self.auth.or_else(|| general.auth.clone()),
            headers: general.headers.iter().cloned().chain(self.headers).collect(),
            files: general.files.clone().into_iter().chain(self.files).collect(),
            limits: self.limits.or(general.limits),
            timeouts: self.timeouts.or(general.timeouts),
        }
    }
}
