//! Retries, fallback and load balancing over tolmach providers.
