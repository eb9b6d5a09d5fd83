//! Things by kind, added and removed at run time.

use std::{
    collections::BTreeMap,
    sync::{Arc, PoisonError, RwLock},
};

use crate::{Error, ErrorCode, Result};

/// Entries by kind, such as the makers of providers by their `type`. Clones share one set.
///
/// The latest registration of a kind wins, and removing it brings back the one before.
pub struct Registry<T: ?Sized>(Arc<RwLock<Entries<T>>>);

struct Entries<T: ?Sized> {
    by_kind: BTreeMap<String, Vec<(u64, Arc<T>)>>,
    registered: u64,
}

impl<T: ?Sized + Send + Sync + 'static> Registry<T> {
    /// Adds an entry until the handle is dropped.
    pub fn register(&self, kind: impl Into<String>, entry: Arc<T>) -> Registration {
        self.add(&mut self.0.write().unwrap_or_else(PoisonError::into_inner), kind.into(), entry)
    }

    /// The same, unless the kind has an entry.
    pub fn register_new(&self, kind: &str, entry: Arc<T>) -> Option<Registration> {
        let mut entries = self.0.write().unwrap_or_else(PoisonError::into_inner);
        (!entries.by_kind.contains_key(kind)).then(|| self.add(&mut entries, kind.into(), entry))
    }

    fn add(&self, entries: &mut Entries<T>, kind: String, entry: Arc<T>) -> Registration {
        entries.registered += 1;
        let number = entries.registered;
        entries.by_kind.entry(kind.clone()).or_default().push((number, entry));

        let registry = Arc::downgrade(&self.0);
        Registration(Some(Box::new(move || {
            let Some(registry) = registry.upgrade() else { return };
            let mut entries = registry.write().unwrap_or_else(PoisonError::into_inner);
            entries.by_kind.entry(kind).or_default().retain(|(other, _)| *other != number);
            entries.by_kind.retain(|_, stack| !stack.is_empty());
        })))
    }

    /// The entry of a kind, or `provider-not-found`.
    pub fn get(&self, kind: &str) -> Result<Arc<T>> {
        let entries = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let latest = entries.by_kind.get(kind).and_then(|stack| stack.last());
        latest.map(|(_, entry)| entry.clone()).ok_or_else(|| {
            Error::new(ErrorCode::ProviderNotFound, format!("nothing is registered as `{}`", kind.escape_debug()))
        })
    }

    /// Every kind that has an entry, in alphabetical order.
    pub fn kinds(&self) -> Vec<String> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).by_kind.keys().cloned().collect()
    }
}

impl<T: ?Sized> Default for Registry<T> {
    fn default() -> Self {
        Self(Arc::new(RwLock::new(Entries { by_kind: BTreeMap::new(), registered: 0 })))
    }
}

impl<T: ?Sized> Clone for Registry<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// Keeps an entry in its [`Registry`]. Dropping it removes the entry.
#[must_use = "dropping it unregisters the entry; call `keep` to leave it there"]
pub struct Registration(Option<Box<dyn FnOnce() + Send + Sync>>);

impl Registration {
    /// Removes the entry.
    pub fn unregister(self) {}

    /// Runs `action` when the entry has been removed.
    pub fn on_unregister(mut self, action: impl FnOnce() + Send + Sync + 'static) -> Self {
        let remove = self.0.take();
        Self(Some(Box::new(move || {
            remove.into_iter().for_each(|remove| remove());
            action();
        })))
    }

    /// Leaves the entry for as long as the registry lives.
    pub fn keep(mut self) {
        self.0 = None;
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        if let Some(remove) = self.0.take() {
            remove();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_latest_registration_wins_until_it_is_removed() {
        let registry = Registry::<str>::default();
        let first = registry.register("acme", "first".into());
        let second = registry.register("acme", "second".into());
        assert_eq!(&*registry.get("acme").unwrap(), "second");
        second.unregister();
        assert_eq!(&*registry.get("acme").unwrap(), "first");
        drop(first);
        assert_eq!(registry.get("acme").unwrap_err().code, ErrorCode::ProviderNotFound);
        assert!(registry.kinds().is_empty());
    }
}
