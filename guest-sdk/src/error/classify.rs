//! From a vendor's codes, words and status to the contract's code.
//!
//! In order of trust:
//! 1. A code with one meaning.
//! 2. A phrase, but only under a status that vendors are known to misuse for it, since messages can quote the request.
//! 3. The status. An error inside a 200 has none, so a broad code such as `invalid_request_error` stands in.

use super::VendorError;
use crate::ErrorCode::{self, *};

/// Codes are in lower case with only their letters, and a space between them.
const CODES: &[(ErrorCode, &str)] = &[
    (
        ContextLength,
        "contextlengthexceeded exceedcontextsizeerror modelcontextwindowexceeded contextwindowexceeded \
         prompttoolong maxcharacterlimitexceeded",
    ),
    (
        Quota,
        "insufficientquota creditbalanceexhausted organizationspendlimitexceeded projectspendlimitexceeded \
         organizationusagelimitexceeded apikeyspendlimitexceeded billingnotactive billinghardlimitreached billingerror \
         enforcedspendlimitreached contractspendlimitreached linkedorganizationspendlimitreached arrearage \
         paymentrequired quotaexceeded insufficientbalance insufficientcredits servicequotaexceededexception \
         exceededcurrentquotaerror kudosupfront",
    ),
    (
        Auth,
        "invalidapikey apikeyinvalid apikeyexpired authentication authenticationerror unauthenticated invalidauth \
         unrecognizedclientexception expiredtokenexception invalidsignatureexception",
    ),
    (ModelNotFound, "modelnotfound deploymentnotfound invalidmodel unknownmodel modeldecommissioned modelnotsupported"),
    (
        ContentFilter,
        "contentfilter contentpolicyviolation responsibleaipolicyviolation moderationblocked datainspectionfailed \
         corruptprompt biopolicy cyberpolicy misalignmentpolicyviolation imagecontentpolicyviolation",
    ),
    (RateLimit, "inflightbudgetexhausted ramplimitexceeded throttlingratequota toomanyconcurrentrequests"),
    (
        Unavailable,
        "overloadederror serverisoverloaded provideroverloaded providerunavailable systembusy modelnotreadyexception \
         modelerrorexception modelstreamerrorexception engineoverloadederror maintenancemode",
    ),
    (
        InvalidRequest,
        "stringabovemaxlength voicenotfound dataresidencymismatch invalidbaseimage imagetoolarge imagetoosmall \
         imageparseerror invalidimagemode imagefiletoolarge unsupportedimagemediatype emptyimagefile \
         failedtodownloadimage imagefilenotfound",
    ),
];

/// Broad codes, and the status that each comes with outside a stream.
const STATUSES: &[(u16, &str)] = &[
    (
        400,
        "invalidrequesterror invalidrequest invalidargument invalidprompt invalidparametererror badrequest \
         badrequesterror validationexception failedprecondition invalidimage invalidimageurl invalidimageformat",
    ),
    (403, "permissionerror permissiondenied accessdeniedexception"),
    (404, "notfound notfounderror resourcenotfoundexception"),
    (413, "requesttoolarge"),
    (429, "ratelimitexceeded ratelimiterror slowdown resourceexhausted throttlingexception toomanyrequests"),
    (500, "servererror apierror internalservererror internalserverexception serviceunavailableexception"),
    (504, "timeout timeouterror deadlineexceeded modeltimeoutexception"),
];

/// Phrases are in lower case, with a bar between them.
const TOO_LONG: &str = "context length|context window|context size|context limit|prompt is too long|input is too long|\
    exceeds the maximum number of tokens|range of input length|reduce the length of the messages|\
    too large for model with|maximum prompt length|input tokens exceeded|too many input tokens|prompt too long|\
    maximum model length|exceeded model token limit|`inputs` tokens + `max_new_tokens`|prompt exceeds max length|\
    maximum input length|tokens) is too large to process";
const NO_CREDIT: &str = "credit balance is too low|used all available credits|insufficient balance|insufficient credits|\
    specified api usage limits|specified workspace api usage limits|spend limit|spending limit|\
    free allocated quota exceeded|enable billing|doesn't have any credits";
const DAILY_LIMIT: &str = "tokens per day|requests per day|perday|per-day";
/// Alibaba sends `insufficient_quota` for a limit on tokens per minute too.
const MERE_THROTTLING: &str = "#token-limit|increase your quota limit";
const BAD_KEY: &str = "incorrect api key|invalid api key|api key not valid|api key expired|invalid x-api-key";
const NO_MODEL: &str = "model identifier is invalid|not a valid model|invalid model|unknown model|model not exist|\
    model not found|model does not exist|no such model";

pub(super) fn classify(error: &VendorError) -> ErrorCode {
    let letters = |code: &String| code.replace(|c: char| !c.is_ascii_alphabetic(), "").to_ascii_lowercase();
    let codes: Vec<_> = error.codes.iter().map(letters).collect();
    let words = [error.message.as_deref().unwrap_or_default(), &error.evidence].join(" ").to_ascii_lowercase();
    let says = |phrases: &str| phrases.split('|').any(|phrase| words.contains(phrase));

    match look_up(CODES, &codes) {
        Some(Quota) if says(MERE_THROTTLING) => return RateLimit,
        Some(code) => return code,
        // OpenAI adds such a code with each new policy.
        None if error.status.is_none() && codes.iter().any(|code| names_policy(code)) => return ContentFilter,
        None => {}
    }
    let status = error.status.or_else(|| look_up(STATUSES, &codes));
    match status {
        None | Some(400 | 403 | 429) if says(NO_CREDIT) => Quota,
        None | Some(429) if says(DAILY_LIMIT) => Quota,
        None | Some(400 | 413 | 422 | 500) if says(TOO_LONG) => ContextLength,
        None | Some(400) if says(BAD_KEY) => Auth,
        None | Some(400 | 422) if says(NO_MODEL) => ModelNotFound,
        None if says("rate limit|too many requests") => RateLimit,
        // Groq's answer to one request that is larger than a minute's allowance. Waiting would not help.
        Some(413 | 429) if says("request too large for") => ContextLength,
        Some(401 | 403 | 407) => Auth,
        Some(402) => Quota,
        Some(404) => ModelNotFound,
        Some(408 | 504) => Timeout,
        Some(429) => RateLimit,
        None | Some(409 | 424 | 425 | 498 | 499 | 500..) => Unavailable,
        Some(400..) => InvalidRequest,
        Some(_) => BadResponse,
    }
}

fn names_policy(code: &str) -> bool {
    code.ends_with("policy") || code.ends_with("policyviolation")
}

fn look_up<T: Clone>(table: &[(T, &str)], codes: &[String]) -> Option<T> {
    let row = |code: &String| table.iter().find(|(_, known)| known.split(' ').any(|known| known == code));
    codes.iter().find_map(row).map(|(meaning, _)| meaning.clone())
}
