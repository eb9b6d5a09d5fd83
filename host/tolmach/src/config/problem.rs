//! What is wrong with a configuration.

use std::{fmt, io, path::PathBuf};

use tolmach_core::{Error, ErrorCode};

/// One thing that is wrong with a configuration. It never holds a key.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// Its line in the file, counted from 1.
    pub line: Option<u64>,
    /// Such as `providers.gpt.base_url`; empty if it is about the whole file.
    pub setting: String,
    /// The cause.
    pub message: String,
    /// The cause, for programs.
    pub kind: ProblemKind,
}

/// The problems that a program may want to tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ProblemKind {
    /// A provider needs a key, has none of its own, and its vendor's usual variable is unset.
    MissingKey,
    /// The vendor's usual variable holds something that can't be a key.
    InvalidKey,
    /// No adapter, preset or registered kind has the name in a provider's `type`.
    UnknownType,
    /// A setting reads a variable that is unset or empty.
    UnsetVariable,
    /// Any other. A later version may give it a kind of its own.
    Other,
}

impl Problem {
    /// A problem with a setting.
    pub fn new(setting: impl Into<String>, message: impl Into<String>) -> Self {
        Self { line: None, setting: setting.into(), message: message.into(), kind: ProblemKind::Other }
    }

    pub(crate) fn at(self, line: Option<u64>) -> Self {
        Self { line, ..self }
    }

    /// Whether it is that this provider's key is unset or unusable.
    pub(crate) fn is_about_key_of(&self, provider: &str) -> bool {
        match self.setting.strip_prefix("providers.").and_then(|rest| rest.strip_prefix(provider)) {
            Some(".api_key" | ".api_key_file") => true,
            Some("") => matches!(self.kind, ProblemKind::MissingKey | ProblemKind::InvalidKey),
            _ => false,
        }
    }

    /// Whether it is about this setting, or one inside it.
    pub fn is_within(&self, setting: &str) -> bool {
        self.setting.strip_prefix(setting).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.setting.is_empty() {
            write!(formatter, "{}: ", self.setting)?;
        }
        formatter.write_str(&self.message)
    }
}

/// Everything that is wrong with a configuration. It prints one line for each problem.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct ConfigError {
    /// The file, if the configuration came from one.
    pub path: Option<PathBuf>,
    /// The problems, in the order of their lines.
    pub problems: Vec<Problem>,
    /// `provider-not-found` if the only thing wrong is an unknown `type`, else `invalid-config`.
    pub code: ErrorCode,
}

impl ConfigError {
    /// An error with these problems.
    pub fn new(path: Option<PathBuf>, mut problems: Vec<Problem>) -> Self {
        problems.sort_by_key(|problem| problem.line.unwrap_or(u64::MAX));
        problems.dedup();
        let is_not_found = !problems.is_empty() && problems.iter().all(|it| it.kind == ProblemKind::UnknownType);
        let code = if is_not_found { ErrorCode::ProviderNotFound } else { ErrorCode::InvalidConfig };
        Self { path, problems, code }
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (number, problem) in self.problems.iter().enumerate() {
            let separator = if number == 0 { "" } else { "\n" };
            match (&self.path, problem.line) {
                (Some(path), Some(line)) => write!(formatter, "{separator}{}:{line}: {problem}", path.display()),
                (Some(path), None) => write!(formatter, "{separator}{}: {problem}", path.display()),
                (None, Some(line)) => write!(formatter, "{separator}line {line}: {problem}"),
                (None, None) => write!(formatter, "{separator}{problem}"),
            }?;
        }
        Ok(())
    }
}

/// As `Display`, since this is what `?` in `main` and `unwrap` show.
impl fmt::Debug for ConfigError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl From<ConfigError> for Error {
    fn from(error: ConfigError) -> Self {
        Self::new(error.code, error.to_string())
    }
}

impl From<io::Error> for ConfigError {
    fn from(error: io::Error) -> Self {
        Problem::new("", error.to_string()).into()
    }
}

impl From<Problem> for ConfigError {
    fn from(problem: Problem) -> Self {
        Self::new(None, vec![problem])
    }
}
