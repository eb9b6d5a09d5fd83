//! The one way out of tolmach's sandbox: checked, keyed and scrubbed HTTP.
