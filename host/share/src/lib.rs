//! Publishes, fetches and installs adapters.
