//! A stream of events, gathered.

use std::mem;

use bytes::{Bytes, BytesMut};
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use crate::{
    Attempt, BlockKind, Body, Custom, Event, Extras, Finish, Logprob, Media, MediaSource, Message, Part, Ranked, Role,
    ToolCall, Transcript, Usage, Warning,
};

/// Everything that a call gave, or has given so far.
#[derive(Clone, Debug, SmartDefault, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Answer {
    /// The provider that answered.
    pub provider: String,
    /// The model that answered.
    pub model: Option<String>,
    /// The vendor's id for the answer.
    pub id: Option<String>,
    /// The answer as a turn of the conversation, with all that later turns need to replay it.
    #[default(Message::new(Role::Assistant, Vec::<Part>::new()))]
    pub message: Message,
    /// A transcription's language, segments and words.
    pub transcript: Transcript,
    /// One vector for each input of an embedding request.
    pub embeddings: Vec<Vec<f32>>,
    /// The documents of a rerank request, the best first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ranking: Vec<Ranked>,
    /// The log probability of each token, if they were asked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub logprobs: Vec<Logprob>,
    /// The events of the vendor's own, such as Gemini's grounding.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub custom: Vec<Custom>,
    /// What else the vendor said. The parts and the finish have their own.
    #[serde(default, skip_serializing_if = "Extras::is_empty")]
    pub extra: Extras,
    /// Why it ended.
    pub finish: Finish,
    /// What it consumed.
    pub usage: Usage,
    /// What was not done as asked.
    pub warnings: Vec<Warning>,
    /// Every attempt that was made, in order.
    pub attempts: Vec<Attempt>,
}

impl Answer {
    /// Adds the next event. An error event is given back, and what had arrived stays.
    pub fn push(&mut self, event: Event) -> crate::Result<()> {
        match event {
            Event::Started(started) => {
                self.provider = started.provider;
                self.model = started.model;
                self.id = started.id;
                self.extra.started = started.extra;
            }
            Event::BlockStart { kind, .. } => self.message.parts.push(empty_body(kind).into()),
            Event::Text { index, text } | Event::Reasoning { index, text } | Event::Arguments { index, text } => {
                if let Some(
                    Body::Text(so_far) | Body::Reasoning(so_far) | Body::ToolCall(ToolCall { arguments: so_far, .. }),
                ) = self.part(index).map(|part| &mut part.body)
                {
                    if so_far.is_empty() { *so_far = text } else { so_far.push_str(&text) }
                }
            }
            Event::Bytes { index, bytes } => {
                if let Some(Part { body: Body::Media(media), .. }) = self.part(index)
                    && let MediaSource::Bytes(so_far) = &mut media.source
                {
                    append(so_far, bytes);
                }
            }
            Event::BlockEnd(end) => {
                if let Some(part) = self.part(end.index) {
                    part.citations = end.citations;
                    part.replay = end.replay;
                    part.extra = end.extra;
                }
            }
            Event::Transcript(transcript) => {
                self.transcript.language = transcript.language.or(self.transcript.language.take());
                self.transcript.segments.extend(transcript.segments);
                self.transcript.words.extend(transcript.words);
            }
            Event::Embedding { values } => self.embeddings.push(values),
            Event::Ranking { results } => self.ranking = results,
            Event::Usage(usage) => self.usage = usage.or(self.usage),
            Event::Logprobs { tokens } => self.logprobs.extend(tokens),
            Event::Extra { of, extra } => self.extra.add(of, extra, self.embeddings.len()),
            Event::Custom(custom) => self.custom.push(custom),
            Event::Warning(warning) => self.warnings.push(warning),
            Event::Done(done) => {
                self.finish = done.finish;
                self.attempts = done.attempts;
            }
            Event::Error(error) => return Err(error),
            Event::Accepted { .. } | Event::Progress(_) | Event::Relayed(_) => {}
        }
        Ok(())
    }

    /// The visible text.
    pub fn text(&self) -> String {
        self.message.text()
    }

    /// The cost of every attempt in US dollars, if that of the one that answered is known.
    pub fn cost_usd(&self) -> Option<f64> {
        self.attempts.iter().find(|attempt| attempt.code.is_none())?.cost_usd?;
        Some(self.attempts.iter().filter_map(|attempt| attempt.cost_usd).sum())
    }

    fn part(&mut self, index: u32) -> Option<&mut Part> {
        self.message.parts.get_mut(index as usize)
    }
}

fn empty_body(kind: BlockKind) -> Body {
    match kind {
        BlockKind::Text => Body::Text(String::new()),
        BlockKind::Reasoning => Body::Reasoning(String::new()),
        BlockKind::ToolCall { id, name } => ToolCall { id, name, arguments: String::new() }.into(),
        BlockKind::Media { media_type, url: Some(url) } => Media::url(media_type, url).into(),
        BlockKind::Media { media_type, url: None } => Media::bytes(media_type, Bytes::new()).into(),
        BlockKind::Custom(custom) => Body::Custom(custom),
    }
}

fn append(so_far: &mut Bytes, more: Bytes) {
    if so_far.is_empty() {
        *so_far = more;
    } else {
        // The buffer has one owner, so making it mutable copies nothing and its spare capacity survives.
        let mut grown = BytesMut::from(mem::take(so_far));
        grown.extend_from_slice(&more);
        *so_far = grown.freeze();
    }
}
