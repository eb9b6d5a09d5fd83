//! What an application allows its users' adapters, whatever a user approves.

use serde::{Deserialize, Serialize};
use serde_json::json;
use smart_default::SmartDefault;
use tolmach_policy::{AllowRule, Auth, BaseUrl, GrantSettings, Limits, Timeouts};
use tolmach_sandbox::ProviderSettings;

use super::{Ask, unusual::MAX_USUAL_FACTOR};
use crate::config::least_value;

/// The configuration's section `uploads`. An upload never gets a file or the machine's identity.
#[derive(Clone, Debug, SmartDefault, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct UploadPolicy {
    /// Keeps uploads off private addresses. It is `true` by default; `false` suits a program with one user.
    #[default(true)]
    pub public_only: bool,
    /// Origins that uploads may reach though they are private, such as a model server of your own.
    pub private_origins: Vec<BaseUrl>,
    /// What each upload gets, and the most that it may ask for. Where one is not set, an upload gets the default and
    /// may ask for four times that.
    pub limits: Limits,
    /// The same for time.
    pub timeouts: Timeouts,
}

impl UploadPolicy {
    pub(crate) fn is_default(&self) -> bool {
        *self == Self::default()
    }

    /// What an upload has with no permission.
    pub(super) fn baseline(&self) -> ProviderSettings {
        let grant = GrantSettings {
            auth: Auth::None,
            public_only: self.public_only,
            private_origins: self.private_origins.clone(),
            ..GrantSettings::default()
        };
        ProviderSettings { grant, limits: self.limits, timeouts: self.timeouts, ..ProviderSettings::default() }
    }

    /// Whether it asks for no more than the baseline gives, so that nobody needs to approve it.
    pub(super) fn is_given(&self, ask: &Ask) -> bool {
        match ask {
            Ask::Auth(auth) => auth == "none",
            Ask::Limit { group, name, value } => self.given(group, name).is_some_and(|given| *value <= given),
            _ => false,
        }
    }

    /// Tells why no user can approve it.
    pub(super) fn check(&self, ask: &Ask) -> Result<(), String> {
        match ask {
            Ask::File(_) => return Err("an upload can't read files".into()),
            Ask::Limit { group, name, value } => {
                if let Some(max) = self.max(group, name).filter(|max| value > max) {
                    return Err(format!("this application allows at most {max}"));
                }
            }
            _ => {}
        }
        let mut alone = self.baseline();
        ask.grant(&mut alone)?;
        let grant = &alone.grant;
        let base = grant.base_url.as_ref().map(BaseUrl::origin);
        let routes = grant.allow.values().flatten().filter_map(AllowRule::exact_origin);
        let mut checked = base.into_iter().chain(routes).try_for_each(|origin| grant.check_origin(origin, false));
        if let Auth::Token(exchange) = &grant.auth {
            checked = grant.check_origin(exchange.origin(), true);
        }
        checked.map_err(|denial| denial.to_string())
    }

    fn given(&self, group: &str, name: &str) -> Option<u64> {
        least_value(self.limits, self.timeouts, group, name)
    }

    fn max(&self, group: &str, name: &str) -> Option<u64> {
        let is_set = !json!(self)[group][name].is_null();
        Some(self.given(group, name)? * if is_set { 1 } else { MAX_USUAL_FACTOR })
    }
}
