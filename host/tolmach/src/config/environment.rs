//! Where variables come from.

use std::{collections::BTreeMap, env, fmt, sync::Arc};

/// The variables that a configuration can read: the process's by default, or a list of your own.
///
/// ```
/// let environment = tolmach::Environment::from_iter([("ACME_KEY", "secret")]);
/// ```
#[derive(Clone, Default)]
pub struct Environment(Option<Arc<BTreeMap<String, String>>>);

impl Environment {
    /// No variables at all.
    pub fn empty() -> Self {
        Self(Some(Arc::default()))
    }

    /// A variable's value, without the white space that files and shells leave around it. An empty one is unset.
    pub fn get(&self, name: &str) -> Option<String> {
        let value = match &self.0 {
            Some(listed) => listed.get(name).cloned(),
            None => env::var(name).ok(),
        };
        value.map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
    }
}

impl<N: Into<String>, V: Into<String>> FromIterator<(N, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(variables: I) -> Self {
        Self(Some(Arc::new(variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect())))
    }
}

impl fmt::Debug for Environment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Environment").finish_non_exhaustive()
    }
}
