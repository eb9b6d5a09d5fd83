//! Metered components on wasmtime, with a guard that only counts.

mod generated;
mod handmade;
mod programs;
mod rig;
