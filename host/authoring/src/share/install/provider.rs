//! The part of an installation that gives the adapter a provider, with its address, key and options.

use serde_json::json;
use tolmach::sandbox::DeclaredOption;

use super::{Installation, is_word, refuse};
use crate::share::{
    ShareError,
    draft::{Draft, literal},
};

impl Installation<'_> {
    /// Gives a new adapter a provider unless it has one, and lists those that it then has.
    pub(super) fn provide(&self, draft: &mut Draft, name: &str, is_new: bool) -> Result<Vec<String>, ShareError> {
        let mut users = draft.providers_of(name);
        let needs_first = users.is_empty() && (is_new || !self.options.is_empty());
        let is_wanted = self.base_url.is_some() || self.key_variable.is_some() || needs_first;
        if is_wanted && !users.iter().any(|user| user == name) {
            if draft.get(&["providers"]).get(name).is_some() {
                return refuse(format!("a provider of another type is called `{name}`; choose another with --name"));
            }
            self.implied.iter().try_for_each(|implied| draft.set(&["providers", implied, "type"], json!(implied)))?;
            draft.set(&["providers", name, "type"], json!(name))?;
            let base_url = self.base_url.or(self.description.asks.base_url.as_deref());
            if base_url.is_none() && !self.description.asks.routes.is_empty() {
                return refuse("the adapter names no base URL; give one with --base-url");
            }
            draft.set(&["providers", name, "base_url"], json!(base_url))?;
            users.push(name.into());
        }
        if let Some(url) = self.base_url {
            draft.set(&["providers", name, "base_url"], json!(url))?;
        }
        match self.key_variable {
            Some(variable) if is_word(variable, "_") => {
                draft.set(&["providers", name, "api_key"], json!(format!("${{{variable}}}")))?;
            }
            Some(_) => return refuse("the key's variable must be a name, such as ACME_KEY"),
            None => {}
        }
        self.set_options(draft, name, &users)?;
        Ok(users)
    }

    /// Of several providers, only the one with the adapter's name has a value replaced.
    fn set_options(&self, draft: &mut Draft, name: &str, users: &[String]) -> Result<(), ShareError> {
        for (option, value) in self.options {
            let value = literal(value);
            let mut is_set = false;
            for user in users {
                let path = ["providers", user, "options", option];
                if user == name || users.len() == 1 || draft.get(&path).is_null() {
                    draft.set(&path, value.clone())?;
                }
                is_set |= *draft.get(&path) == value;
            }
            if !is_set {
                return refuse(format!("each of its providers has its own `{option}`; change it in the configuration"));
            }
        }
        Ok(())
    }

    /// The required options that an enabled provider lacks.
    pub(super) fn missing_options(&self, draft: &Draft, users: &[String]) -> Vec<DeclaredOption> {
        let lacks = |user: &String, option: &str| {
            let entry = draft.get(&["providers", user]);
            entry["enabled"] != false && entry["options"][option].is_null()
        };
        let is_missing =
            |option: &DeclaredOption| option.required && users.iter().any(|user| lacks(user, &option.name));
        self.description.options().into_iter().filter(is_missing).collect()
    }
}
