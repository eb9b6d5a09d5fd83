//! What a response's head says besides its status.

use tolmach_core::Answer;

use crate::Failure;

/// Proxies refuse a head of more than 4 KiB or so. JSON bodies list every warning.
const MAX_WARNING_HEADERS: usize = 8;
const MAX_WARNING_CHARS: usize = 200;

/// The values of `x-tolmach-warning`: what is known by now not to be done as asked.
pub fn warning_headers(answer: &Answer) -> impl Iterator<Item = String> {
    answer.warnings.iter().take(MAX_WARNING_HEADERS).map(|warning| {
        let text = warning.code.chars().chain(": ".chars()).chain(warning.message.chars()).take(MAX_WARNING_CHARS);
        let text: String = text.map(|letter| if matches!(letter, ' '..='~') { letter } else { '?' }).collect();
        text.trim().into()
    })
}

impl Failure {
    /// The headers that tell a client whether, when and how to try again.
    pub fn headers(&self) -> impl Iterator<Item = (&'static str, String)> {
        let wait = self.retry_after.map(|wait| u64::try_from(wait.as_millis()).unwrap_or(u64::MAX));
        let headers = [
            ("x-should-retry", Some(self.should_retry.to_string())),
            ("retry-after", wait.map(|milliseconds| milliseconds.div_ceil(1000).to_string())),
            ("retry-after-ms", wait.map(|milliseconds| milliseconds.to_string())),
            ("www-authenticate", (self.status == 401).then(|| "Bearer".into())),
        ];
        headers.into_iter().filter_map(|(name, value)| Some((name, value?)))
    }
}
