//! What an adapter asks for, as a provider's settings.

use tolmach::uploads::Ask;
use tolmach_sandbox::{Asks, ProviderSettings};

/// Settings that grant all that is asked but files, or why no operator could grant it.
pub fn asked_settings(asks: &Asks) -> Result<ProviderSettings, String> {
    let mut settings = ProviderSettings::default();
    for ask in Ask::all(asks) {
        let wrong = |why| format!("the adapter asks for a `{}` that is not valid: {why}", ask.keys()[0]);
        ask.grant(&mut settings).map_err(wrong)?;
    }
    Ok(settings)
}
