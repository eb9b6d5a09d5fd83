//! Translates vendors' client APIs to and from tolmach's data model, without I/O.
