//! What a user has approved, in the form that is stored.

use std::collections::BTreeSet;

use serde::{Deserialize, Deserializer, Serialize, de::Error};
use tolmach_core::Result;
use tolmach_sandbox::{Asks, Digest, ProviderSettings};

use super::{
    Ask, UploadPolicy,
    review::{asks_of_upload, not_asked, refused},
};

const VERSION: u32 = 1;

/// The permissions that a user gave one component, to store as JSON. It holds no secret, and every later tolmach can
/// read it.
///
/// Each load checks it again, so an edited one grants nothing that the user could not have approved.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Approval {
    /// The version of this format.
    #[serde(deserialize_with = "known_version")]
    version: u32,
    /// The only component that it is good for.
    #[cfg_attr(feature = "schema", schemars(with = "String"))]
    pub sha256: Digest,
    /// The ids of the permissions.
    pub granted: BTreeSet<String>,
}

impl Approval {
    pub(super) fn new(sha256: Digest, granted: impl IntoIterator<Item = String>) -> Self {
        Self { version: VERSION, sha256, granted: granted.into_iter().collect() }
    }

    /// What every provider of the upload starts from. All of it must be asked for, and allowed by today's policy.
    pub(super) fn settings(&self, asks: &Asks, policy: &UploadPolicy) -> Result<ProviderSettings> {
        let asks = asks_of_upload(asks);
        let asked = BTreeSet::from_iter(asks.iter().map(Ask::id));
        if let Some(id) = self.granted.difference(&asked).next() {
            return Err(not_asked(id));
        }
        let mut settings = policy.baseline();
        for ask in &asks {
            let id = ask.id();
            let allowed = policy.check(ask);
            if self.granted.contains(&id) || allowed.is_ok() && policy.is_given(ask) {
                allowed.and_then(|()| ask.grant(&mut settings)).map_err(|why| refused(&id, &why))?;
            }
        }
        Ok(settings)
    }
}

fn known_version<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    match u32::deserialize(deserializer)? {
        VERSION => Ok(VERSION),
        other => Err(D::Error::custom(format!("this approval has version {other}; this tolmach reads {VERSION}"))),
    }
}
