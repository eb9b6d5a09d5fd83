//! An offline, scriptable tolmach adapter.
