//! What the host promises about an untrusted adapter. Tests are numbered as in `README.md`.
//!
//! They talk only to mocks on loopback that they start. Names are looked up by a resolver that knows only loopback.
#![cfg(unix)]

mod approvals;
mod connections;
mod data;
mod declared;
mod extras;
mod files;
mod gateway;
mod health;
mod heap;
mod honest_use;
mod identity;
mod keys;
mod large_inputs;
mod loading;
mod machine_identity;
mod memory;
mod network;
mod output;
mod paid_work;
mod places;
mod program;
mod rankings;
mod resources;
mod rig;
mod shares;
mod soak;
mod soak_server;
mod tokens;
mod uploads;
mod visibility;
