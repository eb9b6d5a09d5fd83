//! The variables that a build for the edge reads.

/// How they all begin.
pub const PREFIX: &str = "TOLMACH_";
/// What clients must send.
pub const CLIENT_KEY: &str = "TOLMACH_CLIENT_KEY";
/// Whether everyone is served.
pub const NO_CLIENT_KEY: &str = "TOLMACH_NO_CLIENT_KEY";
/// How a provider's own end.
pub const ENDINGS: [&str; 4] = ["API_KEY", "BASE_URL", "DEFAULT_MODEL", "FIXED_HEADERS"];

/// How a provider's own begin.
pub fn prefix(provider: &str) -> String {
    let letter = |it: char| if it.is_ascii_alphanumeric() { it.to_ascii_uppercase() } else { '_' };
    format!("{PREFIX}{}_", provider.chars().map(letter).collect::<String>())
}

/// Every one that a build of these providers may read.
pub fn all<'a>(providers: impl Iterator<Item = &'a str>) -> Vec<String> {
    let prefixes = providers.map(prefix).chain([PREFIX.into()]);
    let of_providers = prefixes.flat_map(|prefix| ENDINGS.map(|ending| format!("{prefix}{ending}")));
    of_providers.chain([CLIENT_KEY.into(), NO_CLIENT_KEY.into()]).collect()
}
