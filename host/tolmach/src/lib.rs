//! One API to every model vendor, with each adapter in a WebAssembly sandbox.
