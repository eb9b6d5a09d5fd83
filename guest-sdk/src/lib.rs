//! Write a tolmach adapter as functions with no I/O.
