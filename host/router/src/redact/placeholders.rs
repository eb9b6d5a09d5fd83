//! Puts placeholders in the place of what is private, and leaves the rest as it was written.

use std::{collections::HashMap, ops::Range};

use serde_json::Value;
use tolmach_core::{Json, lenient};

use super::{
    encoded,
    normalise::Normalised,
    patterns::{Finding, KEY, Patterns},
};

/// Equal values get the same placeholder throughout a job, so the model can still tell them apart.
pub(super) struct Placeholders<'a> {
    patterns: &'a Patterns,
    numbers: HashMap<String, usize>,
}

impl<'a> Placeholders<'a> {
    pub fn new(patterns: &'a Patterns) -> Self {
        Self { patterns, numbers: HashMap::new() }
    }

    pub fn text(&mut self, text: &str) -> String {
        let mut findings = merged(self.find(text));
        findings.sort_by_key(|finding| finding.rank);
        let replace = |it: Finding| (it.range.clone(), self.placeholder(it.name, &text[it.range]));
        let mut edits: Vec<(Range<usize>, String)> = findings.into_iter().map(replace).collect();
        edits.sort_by_key(|(range, _)| range.start);
        lenient::splice(text, edits)
    }

    /// Works on each string and number, since a bare placeholder is not JSON.
    pub fn json(&mut self, json: &Json) -> Json {
        let json = &*lenient::well_formed_str(json.as_str());
        let mut edits = Vec::new();
        let mut previous = String::new();
        let mut previous_end = 0;
        for range in lenient::scalars(json) {
            let written = &json[range.clone()];
            let value: String = serde_json::from_str(written).unwrap_or_else(|_| written.into());
            let is_field = json[previous_end..range.start].trim() == ":";
            let is_credential = is_field && !value.is_empty() && self.patterns.names_a_credential(&previous);
            let redacted = if is_credential { self.placeholder(KEY, &value) } else { self.text(&value) };
            previous_end = range.end;
            if redacted != value {
                edits.push((range, Value::String(redacted).to_string()));
            }
            previous = value;
        }
        lenient::splice(json, edits).try_into().unwrap_or_else(|_| Value::Null.into())
    }

    /// The original is searched too: what looks like an escape may be none, and a pattern may ask for a tab.
    fn find(&self, text: &str) -> Vec<Finding> {
        let normalised = Normalised::of(text);
        let mut findings = self.patterns.find(text, text.into());
        for finding in &mut findings {
            finding.range = normalised.without_split_escapes(finding.range.clone());
        }
        if normalised.is_changed() || text.contains('\n') {
            let found = self.patterns.find(&normalised.text, normalised.text.replace('\n', " "));
            findings.extend(found.into_iter().map(|it| Finding { range: normalised.original(it.range), ..it }));
        }
        for (range, decoded) in encoded::texts(&normalised.text) {
            let first = self.find(&decoded).into_iter().min_by_key(|finding| finding.rank);
            findings.extend(first.map(|it| Finding { range: normalised.original(range), ..it }));
        }
        findings
    }

    fn placeholder(&mut self, name: &str, value: &str) -> String {
        let next = self.numbers.len() + 1;
        format!("[{name}_{}]", self.numbers.entry(Normalised::of(value).text).or_insert(next))
    }
}

/// Joins findings that overlap, under the name of the earliest pattern.
fn merged(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by_key(|finding| finding.range.start);
    findings.dedup_by(|next, kept| {
        let overlaps = next.range.start < kept.range.end;
        if overlaps {
            kept.range.end = kept.range.end.max(next.range.end);
            if next.rank < kept.rank {
                kept.rank = next.rank;
                kept.name = next.name;
            }
        }
        overlaps
    });
    findings
}
