//! What a vendor was sent, in pieces that can be compared.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use serde_json::Value;

use crate::kit::vendor::Received;

/// Each URL, header, JSON value and line of a form, by its place.
#[derive(Default)]
pub struct Sent(BTreeMap<String, Bytes>);

impl Sent {
    pub fn new(requests: &[Received]) -> Self {
        let mut sent = Self::default();
        for (number, request) in requests.iter().enumerate() {
            for (index, piece) in request.to_string().split(['?', '&']).enumerate() {
                sent.add(format!("{number} url {index}"), piece.as_bytes());
            }
            for (name, value) in request.headers.iter().filter(|(name, _)| !is_the_hosts(name.as_str())) {
                sent.add(format!("{number} header {name}"), value.as_bytes());
            }
            match serde_json::from_slice(&request.body) {
                Ok(json) => sent.add_json(format!("{number} json"), &json),
                Err(_) => {
                    for (index, piece) in request.body.split(|byte| matches!(byte, b'\n' | b'&')).enumerate() {
                        sent.add(format!("{number} body {index}"), piece);
                    }
                }
            }
        }
        sent
    }

    /// The places that only one of the two has, or where they have other values.
    pub fn differences(&self, other: &Self) -> BTreeSet<String> {
        let places = self.0.keys().chain(other.0.keys());
        places.filter(|place| self.0.get(*place) != other.0.get(*place)).cloned().collect()
    }

    fn add(&mut self, place: String, value: &[u8]) {
        self.0.insert(place, Bytes::copy_from_slice(value));
    }

    fn add_json(&mut self, place: String, value: &Value) {
        match value {
            Value::Object(fields) => {
                fields.iter().for_each(|(name, field)| self.add_json(format!("{place}.{name}"), field));
            }
            Value::Array(items) => {
                items.iter().enumerate().for_each(|(index, item)| self.add_json(format!("{place}[{index}]"), item));
            }
            scalar => self.add(place, scalar.to_string().as_bytes()),
        }
    }
}

/// These follow from the body or the clock.
fn is_the_hosts(header: &str) -> bool {
    matches!(header, "authorization" | "content-length" | "x-amz-date" | "x-amz-content-sha256")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sent(query: &str, body: &'static str) -> Sent {
        let url = format!("https://vendor.example/chat{query}");
        Sent::new(&[Received { method: http::Method::POST, url, headers: Default::default(), body: body.into() }])
    }

    #[test]
    fn a_value_that_changes_by_itself_hides_no_other() {
        for (first, second, with_seed) in [
            (sent("", r#"{"id":"a"}"#), sent("", r#"{"id":"b"}"#), sent("", r#"{"id":"c","tune":{"seed":7}}"#)),
            (sent("", "--a\nhi\n--a--"), sent("", "--b\nhi\n--b--"), sent("", "--c\nhi\n--c\n7\n--c--")),
            (sent("?id=a", ""), sent("?id=b", ""), sent("?id=c&seed=7", "")),
        ] {
            let noise = first.differences(&second);
            assert!(!noise.is_empty() && !first.differences(&with_seed).is_subset(&noise));
        }
    }
}
