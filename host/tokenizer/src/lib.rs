//! Counts tokens locally for providers that can't.
