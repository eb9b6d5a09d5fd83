//! An agent loop over any tolmach provider.
