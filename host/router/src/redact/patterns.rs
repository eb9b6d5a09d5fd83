//! What counts as private.

use std::ops::Range;

use regex::Regex;
use tolmach_core::lenient::{range_in, splice};

pub(super) const KEY: &str = "KEY";
const NUMBER: &str = "NUMBER";
const MIN_DIGITS: usize = 9;

/// How the names of passwords end. Whatever they are set to is secret.
const PASSWORD: &str = "pass(?:word|wd|phrase)|[_.-](?:pass|pwd)";
/// How the names of other credentials end. Code has these words too, so a bare value must look like a token.
const TOKEN: &str = "secret|token|credentials?|pwd|[_.-](?:auth|key|key_base)|key-data|\
    (?:api|access|account|app|auth|client|encryption|license|master|private|secret|signing|subscription) ?key";

/// Credentials by their form or their surroundings. Where a pattern has groups, the one that matches is the secret.
/// Word boundaries are ASCII, since many scripts use no spaces.
const CREDENTIALS: [&str; 13] = [
    r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----|\z)",
    concat!(
        r"(?-u:\b)(?:(?:sk|pk|rk|csk|gsk|hf|r8|gh[pousr]|github_pat|gl(?:pat|dt|rt|ptt|sa|c)|xai|xox[a-z]|xapp|pplx",
        r"|nvapi|tvly|pcsk|lsv2|whsec|shp(?:at|ca|pa|ss)|do[opr]_v1|sbp|sntry[su]|lin_api|ntn|sq0(?:atp|csp)|PMAK|GOCSPX",
        r"|AGE-SECRET-KEY|tskey)[-_]|AKIA|ASIA|ABSK|AIza|eyJ|ATATT|LTAI|pypi-AgE|(?:SG|ya29|hv[sb]|dp\.pt)\.)",
        r"[A-Za-z0-9_.-]{15,}[A-Za-z0-9_-]",
    ),
    r"(?-u:\b)(?:npm_[A-Za-z0-9]{36}|(?:dapi|SK|key-)[0-9a-f]{32}|[0-9a-f]{32}-us[0-9]+)|[0-9]{8,10}:AA[A-Za-z0-9_-]{33}",
    r"(?:hooks\.slack\.com/[a-z]+|discord(?:app)?\.com/api/webhooks)/([A-Za-z0-9/_-]{16,})",
    r"(?i-u:bearer) [A-Za-z0-9_.~+/=-]{16,}",
    r"://[^\s/:@]*:[^\s/]+@",
    r#"(?i-u:authorization)["']? ?[:=] ?["']?(?i-u:(?:basic|bearer|token|bot|key|apikey|negotiate|ntlm) ([\w.~+/=:-]+)|([\w.~+/=:-]{16,}))"#,
    r#"(?i-u:cookie)["']?: ?["']?([^\s="';]+=[^\s"';]*(?:; ?[^\s="';]+=[^\s"';]*)*)"#,
    r#"(?i-u:{PASSWORD})(?:["']? ?(?:=>|:=|[:=]) ?(?:"((?:[^"\\\n]|\\.)+)"|'([^'\n]+)'|["']?([^\s"'{\[][^\s"']{2,}))|>([^<>\s]+)</)"#,
    r#"(?i-u:{TOKEN})(?:["']? ?(?:=>|:=|[:=]) ?(?:["']([^\s"']{8,})|([A-Za-z0-9_.~+/%-]{10,}=*))|>([^<>\s]{8,})</)"#,
    r#"(?i-u:--(?:password|token|secret|api-key) |\bpassword is )["']?([^\s"']*[^\s"'A-Za-z.,-][^\s"']*)"#,
    r#"(?:^|\s)(?:-u|--user) ["']?[^\s:"']+:([^\s"']+)"#,
    r"[?&](?i-u:key|sig|signature|x-(?:amz|goog)-signature)=([A-Za-z0-9_.~+/%=-]{16,})",
];

const PERSONAL: [(&str, &str); 4] = [
    ("EMAIL", r"[\w.%+-]+(?:'[\w.%+-]+)?@[\w-]+(?:\.[\w-]+)+"),
    (
        "IBAN",
        concat!(
            r"(?-u:\b)(?:[A-Z]{2}[0-9]{2}(?:[ .-]?[A-Z0-9]{4}){2,7}(?:[ .-]?[A-Z0-9]{1,3})?",
            r"|[a-z]{2}[0-9]{2}[ -]?[a-z0-9]{4}(?:[ -]?[0-9]{4}){2,6}(?:[ -]?[0-9]{1,3})?)(?-u:\b)",
        ),
    ),
    ("IP", r"(?-u:\b)[0-9]{1,3}(?:\.[0-9]{1,3}){3}(?-u:\b)"),
    // Nine digits or more: telephones, cards and social security numbers, but not dates.
    (NUMBER, r"[+(]?[0-9](?:[ .()/_·•・ー-]{0,3}[0-9]){8,}"),
];

pub(super) struct Patterns {
    /// Each with the name of its placeholder.
    all: Vec<(&'static str, Regex)>,
    credential_name: Regex,
}

/// Something private in a text.
pub(super) struct Finding {
    pub range: Range<usize>,
    pub name: &'static str,
    /// The place of its pattern in the order of search.
    pub rank: usize,
}

impl Patterns {
    pub fn new(operators: &[String]) -> Self {
        let compile = |pattern: &str| Regex::new(pattern).expect("patterns are checked at load");
        let credential = |pattern: &str| compile(&pattern.replace("{PASSWORD}", PASSWORD).replace("{TOKEN}", TOKEN));
        // The built-in ones go first, or a name inside an address would keep the rest of it from matching.
        let mut all = Vec::from(CREDENTIALS.map(|pattern| (KEY, credential(pattern))));
        all.extend(PERSONAL.map(|(name, pattern)| (name, compile(pattern))));
        all.extend(operators.iter().map(|pattern| ("PRIVATE", compile(pattern))));
        Self { all, credential_name: credential("(?i-u:{PASSWORD}|{TOKEN}|authorization|cookie)$") }
    }

    /// Whether a field of this name holds a credential.
    pub fn names_a_credential(&self, name: &str) -> bool {
        self.credential_name.is_match(name)
    }

    /// Searches `searched`, which is `text` or the same with spaces for its line feeds.
    pub fn find(&self, text: &str, mut searched: String) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (rank, (name, pattern)) in self.all.iter().enumerate() {
            let mut ranges: Vec<_> = match *name {
                KEY => pattern
                    .captures_iter(&searched)
                    .filter_map(|it| Some(it.iter().flatten().last()?.range()))
                    .collect(),
                NUMBER => pattern.find_iter(&searched).flat_map(|it| numbers(text, it.range())).collect(),
                _ => pattern.find_iter(&searched).map(|it| it.range()).collect(),
            };
            ranges.retain(|range| !range.is_empty());
            // What follows a credential's name may be only the start of a number, which must still be found whole.
            let may_be_partial = *name == KEY && pattern.captures_len() > 1;
            if !ranges.is_empty() && !may_be_partial {
                // Later patterns must not join two values that are already found into one.
                searched = splice(&searched, ranges.iter().map(|range| (range.clone(), "\0".repeat(range.len()))));
            }
            findings.extend(ranges.into_iter().map(|range| Finding { range, name, rank }));
        }
        findings
    }
}

/// Digits over several lines are one number that was wrapped, unless each line has a whole one.
fn numbers(text: &str, range: Range<usize>) -> Vec<Range<usize>> {
    let lines = text[range.clone()].split('\n');
    if lines.clone().any(|line| line.bytes().filter(u8::is_ascii_digit).count() < MIN_DIGITS) {
        return vec![range];
    }
    lines.map(|line| range_in(text.as_bytes(), line.as_bytes())).collect()
}
