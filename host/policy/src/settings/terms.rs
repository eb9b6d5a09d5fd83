//! One provider's settings, as each of its calls needs them.

use std::sync::Arc;

use tolmach_core::Profile;

use super::{defaults::Defaults, limits::Limits};

/// The terms on which one provider takes requests.
#[derive(Clone, Debug)]
pub struct Terms {
    /// What it is and can do.
    pub profile: Arc<Profile>,
    /// Values for requests that leave them out.
    pub defaults: Defaults,
    /// What one call may use.
    pub limits: Limits,
    /// Names the vendor's account, if the key is not to.
    pub account: Option<String>,
    /// The origin of its base URL.
    pub origin: Option<String>,
}
