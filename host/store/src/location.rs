//! Where a store is.

use std::{fmt, path::PathBuf, str::FromStr};

use redis::{ConnectionAddr, ConnectionInfo, IntoConnectionInfo};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

const SCHEMES: [&str; 4] = ["redis", "rediss", "valkey", "valkeys"];

/// Where a store is: `./state`, or `redis://:PASSWORD@HOST`. A password is never shown or serialised.
#[derive(Clone, Debug, PartialEq)]
pub enum Location {
    /// A folder, for one machine. It is made if it is missing.
    Folder(PathBuf),
    /// A Valkey or Redis server, for replicas.
    Valkey(ValkeyUrl),
}

/// The address of a Valkey or Redis server, with its user, password and database.
#[derive(Clone)]
pub struct ValkeyUrl(Box<ConnectionInfo>);

/// Why some text is no [`Location`]. It never quotes the text, which may hold a password.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LocationError {
    /// It is empty, or an address of another kind.
    #[error("expected a folder, or a URL that begins with redis:// or rediss://")]
    Unknown,
    /// It begins as a URL of Valkey does.
    #[error("expected redis://USER:PASSWORD@HOST:PORT/DATABASE, with any / ? # or % in the password percent-encoded")]
    Malformed,
}

impl FromStr for Location {
    type Err = LocationError;

    fn from_str(text: &str) -> Result<Self, LocationError> {
        let text = text.trim();
        let (before, after) = text.split_once(':').unwrap_or_default();
        if SCHEMES.iter().any(|scheme| before.eq_ignore_ascii_case(scheme)) {
            // What follows one of these may be the rest of a password, whose start would be taken for the host.
            if text.contains(['#', '?']) {
                return Err(LocationError::Malformed);
            }
            let info = text.into_connection_info().map_err(|_| LocationError::Malformed)?;
            return Ok(Self::Valkey(ValkeyUrl(Box::new(info))));
        }
        // Replicas that took a mistyped address for a folder would share nothing, in silence.
        let is_address = after.starts_with("//") || after.contains('@') || after.parse::<u16>().is_ok();
        if text.is_empty() || is_address {
            return Err(LocationError::Unknown);
        }
        Ok(Self::Folder(text.into()))
    }
}

impl ValkeyUrl {
    pub(crate) fn info(&self) -> &ConnectionInfo {
        &self.0
    }

    pub(crate) fn has_tls(&self) -> bool {
        matches!(self.0.addr(), ConnectionAddr::TcpTls { .. })
    }

    /// A server that doesn't know a command quotes its arguments.
    pub(crate) fn without_password(&self, text: &str) -> String {
        match self.0.redis_settings().password() {
            Some(password) => text.replace(password, "***"),
            None => text.to_owned(),
        }
    }
}

impl PartialEq for ValkeyUrl {
    fn eq(&self, other: &Self) -> bool {
        let (one, two) = (self.0.redis_settings(), other.0.redis_settings());
        self.to_string() == other.to_string() && one.username() == two.username() && one.password() == two.password()
    }
}

impl fmt::Display for ValkeyUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scheme = if self.has_tls() { "rediss" } else { "redis" };
        write!(formatter, "{scheme}://{}/{}", self.0.addr(), self.0.redis_settings().db())
    }
}

impl fmt::Debug for ValkeyUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(folder) => write!(formatter, "{}", folder.display()),
            Self::Valkey(url) => write!(formatter, "{url}"),
        }
    }
}

impl Serialize for Location {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Location {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folders_and_urls_are_told_apart_and_a_mistyped_url_is_no_folder() {
        for folder in ["./state", "state", "redis", r"C:\state", "/var/lib/a:b", "/home/a@b"] {
            assert_eq!(folder.parse(), Ok(Location::Folder(folder.into())));
        }
        for (url, shown) in [(" REDIS://db\n", "redis://db:6379/0"), ("valkeys://u:p@db:7/2", "rediss://db:7/2")] {
            assert_eq!(url.parse::<Location>().unwrap().to_string(), shown);
        }
        for wrong in ["", "postgres://db", "db:6379", "redis:6379", "redis:/db", "redis://", ":p@db", "redis://db/x"] {
            assert!(wrong.parse::<Location>().is_err(), "{wrong}");
        }
    }

    #[test]
    fn no_part_of_a_password_is_shown_whatever_it_holds() {
        let mut random = fastrand::Rng::with_seed(23);
        for _ in 0..2000 {
            let pieces = ["777", "zq", "/", "?", "#", "@", ":", "%", "%40", " ", "é", "\\"];
            let password: String = (0..random.usize(1..5)).map(|_| random.choice(pieces).unwrap()).collect();
            let user = random.choice(["", "user"]).unwrap();
            let location = format!("rediss://{user}:{password}@db").parse::<Location>();
            let shown = format!("{location:?} {:?}", location.as_ref().map(serde_json::to_string));
            assert!(!shown.contains("777") && !shown.contains("zq"), "{password} is shown in {shown}");
        }
    }
}
