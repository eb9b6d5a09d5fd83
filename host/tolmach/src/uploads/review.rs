//! What a user is shown of an upload.

use serde::{Deserialize, Serialize};
use tolmach_core::{JobKind, Result};
use tolmach_policy::printable;
use tolmach_sandbox::{Asks, Description, Digest};

use super::{Approval, Ask, UploadPolicy, invalid, origin};

/// What an upload is and asks for. Its texts are short, printable lines, but the adapter chose much of them: show them
/// as text, never as markup.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Review {
    /// The component's digest.
    #[cfg_attr(feature = "schema", schemars(with = "String"))]
    pub sha256: Digest,
    /// The component's size in bytes.
    pub size: usize,
    /// What it calls itself. Any adapter can claim any kind.
    pub kind: String,
    /// Its own version.
    pub version: String,
    /// What it can do.
    pub jobs: Vec<JobKind>,
    /// Its capabilities, such as `tools`.
    pub capabilities: Vec<String>,
    /// What it asks for.
    pub permissions: Vec<Permission>,
}

/// One thing for a user to approve or decline.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Permission {
    /// The name by which it is approved, such as `allow.text POST /chat`.
    pub id: String,
    /// What the adapter may then do.
    pub summary: String,
    /// Why to look twice, if few adapters need it.
    pub warning: Option<String>,
    /// Why nobody can approve it, if so.
    pub refusal: Option<String>,
}

impl Review {
    pub(super) fn new(sha256: Digest, size: usize, description: Description, policy: &UploadPolicy) -> Self {
        let Description { kind, version, jobs, capabilities, asks, .. } = description;
        let home = asks.base_url.as_deref().and_then(origin);
        let mut permissions = Vec::new();
        for ask in asks_of_upload(&asks) {
            let refusal = policy.check(&ask).err();
            if refusal.is_none() && policy.is_given(&ask) {
                continue;
            }
            let unusual = ask.unusual(home.as_deref()).filter(|_| refusal.is_none());
            let warning = unusual.map(|unusual| unusual.meaning);
            permissions.push(Permission { id: ask.id(), summary: ask.summary(), warning, refusal });
        }
        Self { sha256, size, kind, version, jobs, capabilities, permissions }
    }

    /// Approves the permissions with these ids, and declines the rest. An id that is not asked for or is refused is an
    /// error, so the ids may come straight from a form.
    pub fn approve(&self, ids: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Approval> {
        let mut granted = Vec::new();
        for id in ids {
            let id = id.as_ref();
            let permission = self.permissions.iter().find(|permission| permission.id == id);
            if let Some(refusal) = &permission.ok_or_else(|| not_asked(id))?.refusal {
                return Err(refused(id, refusal));
            }
            granted.push(id.to_owned());
        }
        Ok(Approval::new(self.sha256, granted))
    }

    /// Approves the permissions that have no warning and no refusal.
    pub fn approve_usual(&self) -> Approval {
        let usual = self.permissions.iter().filter(|it| it.warning.is_none() && it.refusal.is_none());
        Approval::new(self.sha256, usual.map(|permission| permission.id.clone()))
    }
}

/// An adapter that names no scheme gets a bearer token in a configuration, so a user is asked about that too.
pub(super) fn asks_of_upload(asks: &Asks) -> Vec<Ask> {
    let mut all = Ask::all(asks);
    if asks.auth.is_none() && !asks.routes.is_empty() {
        all.push(Ask::Auth("bearer".into()));
    }
    all
}

pub(super) fn not_asked(id: &str) -> tolmach_core::Error {
    invalid(format!("the adapter does not ask for `{}`", printable(id)))
}

pub(super) fn refused(id: &str, why: &str) -> tolmach_core::Error {
    invalid(format!("`{}` can't be approved: {}", printable(id), printable(why)))
}
