//! The events of a finished call, gathered as the host would.

use crate::{
    BlockKind, Body, Event, Failure, Finish, Media, MediaSource, Message, Part, Ranked, Role, ToolCall, Usage, Warning,
};

/// All that a call gave.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    /// What each `next()` returned.
    pub batches: Vec<Vec<Event>>,
}

impl Outcome {
    /// Every event.
    pub fn events(&self) -> impl DoubleEndedIterator<Item = &Event> {
        self.batches.iter().flatten()
    }

    /// The answer as a turn that can be sent back. A call with no id has an empty one.
    pub fn message(&self) -> Message {
        let mut parts = Vec::<Part>::new();
        for event in self.events() {
            match event {
                Event::BlockStart(start) => parts.push(empty_body(start.kind.clone()).into()),
                Event::TextDelta(delta) => match &mut parts[delta.index as usize].body {
                    Body::Text(text) | Body::Reasoning(text) | Body::ToolCall(ToolCall { arguments: text, .. }) => {
                        text.push_str(&delta.text);
                    }
                    other => panic!("text was added to {other:?}"),
                },
                Event::BytesDelta(delta) => match &mut parts[delta.index as usize].body {
                    Body::Media(Media { source: MediaSource::Bytes(bytes), .. }) => bytes.extend(&delta.bytes),
                    other => panic!("bytes were added to {other:?}"),
                },
                Event::BlockEnd(end) => {
                    let part = &mut parts[end.index as usize];
                    part.citations.clone_from(&end.citations);
                    part.replay.clone_from(&end.replay);
                    part.extra.clone_from(&end.extra);
                }
                _ => {}
            }
        }
        Message { role: Role::Assistant, parts, extra: Vec::new() }
    }

    /// The visible text.
    pub fn text(&self) -> String {
        self.message().parts.iter().filter_map(Part::text).collect()
    }

    /// The readable reasoning.
    pub fn reasoning(&self) -> String {
        self.bodies().filter_map(|body| if let Body::Reasoning(text) = body { Some(text) } else { None }).collect()
    }

    /// The tool calls.
    pub fn tool_calls(&self) -> Vec<ToolCall> {
        self.bodies().filter_map(|body| if let Body::ToolCall(call) = body { Some(call) } else { None }).collect()
    }

    /// The media blocks.
    pub fn media(&self) -> Vec<Media> {
        self.bodies().filter_map(|body| if let Body::Media(media) = body { Some(media) } else { None }).collect()
    }

    /// The vectors.
    pub fn embeddings(&self) -> Vec<&[f32]> {
        self.events()
            .filter_map(|event| if let Event::Embedding(it) = event { Some(&*it.values) } else { None })
            .collect()
    }

    /// The ranking, which is empty if there is none.
    pub fn ranking(&self) -> Vec<Ranked> {
        let ranking = self.events().find_map(|event| match event {
            Event::Custom(custom) if custom.kind == crate::portable::keys::RANKING => Some(&custom.data),
            _ => None,
        });
        ranking.map_or_else(Vec::new, |json| serde_json::from_str(json).expect("a list of indexes and scores"))
    }

    /// The warnings.
    pub fn warnings(&self) -> Vec<&Warning> {
        self.events().filter_map(|event| if let Event::Warning(it) = event { Some(it) } else { None }).collect()
    }

    /// The last totals.
    pub fn usage(&self) -> Usage {
        let last = self.events().rev().find_map(|event| if let Event::Usage(it) = event { Some(it) } else { None });
        last.cloned().unwrap_or_default()
    }

    /// The terminal event.
    pub fn end(&self) -> Result<&Finish, &Failure> {
        match self.events().next_back() {
            Some(Event::Done(finish)) => Ok(finish),
            Some(Event::Error(failure)) => Err(failure),
            other => unreachable!("a call ended with {other:?}"),
        }
    }

    fn bodies(&self) -> impl Iterator<Item = Body> {
        self.message().parts.into_iter().map(|part| part.body)
    }
}

fn empty_body(kind: BlockKind) -> Body {
    match kind {
        BlockKind::Text => Body::Text(String::new()),
        BlockKind::Reasoning => Body::Reasoning(String::new()),
        BlockKind::ToolCall(call) => {
            Body::ToolCall(ToolCall { id: call.id.unwrap_or_default(), name: call.name, arguments: String::new() })
        }
        BlockKind::Media(media) => {
            let source = media.url.map_or(MediaSource::Bytes(Vec::new()), MediaSource::Url);
            Body::Media(Media::new(&media.media_type, source))
        }
        BlockKind::Custom(custom) => Body::Custom(custom),
    }
}
