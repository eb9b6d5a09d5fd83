//! The conversation.

use tolmach_sdk::{
    json::{Array, DataUrl, Joined, Object},
    *,
};

/// Where a model takes its earlier reasoning. Each refuses the other places.
#[derive(Clone, Copy, PartialEq)]
pub enum PastReasoning {
    /// In `tool_plan`, on the turns that call tools.
    ToolPlan,
    /// As `thinking` content.
    Thinking,
    Nowhere,
}

/// Refuses or drops what the wire has no place for.
pub fn fit(request: &mut TextRequest, past_reasoning: PastReasoning, out: &mut Events) -> Result<()> {
    let is_image = |media: &Media| media.family() == "image" && !matches!(media.source, MediaSource::Custom(_));
    if !request.messages.iter().flat_map(|message| &message.parts).flat_map(Part::media).all(is_image) {
        return Err(Error::unsupported("Cohere takes no media but images"));
    }
    request.place_system(LaterSystem::Anywhere);
    for message in &mut request.messages {
        let has_calls = message.parts.iter().any(|part| part.tool_call().is_some());
        let takes_reasoning = match past_reasoning {
            PastReasoning::ToolPlan => has_calls,
            PastReasoning::Thinking => has_calls || message.parts.iter().filter_map(Part::text).any(has_words),
            PastReasoning::Nowhere => false,
        };
        let role = message.role;
        message.parts.retain(|part| {
            let what = match &part.body {
                Body::Reasoning(text) if !has_words(text) => return false,
                Body::Reasoning(_) if !takes_reasoning => "earlier reasoning",
                Body::Media(_) if role != Role::User => "media outside the user's turns",
                Body::Custom(custom) => &custom.kind,
                _ => return true,
            };
            out.warn("dropped-history", format!("{what} was left out"));
            false
        });
    }
    Ok(())
}

pub fn write(messages: &mut Array, request: &TextRequest, past_reasoning: PastReasoning, config: &Config) {
    for message in &request.messages {
        match message.role {
            Role::Assistant => assistant(messages, message, past_reasoning, config),
            Role::System | Role::User => {
                results(messages, message);
                words_and_images(messages, message, config);
            }
        }
    }
}

/// The vendor refuses a message, or a part, that has no tokens.
fn has_words(text: &str) -> bool {
    !text.trim_start().is_empty()
}

fn start<'a>(messages: &'a mut Array, source: &Message, config: &Config) -> Object<'a> {
    let mut message = messages.object();
    message.merge_extra(&source.extra, config).field("role", source.role.name());
    message
}

/// Each tool result is a message of its own, and they go first, next to their calls.
fn results(messages: &mut Array, source: &Message) {
    for result in source.parts.iter().filter_map(Part::tool_result) {
        let text = Joined(result.error_mark().into_iter().chain(result.texts()), "\n");
        messages.object().field("role", "tool").field("tool_call_id", &result.call_id).field("content", text);
    }
}

/// A tool's message can't hold an image, so those come here too.
fn words_and_images(messages: &mut Array, source: &Message, config: &Config) {
    let texts = source.parts.iter().filter_map(Part::text).filter(|text| has_words(text));
    if source.parts.iter().all(|part| part.media().next().is_none()) {
        if texts.clone().next().is_some() {
            start(messages, source, config).field("content", Joined(texts, "\n\n"));
        }
        return;
    }
    let mut message = start(messages, source, config);
    let mut content = message.array("content");
    for part in &source.parts {
        if let Some(text) = part.text().filter(|text| has_words(text)) {
            content.object().field("type", "text").field("text", text);
        }
        for media in part.media() {
            let mut item = content.object();
            let mut image = item.field("type", "image_url").object("image_url");
            image.merge_extra(&media.extra, config);
            match &media.source {
                MediaSource::Bytes(bytes) => image.field("url", DataUrl(media.exact_type(), bytes)),
                MediaSource::Url(url) => image.field("url", url),
                MediaSource::Custom(_) => &mut image,
            };
        }
    }
}

/// Text is refused beside tool calls, so it goes before them as a message of its own.
fn assistant(messages: &mut Array, source: &Message, past_reasoning: PastReasoning, config: &Config) {
    let thoughts = source.parts.iter().filter_map(|part| match &part.body {
        Body::Reasoning(text) => Some(text.as_str()),
        _ => None,
    });
    let mut reasoning = thoughts.clone().next().map(|_| Joined(thoughts, "\n\n"));
    let plan = reasoning.take_if(|_| past_reasoning == PastReasoning::ToolPlan);
    let texts = source.parts.iter().filter_map(Part::text);
    if texts.clone().any(has_words) {
        let mut message = start(messages, source, config);
        let mut content = message.array("content");
        if let Some(reasoning) = reasoning.take() {
            content.object().field("type", "thinking").field("thinking", reasoning);
        }
        // The text blocks of an answer are pieces of one text.
        content.object().field("type", "text").field("text", Joined(texts, ""));
    }
    let mut calls = source.parts.iter().filter_map(Part::tool_call).peekable();
    if calls.peek().is_none() {
        return;
    }
    let mut message = start(messages, source, config);
    message.field("tool_plan", plan);
    if let Some(reasoning) = reasoning {
        message.array("content").object().field("type", "thinking").field("thinking", reasoning);
    }
    let mut list = message.array("tool_calls");
    for call in calls {
        let mut entry = list.object();
        let mut function = entry.field("id", &call.id).field("type", "function").object("function");
        function.field("name", &call.name).field("arguments", &*call.arguments_object().0);
    }
}
