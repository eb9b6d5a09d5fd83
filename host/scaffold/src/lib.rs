//! New projects for adapters.
