//! What a failure means, and what it is evidence about.

use tolmach_core::{Error, ErrorCode, ErrorScope};

/// Parts of vendors' own codes, in lower case and with only their letters. Unlike a message, a code can't quote a caller.
const KEY_CODES: &str =
    "apikey authentication unauthenticated invalidauth unrecognizedclient expiredtoken invalidsignature";
const BILLING_CODES: &str = "insufficientquota currentquota credit balance billing spendlimit usagelimit arrearage";
const MODEL_CODES: &str = "model deployment";

/// What a failure means for the call and for the provider.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    /// Worth another try, and counts toward the breaker.
    Transient,
    /// Worth another try after the vendor's wait.
    RateLimit,
    /// Needs a person to mend it, so the provider or its model takes a long rest.
    Persistent,
    /// The adapter misbehaved and would again. It counts toward the breaker.
    Adapter,
    /// Another model may fit the request.
    Unsuitable,
    /// It would fail anywhere.
    Caller,
}

impl Fault {
    pub fn of(code: ErrorCode) -> Self {
        use ErrorCode::*;
        match code {
            Unavailable | Timeout | BadResponse | Overloaded => Self::Transient,
            RateLimit => Self::RateLimit,
            Auth | Quota | ModelNotFound => Self::Persistent,
            ContextLength | Unsupported => Self::Unsuitable,
            InvalidRequest | ContentFilter | InvalidConfig | ProviderNotFound | Cancelled => Self::Caller,
            _ => Self::Adapter,
        }
    }
}

/// What a failure at this model is evidence about.
///
/// Adapters classify by a message's words too, and callers can put words there. So a long rest takes a status or a code
/// of the vendor's that has no other meaning. Resting too little costs a quick refusal; resting too much, an outage.
pub(crate) fn scope(error: &Error, model: &str) -> ErrorScope {
    use ErrorCode::{Auth, ModelNotFound, Quota};
    if let Some(scope) = error.scope {
        return scope;
    }
    let vendor_code = error.vendor_code.as_deref().unwrap_or_default();
    let letters = vendor_code.replace(|c: char| !c.is_ascii_alphabetic(), "").to_ascii_lowercase();
    let has_code = |parts: &str| parts.split(' ').any(|part| letters.contains(part));
    let message = error.message.to_ascii_lowercase();
    let is_about_model = message.trim_start_matches("the ").starts_with("model") && error.message.contains(model);
    match (error.code, error.http_status) {
        // A key that is restricted to some endpoints or models.
        (Auth, Some(401)) if message.contains("scope") || message.contains("model") => ErrorScope::Model,
        (Auth, None | Some(401 | 407)) => ErrorScope::Provider,
        (Auth, _) if has_code(KEY_CODES) => ErrorScope::Provider,
        // The balance would cover a shorter answer.
        (Quota, _) if message.contains("max_tokens") => ErrorScope::Call,
        (Quota, None | Some(402)) => ErrorScope::Provider,
        (Quota, _) if has_code(BILLING_CODES) => ErrorScope::Provider,
        (Quota, Some(429)) | (ModelNotFound, None) => ErrorScope::Model,
        (ModelNotFound, status) if has_code(MODEL_CODES) || (status == Some(404) && is_about_model) => {
            ErrorScope::Model
        }
        (Auth | Quota | ModelNotFound | ErrorCode::Overloaded, _) => ErrorScope::Call,
        _ => ErrorScope::Model,
    }
}
