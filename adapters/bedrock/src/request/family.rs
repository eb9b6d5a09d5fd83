//! What a model's id says about the fields that it accepts. Converse rejects those that a model lacks.

use tolmach_sdk::claude::Claude;

#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    Claude(Claude),
    Nova,
    Other,
    /// Such as an application's profile. Its settings are tried.
    Unknown,
}

impl Family {
    pub fn of(id: &str) -> Self {
        match Claude::named(id) {
            Some(model) => Self::Claude(model),
            None if id.contains("amazon.nova") => Self::Nova,
            None if foundation_id(id).contains('.') => Self::Other,
            None => Self::Unknown,
        }
    }
}

/// The model's own id, from an ARN that ends in it or from a profile that puts a geography before it.
pub fn foundation_id(id: &str) -> &str {
    const GEOGRAPHIES: [&str; 9] = ["apac", "au", "ca", "eu", "global", "in", "jp", "us", "us-gov"];
    let id = id.rsplit('/').next().unwrap_or(id);
    id.split_once('.').filter(|(first, _)| GEOGRAPHIES.contains(first)).map_or(id, |(_, rest)| rest)
}
