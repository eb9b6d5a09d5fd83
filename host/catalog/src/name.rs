//! A model's name, with and without what vendors and gateways put around it.

use serde::{Deserialize, Serialize};

/// What Bedrock puts before a model's id to name a profile across regions.
const GEOGRAPHIES: [&str; 9] = ["apac", "au", "ca", "eu", "global", "in", "jp", "us", "us-gov"];

/// All forms are in lower case.
#[derive(Debug)]
pub struct Name {
    /// As it was asked for, but for an ARN or `models/` before it: `us.anthropic.claude-opus-5`, `openai/gpt-6-sol`.
    pub full: String,
    /// With no path and no geography: `anthropic.claude-opus-5`.
    pub foundation: String,
    /// With no maker either: `claude-opus-5`.
    pub bare: String,
    pub version: Version,
}

impl Name {
    pub fn new(asked: &str) -> Self {
        let asked = asked.to_ascii_lowercase();
        let last = asked.rsplit('/').next().unwrap_or_default();
        let full = if asked.starts_with("arn:") { last } else { asked.strip_prefix("models/").unwrap_or(&asked) };
        let foundation = after(last, ".", |first| GEOGRAPHIES.contains(&first));
        let bare = after(foundation, ".", is_word);
        let bare = bare.strip_prefix("ft:").unwrap_or(bare);
        // Some gateways put their own name first, as in `databricks-claude-opus-5`.
        let bare = match bare.split_once('-') {
            Some((first, rest)) if is_word(first) && rest.starts_with("claude-") => rest,
            _ => bare,
        };
        // Azure's names have no dots.
        let bare = bare.replace("gpt-35", "gpt-3.5");
        Self { full: full.into(), foundation: foundation.into(), version: Version::within(&bare), bare }
    }

    pub fn forms(&self) -> [&str; 3] {
        [&self.bare, &self.foundation, &self.full]
    }

    /// The name under which its maker would list it.
    pub fn at_maker(&self) -> String {
        let name = self.bare.split([':', '[']).next().unwrap_or_default();
        let name = name.strip_suffix("-v1").or(name.strip_suffix("-v2")).unwrap_or(name);
        if name.starts_with("claude-") { name.replace('.', "-") } else { name.into() }
    }
}

fn after<'a>(text: &'a str, separator: &str, is_prefix: impl Fn(&str) -> bool) -> &'a str {
    text.split_once(separator).filter(|(first, _)| is_prefix(first)).map_or(text, |(_, rest)| rest)
}

fn is_word(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_lowercase())
}

/// The name without the date of a snapshot, as in `-2026-03-05`, `-20251101` and `@20251101`.
pub fn undated(name: &str) -> &str {
    let dates = ["*-20##-##-##", "*-20######", "*@20######"];
    let date = dates.into_iter().find(|date| crate::pattern::matches(date, name));
    date.map_or(name, |date| &name[..name.len() - (date.len() - 1)])
}

/// A major and a minor number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Version(u8, u8);

impl Version {
    /// That of a name with no number, such as `gemini-flash-latest`.
    const NEWEST: Self = Self(u8::MAX, 0);

    /// The first number in a name, and the one after it unless that is a date or a size.
    fn within(name: &str) -> Self {
        let from_number = name.trim_start_matches(|letter: char| !letter.is_ascii_digit());
        let rest = from_number.trim_start_matches(|letter: char| letter.is_ascii_digit());
        let Ok(major) = from_number[..from_number.len() - rest.len()].parse() else { return Self::NEWEST };
        let word = rest.strip_prefix(['.', '-']).and_then(|rest| rest.split(['-', '.', '@', ':', '[']).next());
        Self(major, word.filter(|word| word.len() <= 2).and_then(|word| word.parse().ok()).unwrap_or(0))
    }
}

impl From<Version> for String {
    fn from(Version(major, minor): Version) -> Self {
        format!("{major}.{minor}")
    }
}

impl TryFrom<String> for Version {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (major, minor) = text.split_once('.').unwrap_or((&text, "0"));
        match (major.parse(), minor.parse()) {
            (Ok(major), Ok(minor)) => Ok(Self(major, minor)),
            _ => Err(format!("`{text}` is not a version such as 5.6")),
        }
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    #[test]
    fn a_version_is_found_in_any_wrapping() {
        let starts = [
            "",
            "models/",
            "anthropic/",
            "us.anthropic.",
            "us-gov.anthropic.",
            "arn:aws:b:us-1:1:p/eu.anthropic.",
            "é/",
        ];
        let ends = ["", "-20251101", "@20251101", "-2025-11-01", "-20251101-v1:0", "-v1", ":beta", "[1m]", "-32k"];
        let mut random = Rng::with_seed(1);
        for _ in 0..2000 {
            let version = Version(random.u8(1..20), random.u8(..12));
            let minor = format!("{}{}", random.choice(['.', '-']).unwrap(), version.1);
            let own = format!("claude-opus-{}{}", version.0, if version.1 == 0 { "" } else { &minor });
            let name = Name::new(&[random.choice(starts).unwrap(), &own, random.choice(ends).unwrap()].concat());
            assert_eq!(name.version, version, "{name:?}");
            assert!(undated(&name.at_maker()).trim_end_matches("-32k") == own.replace('.', "-"), "{name:?}");
        }
    }
}
