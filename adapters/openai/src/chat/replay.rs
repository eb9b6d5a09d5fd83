//! What a vendor wants back with its reasoning and its calls. A block's replay is one of these as JSON.

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tolmach_sdk::{
    Part,
    json::{self, Array, Object, RawValue, Serde},
};

pub fn read<T: DeserializeOwned>(part: &Part) -> Option<T> {
    serde_json::from_str(part.replay.as_ref()?).ok()
}

pub fn write(replay: &impl Serialize) -> Option<String> {
    Some(json::to_string(Serde(replay)))
}

/// A tool call's replay. Even an empty one says that the call's id is this vendor's own.
#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct CallReplay {
    /// Holds Gemini's thought signature.
    pub extra_content: Option<Box<RawValue>>,
    /// The call is of a tool that takes free text.
    pub custom: bool,
}

/// Where reasoning text came, and so where it goes back.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    ReasoningContent,
    Reasoning,
    /// A `thinking` part of the content.
    Thinking,
}

/// A reasoning block's replay, and the sum of a turn's.
#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Thinking {
    pub field: Option<Field>,
    pub signature: Option<String>,
    pub details: Vec<Detail>,
    pub extra_content: Option<Box<RawValue>>,
    /// In a replay, the text is the block's own.
    #[serde(skip)]
    text: String,
}

/// An entry of `reasoning_details`, or in a stream a fragment of one.
#[derive(Debug, Deserialize, Serialize)]
pub struct Detail {
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    kind: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    index: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    summary: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    signature: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<String>,
}

impl Detail {
    pub fn readable(&self) -> &str {
        self.text.as_deref().or(self.summary.as_deref()).unwrap_or_default()
    }

    /// A signature covers the text before it, so text after one starts a new entry.
    fn continues(&self, last: &Self) -> bool {
        let signed = last.signature.as_ref().is_some_and(|signature| !signature.is_empty());
        let other_id = self.id.is_some() && last.id.is_some() && self.id != last.id;
        let whole = self.data.is_some() || last.data.is_some();
        (&self.kind, self.index) == (&last.kind, last.index)
            && !other_id
            && !whole
            && (!signed || self.readable().is_empty())
    }
}

impl Thinking {
    pub fn add_detail(&mut self, detail: Detail) {
        let Some(last) = self.details.last_mut().filter(|last| detail.continues(last)) else {
            return self.details.push(detail);
        };
        for (so_far, more) in [(&mut last.text, detail.text), (&mut last.summary, detail.summary)] {
            if let Some(more) = more {
                so_far.get_or_insert_default().push_str(&more);
            }
        }
        let latest =
            [(&mut last.signature, detail.signature), (&mut last.id, detail.id), (&mut last.format, detail.format)];
        for (old, new) in latest {
            *old = new.filter(|new| !new.is_empty()).or(old.take());
        }
    }

    /// Adds a block of the same turn.
    pub fn add(&mut self, text: &str, block: Self) {
        self.text.push_str(text);
        self.field = self.field.or(block.field);
        self.signature = block.signature.or(self.signature.take());
        self.extra_content = block.extra_content.or(self.extra_content.take());
        block.details.into_iter().for_each(|detail| self.add_detail(detail));
    }

    /// DeepSeek refuses a turn with calls and no reasoning, and an empty string counts as none.
    pub fn require_text(&mut self) {
        self.field = Some(Field::ReasoningContent);
        if self.text.is_empty() {
            self.text.push(' ');
        }
    }

    pub fn write_part(&self, content: &mut Array) {
        if self.field == Some(Field::Thinking) {
            let mut part = content.object();
            part.field("type", "thinking").field("signature", &self.signature);
            part.array("thinking").object().field("type", "text").field("text", &self.text);
        }
    }

    pub fn write_fields(&self, message: &mut Object) {
        let text_if = |field| (self.field == Some(field)).then_some(&self.text);
        message
            .field("reasoning_content", text_if(Field::ReasoningContent))
            .field("reasoning", text_if(Field::Reasoning))
            .field("reasoning_details", (!self.details.is_empty()).then_some(Serde(&self.details)))
            .field("extra_content", &self.extra_content);
    }
}
