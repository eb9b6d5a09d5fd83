//! The adapters and presets that come with tolmach.
