//! The part of an installation that grants what the adapter asks for, less what the operator declines.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::{Installation, refuse};
use crate::{
    kit::{asked_grant, asked_settings},
    share::{
        ShareError, Unusual,
        draft::{Draft, literal},
        unusual::origin,
    },
};

/// One thing that an adapter asks for.
struct Ask {
    /// Its place in the adapter's entry.
    keys: Vec<String>,
    value: Value,
    unusual: Option<Unusual>,
}

impl Ask {
    fn path<'a>(&'a self, adapter: &'a str) -> Vec<&'a str> {
        ["adapters", adapter].into_iter().chain(self.keys.iter().map(String::as_str)).collect()
    }

    /// Its text, if it is an item of a list.
    fn item(&self) -> Option<&str> {
        self.value.as_str().filter(|_| self.keys[0] != "auth")
    }

    fn is_granted(&self, draft: &Draft, adapter: &str) -> bool {
        let path = self.path(adapter);
        let granted = draft.get(&path);
        match (self.item(), self.value.as_f64()) {
            (Some(item), _) => draft.lists(&path, item),
            (_, Some(limit)) => granted.as_f64() >= Some(limit),
            // A bearer token is the default.
            _ => *granted == self.value || granted.is_null() && self.value == "bearer",
        }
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
        let asks = self.asks(draft, name)?;
        let offered = asks.into_iter().filter(|ask| !ask.is_granted(draft, name)).filter_map(|ask| ask.unusual);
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
        for ask in self.asks(draft, name)? {
            if ask.is_granted(draft, name) {
                continue;
            }
            let path = ask.path(name);
            let mut declined = draft.items(&["adapters", name, "declined"]).iter().filter_map(Value::as_str);
            if ask.unusual.as_ref().is_some_and(|unusual| declined.any(|name| unusual.overlaps(name))) {
                // By default the key itself would go to the vendor, in place of a token or a signature.
                if is_new && ask.keys == ["auth"] {
                    draft.set(&path, json!("none"))?;
                }
                withheld.extend(ask.unusual);
            } else {
                match ask.item() {
                    Some(item) => draft.include(&path, item)?,
                    None => draft.set(&path, ask.value.clone())?,
                }
                granted.extend(ask.unusual);
            }
        }
        Ok(Outcome { granted: distinct(granted).collect(), withheld: distinct(withheld).map(|it| it.name).collect() })
    }

    fn asks(&self, draft: &Draft, name: &str) -> Result<Vec<Ask>, ShareError> {
        let asks = &self.description.asks;
        asked_settings(asks).map_err(ShareError::Refused)?;
        // In a configuration it would read a variable, and so could send any secret anywhere.
        if json!(asks).to_string().contains('$') {
            return refuse("the adapter asks for something with a `$` in it");
        }
        let home = self.home(draft, name);
        let home = home.as_deref();
        let mut all = Vec::new();
        let mut add = |keys: &[&str], value: Value, unusual| {
            all.push(Ask { keys: keys.iter().map(|key| (*key).into()).collect(), value, unusual });
        };
        for (key, asked) in &asked_grant(asks) {
            match (key.as_str(), asked) {
                ("allow", _) => {
                    for (job, routes) in &asks.routes {
                        routes.iter().for_each(|it| add(&[key, job.as_str()], json!(it), Unusual::route(it, home)));
                    }
                }
                ("headers", _) => asks.headers.iter().for_each(|header| add(&[key], json!(header), None)),
                ("limits" | "timeouts", Value::Object(limits)) => {
                    for (limit, value) in limits {
                        let unusual = value.as_u64().and_then(|value| Unusual::limit(key, limit, value));
                        add(&[key, limit], value.clone(), unusual);
                    }
                }
                _ => add(&[key], asked.clone(), Unusual::auth(asked, home)),
            }
        }
        Ok(all)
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
