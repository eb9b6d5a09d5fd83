//! Runs untrusted tolmach adapters in wasmtime.
