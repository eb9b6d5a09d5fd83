//! The native part of the Node package. `ts/native.ts` declares it for TypeScript.
//!
//! Nothing here waits. What takes time runs on the threads of `tolmach-bindings`, and is given to JavaScript as a
//! [`Pending`](pending::Pending), which the event loop polls.

mod functions;
mod host;
mod key;
mod pending;
mod provider;
mod uploads;
mod values;
