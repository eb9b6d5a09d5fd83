//! Query parameters that an adapter may not set on a route that gets the key.

use url::form_urlencoded;

use super::denial::{Denial, quoted};

/// Names that carry a credential, pick an account or change the method. Only letters and digits are compared.
const RESERVED: &[&str] = &[
    "accesstoken",
    "apikey",
    "authorization",
    "bearertoken",
    "httpmethod",
    "key",
    "method",
    "oauthtoken",
    "subscriptionkey",
    "token",
    "userproject",
];
const RESERVED_PREFIXES: &[&str] = &["xamz", "xgoog"];

pub(crate) fn check(query: &str, key_parameter: Option<&str>) -> Result<(), Denial> {
    // Some servers also split at semicolons.
    for (name, _) in query.split(';').flat_map(|part| form_urlencoded::parse(part.as_bytes())) {
        let folded = fold(&name);
        if RESERVED.contains(&folded.as_str())
            || RESERVED_PREFIXES.iter().any(|prefix| folded.starts_with(prefix))
            || key_parameter.is_some_and(|parameter| fold(parameter) == folded)
        {
            return Err(Denial::Query(quoted(&name)));
        }
    }
    Ok(())
}

fn fold(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase()).collect()
}

/// Adds parameters to a path that may have a query already.
pub(crate) fn append(target: &mut String, parameters: &str) {
    target.push(if target.contains('?') { '&' } else { '?' });
    target.push_str(parameters);
}
