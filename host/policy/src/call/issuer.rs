//! Who may get a replay back.

use std::sync::OnceLock;

use sha2::{Digest, Sha256};
use tolmach_core::{Event, Usage};

use crate::{Secret, Terms};

/// A digest of the adapter's kind, the origin, the account and the model. A provider's name is not part of it, since
/// users change that. Applications store it, so the recipe must never change.
pub struct Issuer<'a> {
    terms: &'a Terms,
    key: Option<Secret>,
    model: Option<&'a str>,
    /// Most calls have no replay, and never need it.
    digest: OnceLock<String>,
}

impl<'a> Issuer<'a> {
    /// The issuer of one call.
    pub fn new(terms: &'a Terms, key: Option<Secret>, model: Option<&'a str>) -> Self {
        Self { terms, key, model, digest: OnceLock::new() }
    }

    /// The digest.
    pub fn as_str(&self) -> &str {
        self.digest.get_or_init(|| {
            let account = self.terms.account.as_deref().or(self.key.as_ref().map(Secret::expose));
            digest([Some(self.terms.profile.kind.as_str()), self.terms.origin.as_deref(), account, self.model])
        })
    }

    /// Adds to an adapter's event what only the host knows: who answers, who issued a replay, and the `usage` so far.
    #[inline]
    pub(crate) fn complete(&self, event: &mut Event, usage: &mut Usage) {
        match event {
            Event::Started(started) => {
                started.provider.clone_from(&self.terms.profile.name);
                started.model =
                    started.model.take().filter(|model| !model.is_empty()).or_else(|| self.model.map(Into::into));
            }
            Event::BlockEnd(end) => {
                if let Some(replay) = &mut end.replay {
                    replay.issuer = self.as_str().into();
                }
            }
            Event::Usage(counts) => {
                *usage = counts.or(*usage);
                **counts = *usage;
            }
            _ => {}
        }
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
