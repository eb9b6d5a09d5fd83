//! The part of an installation that grants what the adapter asks for, less what the operator declines.

use std::collections::HashSet;

use serde_json::{Value, json};
use tolmach::uploads::{Ask, Unusual, origin};

use super::{Installation, refuse};
use crate::{
    kit::asked_settings,
    share::{
        ShareError,
        draft::{Draft, literal},
    },
};

/// Its place in the configuration.
fn path<'a>(ask: &'a Ask, adapter: &'a str) -> Vec<&'a str> {
    [vec!["adapters", adapter], ask.keys()].concat()
}

fn is_granted(ask: &Ask, draft: &Draft, adapter: &str) -> bool {
    let path = path(ask, adapter);
    let granted = draft.get(&path);
    match ask {
        Ask::Route(_, item) | Ask::Header(item) => draft.lists(&path, item),
        Ask::Limit { value, .. } => granted.as_f64() >= Some(*value as f64),
        // A bearer token is the default.
        Ask::Auth(auth) => granted == auth || granted.is_null() && auth == "bearer",
        // The operator gives these, with the provider and with `--file`.
        Ask::BaseUrl(_) | Ask::File(_) => true,
    }
}

/// What became of the unusual things that an adapter asks for anew.
pub struct Outcome {
    pub granted: Vec<Unusual>,
    pub withheld: Vec<String>,
}

impl Installation<'_> {
    /// Writes down what the operator declines, so that no upgrade offers it again.
    pub(super) fn decline(&self, draft: &mut Draft, name: &str) -> Result<(), ShareError> {
        let path = ["adapters", name, "declined"];
        let offered = self.new_asks(draft, name)?.into_iter().filter_map(|(_, unusual)| unusual);
        let offered = Vec::from_iter(distinct(offered).map(|unusual| unusual.name));
        for declined in self.declined {
            if !offered.contains(declined) && !draft.lists(&path, declined) {
                let offered = if offered.is_empty() { "nothing".into() } else { offered.join(", ") };
                return refuse(format!("`{declined}` can't be declined; what is new and unusual is: {offered}"));
            }
            draft.include(&path, declined)?;
        }
        Ok(())
    }

    /// Grants what is new and was not declined.
    pub(super) fn grant(&self, draft: &mut Draft, name: &str, is_new: bool) -> Result<Outcome, ShareError> {
        let mut granted = Vec::new();
        let mut withheld = Vec::new();
        for (ask, unusual) in self.new_asks(draft, name)? {
            let path = path(&ask, name);
            let mut declined = draft.items(&["adapters", name, "declined"]).iter().filter_map(Value::as_str);
            if unusual.as_ref().is_some_and(|unusual| declined.any(|name| unusual.overlaps(name))) {
                // By default the key itself would go to the vendor, in place of a token or a signature.
                if is_new && matches!(ask, Ask::Auth(_)) {
                    draft.set(&path, json!("none"))?;
                }
                withheld.extend(unusual);
                continue;
            }
            match &ask {
                Ask::Route(_, item) | Ask::Header(item) => draft.include(&path, item)?,
                Ask::Auth(auth) => draft.set(&path, auth.clone())?,
                Ask::Limit { value, .. } => draft.set(&path, json!(value))?,
                Ask::BaseUrl(_) | Ask::File(_) => {}
            }
            granted.extend(unusual);
        }
        Ok(Outcome { granted: distinct(granted).collect(), withheld: distinct(withheld).map(|it| it.name).collect() })
    }

    /// What the configuration doesn't grant yet, each with what is unusual about it.
    fn new_asks(&self, draft: &Draft, name: &str) -> Result<Vec<(Ask, Option<Unusual>)>, ShareError> {
        let asks = &self.description.asks;
        asked_settings(asks).map_err(ShareError::Refused)?;
        // In a configuration it would read a variable, and so could send any secret anywhere.
        if json!(asks).to_string().contains('$') {
            return refuse("the adapter asks for something with a `$` in it");
        }
        let home = self.home(draft, name);
        let new = Ask::all(asks).into_iter().filter(|ask| !is_granted(ask, draft, name));
        Ok(new.map(|ask| (ask.clone(), ask.unusual(home.as_deref()))).collect())
    }

    /// The origin of its providers' base URLs, if they have just one. What an upgrade claims as its own doesn't count.
    fn home(&self, draft: &Draft, name: &str) -> Option<String> {
        let kept = draft.providers_of(name).into_iter().filter(|user| self.base_url.is_none() || user != name);
        let kept = kept.map(|user| draft.get(&["providers", &user, "base_url"]).as_str());
        let mut urls = Vec::from_iter(kept.chain(self.base_url.map(Some)));
        if urls.is_empty() {
            urls.push(self.description.asks.base_url.as_deref());
        }
        let origins = urls.into_iter().map(|url| origin(url?));
        origins.reduce(|first, other| first.filter(|first| Some(first) == other.as_ref()))?
    }

    /// An adapter asks for a name, and only the operator ever gives a path.
    pub(super) fn grant_files(&self, draft: &mut Draft, name: &str) -> Result<(), ShareError> {
        let asked = &self.description.asks.files;
        for (file, path) in self.files {
            if !asked.contains(file) {
                return refuse(format!("the adapter asks for no file called `{file}`"));
            }
            draft.set(&["adapters", name, "files", file], literal(&json!(path)))?;
        }
        let users = draft.providers_of(name);
        let has = |section, owner: &str, file| !draft.get(&[section, owner, "files", file]).is_null();
        let is_given = |file| has("adapters", name, file) || users.iter().any(|user| has("providers", user, file));
        match asked.iter().find(|file| !is_given(file)) {
            Some(file) => refuse(format!(
                "the adapter asks to read a file that it calls `{file}`; to grant one, add --file {file}=PATH"
            )),
            None => Ok(()),
        }
    }
}

/// Several routes may share an origin.
fn distinct(all: impl IntoIterator<Item = Unusual>) -> impl Iterator<Item = Unusual> {
    let mut seen = HashSet::new();
    all.into_iter().filter(move |unusual| seen.insert(unusual.name.clone()))
}
