//! The watcher of an answer that is one JSON document, and that is too large or too plain to be worth reading.

use serde::de::IgnoredAny;

use super::{JsonKey, Status, Watcher};
use crate::{
    Events, Frame, Result, VendorError,
    json::{self, RawValue},
    openai,
};

/// Watches for an object that has a field of this name, quotation marks included, and for OpenAI's `usage`.
#[derive(Clone, Copy, Debug)]
pub struct Document(pub &'static str);

impl Watcher for Document {
    fn frame(&mut self, frame: Frame, _: &mut Status, _: &mut Events) -> Result<()> {
        Err(VendorError::or_bad_response(frame.data, "the vendor sent a stream where none was expected"))
    }

    fn whole(&mut self, body: &str, out: &mut Events) -> Result<()> {
        // A body that ends with its connection can be cut with no sign from HTTP.
        if !body.contains(self.0) || json::read::<IgnoredAny>(body).is_err() {
            let message = format!("the vendor's answer is cut short, or has no {}", self.0);
            return Err(VendorError::or_bad_response(body, &message));
        }
        if let Some(usage) = JsonKey::new("\"usage\"").values::<&RawValue>(body).last() {
            out.usage(openai::usage(usage));
        }
        Ok(())
    }
}
