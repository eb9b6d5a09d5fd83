//! What a tolmach adapter may send and see, decided without I/O.
