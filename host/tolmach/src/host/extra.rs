//! Vendors' own fields that no provider could ever get.

use tolmach_core::{Event, Warning, namespace};
use tolmach_policy::printable;

use super::Host;
use crate::document::redacted;

const MAX_WARNINGS: usize = 8;

impl Host {
    /// A warning for each key of a request's `extra` that names no type.
    pub(super) fn unknown_types<'a>(&self, keys: impl IntoIterator<Item = &'a String>) -> Vec<Event> {
        let is_known = |name: &str| {
            name == "tolmach" || self.maker.kinds.get(name).is_ok() || self.providers.values().any(|it| it.is_of(name))
        };
        let warning = |name| {
            let message = format!("`extra.{}` was ignored: no provider type has that name", printable(&redacted(name)));
            Event::Warning(Warning::new("ignored-setting", message))
        };
        let names = keys.into_iter().map(|key| namespace(key));
        names.filter(|name| !is_known(name)).take(MAX_WARNINGS).map(warning).collect()
    }
}
