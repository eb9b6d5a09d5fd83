//! Things by kind, added and removed at run time.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, PoisonError, RwLock},
};

use crate::{Error, ErrorCode, Result};

/// Entries by kind, such as the makers of providers by their `type`. Clones share one set.
///
/// The latest registration of a kind wins, and removing it brings back the one before.
pub struct Registry<T: ?Sized>(Arc<RwLock<Entries<T>>>);

/// Each entry with its kind, numbered in the order of registration.
type Entries<T> = BTreeMap<u64, (String, Arc<T>)>;

impl<T: ?Sized + Send + Sync + 'static> Registry<T> {
    /// Adds an entry until the handle is dropped.
    pub fn register(&self, kind: impl Into<String>, entry: Arc<T>) -> Registration {
        let mut entries = self.0.write().unwrap_or_else(PoisonError::into_inner);
        let number = entries.last_key_value().map_or(0, |(last, _)| last + 1);
        entries.insert(number, (kind.into(), entry));

        let registry = Arc::downgrade(&self.0);
        Registration(Some(Box::new(move || {
            let Some(registry) = registry.upgrade() else { return };
            registry.write().unwrap_or_else(PoisonError::into_inner).remove(&number);
        })))
    }

    /// The entry of a kind, or `provider-not-found`.
    pub fn get(&self, kind: &str) -> Result<Arc<T>> {
        let entries = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let latest = entries.values().rfind(|(registered, _)| registered == kind);
        latest.map(|(_, entry)| entry.clone()).ok_or_else(|| {
            Error::new(ErrorCode::ProviderNotFound, format!("nothing is registered as `{}`", kind.escape_debug()))
        })
    }

    /// Every kind that has an entry, in alphabetical order.
    pub fn kinds(&self) -> Vec<String> {
        let entries = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let kinds: BTreeSet<_> = entries.values().map(|(kind, _)| kind).collect();
        kinds.into_iter().cloned().collect()
    }
}

impl<T: ?Sized> Default for Registry<T> {
    fn default() -> Self {
        Self(Arc::default())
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
    /// Removes the entry. Whoever already has it keeps it.
    pub fn unregister(self) {}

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
