//! What `privacy_first` takes out of a job before it leaves the operator's machines.

mod encoded;
mod escapes;
mod job;
mod normalise;
mod patterns;
mod placeholders;

use std::sync::{Arc, OnceLock};

use tolmach_core::{Error, ErrorCode, Job, Result};

use self::{job::JobRedaction, patterns::Patterns, placeholders::Placeholders};
use crate::RouteConfig;

/// Takes what must stay private out of a job. An error keeps the job from leaving at all.
///
/// A closure with the argument of [`redact`](Self::redact) is a redactor.
pub trait Redactor: Send + Sync {
    /// Changes the job in place. It runs at most once for each call.
    fn redact(&self, job: &mut Job) -> Result<()>;
}

impl<F: Fn(&mut Job) -> Result<()> + Send + Sync> Redactor for F {
    fn redact(&self, job: &mut Job) -> Result<()> {
        self(job)
    }
}

/// The built-in redaction as a value, so that a program can be [built](crate::RouterBuilder::build_checked) without it.
pub struct Redaction(pub(crate) MakeRedactor);

type MakeRedactor = fn(RouteConfig, Option<Arc<dyn Redactor>>) -> Arc<dyn Redactor>;

impl Redaction {
    /// It drops what it can't read, such as vendors' own fields, and refuses media.
    pub const BUILT_IN: Self = Self(|route, custom| Arc::new(redactor(route, custom)));
}

fn redactor(route: RouteConfig, custom: Option<Arc<dyn Redactor>>) -> impl Redactor {
    // Compiled at the first escalation, which most processes never make.
    let compiled = OnceLock::new();
    move |job: &mut Job| {
        if let Some(redactor) = &custom {
            redactor.redact(job)?;
        }
        let placeholders = Placeholders::new(compiled.get_or_init(|| Patterns::new(&route.redact)));
        let mut redaction = JobRedaction { placeholders, saw_media: false, saw_unknown: false };
        redaction.job(job);
        if redaction.saw_unknown {
            return Err(Error::new(ErrorCode::Unsupported, "the request has a kind of content that can't be redacted"));
        }
        if redaction.saw_media && !route.escalate_media {
            let message = "media can't be redacted, and the route doesn't set `escalate_media`";
            return Err(Error::new(ErrorCode::Unsupported, message));
        }
        Ok(())
    }
}
