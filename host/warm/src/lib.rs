//! Keeps features steady while dependencies are being added.
