//! Tools for those who write tolmach adapters. The program's `adapter` and `edge` commands are built on them.

pub mod edge;
pub mod kit;
pub mod scaffold;
pub mod share;
