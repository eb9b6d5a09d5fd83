//! The one error that crosses into a package.

use std::fmt;

use serde::Serialize;
use tolmach::{ConfigError, Error, ErrorCode, Problem};

/// The result of anything that a package asks for.
pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// A failed call, or a wrong configuration.
#[derive(Clone, Debug)]
pub struct Failure {
    /// Its code, message and attempts.
    pub error: Error,
    /// All that is wrong, if a configuration is.
    pub problems: Vec<Problem>,
}

#[derive(Serialize)]
struct Written<'a> {
    #[serde(flatten)]
    error: &'a Error,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    problems: Vec<WrittenProblem<'a>>,
}

/// One thing that is wrong with a configuration.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "ConfigProblem"))]
pub struct WrittenProblem<'a> {
    /// Where it is, such as `providers.gpt.api_key`.
    setting: &'a str,
    /// What is wrong.
    message: &'a str,
    /// Its line, if the configuration is a file.
    line: Option<u64>,
}

impl Failure {
    /// A failure with only a code and a message.
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Error::new(code, message).into()
    }

    pub(crate) fn invalid(message: impl fmt::Display) -> Self {
        Self::new(ErrorCode::InvalidRequest, message.to_string())
    }

    /// The error's fields, and `problems` if it has any.
    pub fn to_json(&self) -> String {
        let problems = self.problems.iter();
        let problems = problems.map(|it| WrittenProblem { setting: &it.setting, message: &it.message, line: it.line });
        crate::packed::to_json(&Written { error: &self.error, problems: problems.collect() })
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, problems: Vec::new() }
    }
}

impl From<ConfigError> for Failure {
    fn from(error: ConfigError) -> Self {
        Self { problems: error.problems.clone(), error: error.into() }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(formatter)
    }
}

impl std::error::Error for Failure {}
