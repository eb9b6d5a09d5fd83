//! Whose signature `adapter add` demands.

use std::path::Path;

use anyhow::{Context, Result, bail};
use tolmach_authoring::share::{Fetched, PublicKey, ShareError, SignatureError};

use crate::input;

#[derive(clap::Args)]
pub struct SignerArguments {
    /// Refuse it unless this public key has signed it, and pin the key for upgrades
    #[arg(long, value_name = "FILE", value_parser = public_key)]
    key: Option<PublicKey>,
    /// The same, in place of the key that is pinned
    #[arg(long, value_name = "FILE", value_parser = public_key, conflicts_with = "key")]
    pub new_key: Option<PublicKey>,
}

impl SignerArguments {
    /// Checks the signature of the key that is given or pinned, if there is one, and gives that key.
    pub async fn verify(
        &self,
        fetched: &Fetched,
        pinned: Option<PublicKey>,
        roots: &[u8],
    ) -> Result<Option<PublicKey>> {
        const CHANGE: &str = "if its publisher has a new key, give that with --new-key";
        let pinned = pinned.filter(|_| self.new_key.is_none());
        if let (Some(pinned), Some(given)) = (&pinned, &self.key)
            && pinned != given
        {
            bail!("the key {} is pinned, and --key gives {}; {CHANGE}", pinned.fingerprint(), given.fingerprint());
        }
        let Some(key) = pinned.as_ref().or(self.key.as_ref()).or(self.new_key.as_ref()) else { return Ok(None) };
        let which = if pinned.is_some() { "pinned key" } else { "key" };
        let demand = format!("it must be signed by the {which} {}", key.fingerprint());
        match fetched.verify(key, roots).await {
            Ok(()) => Ok(Some(key.clone())),
            Err(error @ ShareError::Signature(SignatureError::OtherKey)) if pinned.is_some() => {
                bail!("{demand}: {error}; {CHANGE}")
            }
            Err(error) => Err(error).context(demand),
        }
    }
}

fn public_key(path: &str) -> Result<PublicKey, String> {
    let text = input::text(Path::new(path)).map_err(|error| format!("{error:#}"))?;
    text.parse::<PublicKey>().map_err(|error| error.to_string())
}
