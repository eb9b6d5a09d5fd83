//! Who may get a replay back.

use std::sync::OnceLock;

use sha2::{Digest, Sha256};
use tolmach_policy::Secret;

use crate::provider::Setup;

/// A digest of the adapter's kind, the origin, the account and the model. A provider's name is not part of it, since
/// users change that. Applications store it, so the recipe must never change.
pub struct Issuer<'a> {
    setup: &'a Setup,
    key: Option<Secret>,
    model: Option<&'a str>,
    /// Most calls have no replay, and never need it.
    digest: OnceLock<String>,
}

impl<'a> Issuer<'a> {
    pub fn new(setup: &'a Setup, key: Option<Secret>, model: Option<&'a str>) -> Self {
        Self { setup, key, model, digest: OnceLock::new() }
    }

    pub fn as_str(&self) -> &str {
        self.digest.get_or_init(|| {
            let origin = self.setup.grant.base_url().map(|base| base.origin().to_string());
            let account = self.setup.settings.account.as_deref().or(self.key.as_ref().map(Secret::expose));
            digest([Some(self.setup.profile.kind.as_str()), origin.as_deref(), account, self.model])
        })
    }
}

fn digest(parts: [Option<&str>; 4]) -> String {
    let mut hasher = Sha256::new_with_prefix("tolmach replay issuer");
    for part in parts.map(Option::unwrap_or_default) {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hex::encode(hasher.finalize().first_chunk::<8>().copied().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    #[test]
    fn stored_replays_keep_their_issuer() {
        let parts = [Some("anthropic"), Some("https://api.anthropic.com"), Some("team"), Some("claude")];
        assert_eq!(super::digest(parts), "8d5b3ca259b04188");
    }
}
