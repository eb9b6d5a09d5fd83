//! Where a configuration came from, so that problems found later still get their lines.

use std::{
    fmt,
    path::{Path, PathBuf},
    sync::Arc,
};

use smart_default::SmartDefault;

use super::{ConfigError, Environment, Problem};
use crate::document::Node;

#[derive(Clone, SmartDefault)]
pub(crate) struct Source {
    pub path: Option<PathBuf>,
    pub root: Arc<Node>,
    #[default(Environment::empty())]
    pub environment: Environment,
    /// What was wrong with the file, and so left out of the configuration.
    pub problems: Vec<Problem>,
}

impl Source {
    /// Whether this setting, or one around it, was left out as wrong. What follows from that is not worth listing.
    pub fn has_problem(&self, setting: &str) -> bool {
        let probe = Problem::new(setting, "");
        self.problems.iter().any(|known| probe.is_within(&known.setting))
    }

    /// A path as the file means it.
    pub fn resolve(&self, path: &Path) -> PathBuf {
        let in_home = path.strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest)));
        let path =
            in_home.unwrap_or_else(|| self.path.as_deref().and_then(Path::parent).unwrap_or("".as_ref()).join(path));
        // Key files are read again later, when the process may have moved.
        std::path::absolute(&path).unwrap_or(path)
    }

    /// These problems as an error, each with its line.
    pub fn error(&self, problems: impl IntoIterator<Item = Problem>) -> ConfigError {
        let locate = |problem: Problem| Problem {
            line: problem.line.or_else(|| self.root.line_of(&problem.setting)),
            ..problem
        };
        ConfigError::new(self.path.clone(), problems.into_iter().map(locate).collect())
    }
}

/// That of a configuration made in code, which reads no variables.
impl fmt::Debug for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.fmt(formatter)
    }
}
