//! The generated types, against the Rust model.

mod fresh;
