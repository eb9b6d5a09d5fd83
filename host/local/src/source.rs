//! Where a model comes from.

use std::{fmt, path::PathBuf};

/// Where a model comes from.
///
/// | Name | Means |
/// |---|---|
/// | `OWNER/NAME` | The safetensors in that repository |
/// | `OWNER/NAME/FILE.gguf` | That file in it |
/// | `OWNER/NAME@REVISION`, `OWNER/NAME@REVISION/FILE.gguf` | The same at a branch, tag or commit |
/// | Anything else, such as `./models/mine` or `tiny.gguf` | A folder of safetensors, or a GGUF file |
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ModelSource {
    /// A GGUF file, or a folder of safetensors.
    Path(PathBuf),
    /// A repository on the hub.
    Hub(Repository),
}

/// A model on the hub. Each part of its name is safe in a path and in a URL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repository {
    pub(crate) id: String,
    pub(crate) revision: String,
    pub(crate) gguf: Option<String>,
}

impl From<&str> for ModelSource {
    fn from(name: &str) -> Self {
        Repository::parse(name).map_or_else(|| Self::Path(name.into()), Self::Hub)
    }
}

impl Repository {
    fn parse(text: &str) -> Option<Self> {
        let mut parts = text.splitn(3, '/');
        let owner = parts.next()?;
        let name = parts.next()?;
        let gguf = parts.next();
        let (name, revision) = name.split_once('@').unwrap_or((name, "main"));
        let mut segments = [owner, name, revision].into_iter().chain(gguf.iter().flat_map(|it| it.split('/')));
        let is_valid = segments.all(is_plain) && gguf.unwrap_or(name).ends_with(".gguf") == gguf.is_some();
        is_valid.then(|| Self { id: format!("{owner}/{name}"), revision: revision.into(), gguf: gguf.map(Into::into) })
    }
}

/// Whether a name means itself as one segment of a path or a URL.
pub fn is_plain(name: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    (1..=200).contains(&name.len()) && !name.starts_with('.') && name.bytes().all(is_allowed)
}

impl fmt::Display for Repository {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}@{}", self.id, self.revision)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_is_told_by_its_form() {
        let hub = |id: &str, revision: &str, gguf: Option<&str>| {
            ModelSource::Hub(Repository { id: id.into(), revision: revision.into(), gguf: gguf.map(Into::into) })
        };
        assert_eq!(ModelSource::from("acme/tiny-1.7B"), hub("acme/tiny-1.7B", "main", None));
        assert_eq!(ModelSource::from("acme/tiny@v2"), hub("acme/tiny", "v2", None));
        assert_eq!(ModelSource::from("acme/tiny@v2/q8/tiny.gguf"), hub("acme/tiny", "v2", Some("q8/tiny.gguf")));
        for path in
            ["tiny", "./acme/tiny", "/acme/tiny", "~/tiny", "models/tiny.gguf", "a/b/c", "a/b/../c.gguf", "a/b@"]
        {
            assert_eq!(ModelSource::from(path), ModelSource::Path(path.into()));
        }
    }
}
