//! One walk over all that a job holds, which takes out other vendors' extras and measures the rest.
#![deny(clippy::unreachable, clippy::wildcard_enum_match_arm)]

use tolmach_core::{
    Body, Content, Custom, Error, ErrorCode, Extra, Job, Media, MediaSource, Part, Profile, Request, ResponseFormat,
    Result, ToolChoice, ToolKind, ToolOutput, namespace,
};

/// What a part, or a text in a list, takes in the adapter beyond its own bytes.
const ITEM_BYTES: u64 = 256;

/// Leaves a job only the extras that are meant for this provider, and gives the size of what its adapter will get.
pub fn filter_and_measure(job: &mut Job, profile: &Profile) -> Result<u64> {
    // The caller keys a job's own extras by type. Deeper ones may come from an adapter, which keys them by its kind.
    keep_only(job.extra_mut(), &[&profile.provider_type]);
    let mut input = Input { namespaces: [&profile.provider_type, &profile.kind], bytes: 0 };
    input.extra(job.extra_mut());
    input.texts(job.model_mut().as_ref());
    job.contents_mut().into_iter().try_for_each(|content| input.content(content))?;
    Ok(input.bytes)
}

/// The error for something in the data model that the contract has no case for.
pub fn unsupported(what: &str) -> Error {
    Error::new(ErrorCode::Unsupported, format!("this kind of {what} can't be given to an adapter"))
}

fn keep_only(extra: &mut Extra, namespaces: &[&str]) {
    extra.retain(|key, _| namespace(key) == "tolmach" || namespaces.contains(&namespace(key)));
}

struct Input<'a> {
    namespaces: [&'a str; 2],
    bytes: u64,
}

impl Input<'_> {
    fn content(&mut self, content: Content) -> Result<()> {
        match content {
            Content::Conversation(request) => self.request(request)?,
            Content::Text(text) => self.bytes += text.len() as u64,
            Content::Texts(texts) => self.bytes += texts.iter().map(|text| ITEM_BYTES + text.len() as u64).sum::<u64>(),
            Content::Media(media) => self.media(media)?,
            Content::Setting(word) => self.bytes += word.len() as u64,
            _ => return Err(unsupported("content")),
        }
        Ok(())
    }

    fn request(&mut self, request: &mut Request) -> Result<()> {
        // This has the prompt, the parts' texts and the functions, which are therefore passed over below.
        self.bytes += request.texts().iter().map(|text| text.len() as u64).sum::<u64>();
        self.texts(request.stop.iter().chain(&request.reasoning_effort));
        self.texts(request.sampling().values().iter().map(|(_, json)| json));
        for message in &mut request.messages {
            self.extra(&mut message.extra);
            message.parts.iter_mut().try_for_each(|part| self.part(part))?;
        }
        for tool in &mut request.tools {
            self.extra(&mut tool.extra);
            match &tool.kind {
                ToolKind::Function(_) => {}
                ToolKind::Custom(custom) => self.custom(custom),
                _ => return Err(unsupported("tool")),
            }
        }
        match &request.tool_choice {
            None | Some(ToolChoice::Auto | ToolChoice::None | ToolChoice::Required) => {}
            Some(ToolChoice::Named(name)) => self.texts([name]),
            Some(ToolChoice::Custom(custom)) => self.custom(custom),
            Some(_) => return Err(unsupported("tool choice")),
        }
        match &request.response_format {
            None | Some(ResponseFormat::JsonObject) => {}
            Some(ResponseFormat::JsonSchema(schema)) => {
                self.texts([Some(&schema.name), schema.description.as_ref()]);
                self.bytes += schema.schema.as_str().len() as u64;
            }
            Some(ResponseFormat::Custom(custom)) => self.custom(custom),
            Some(_) => return Err(unsupported("response format")),
        }
        Ok(())
    }

    fn part(&mut self, part: &mut Part) -> Result<()> {
        self.bytes += ITEM_BYTES;
        self.extra(&mut part.extra);
        self.texts(part.replay.as_ref().map(|replay| &replay.data));
        for citation in &mut part.citations {
            self.extra(&mut citation.extra);
            self.texts([&citation.url, &citation.title, &citation.quote]);
        }
        match &mut part.body {
            Body::Text(_) | Body::Reasoning(_) => {}
            Body::Media(media) => self.media(media)?,
            Body::ToolCall(call) => self.texts([&call.id]),
            Body::ToolResult(result) => {
                self.texts([&result.call_id, &result.name]);
                for output in &mut result.output {
                    match output {
                        ToolOutput::Text(_) => {}
                        ToolOutput::Media(media) => self.media(media)?,
                        ToolOutput::Custom(custom) => self.custom(custom),
                        _ => return Err(unsupported("tool output")),
                    }
                }
            }
            Body::Custom(custom) => self.custom(custom),
            _ => return Err(unsupported("part")),
        }
        Ok(())
    }

    fn media(&mut self, media: &mut Media) -> Result<()> {
        self.extra(&mut media.extra);
        self.texts([Some(&media.media_type), media.name.as_ref()]);
        match &media.source {
            MediaSource::Bytes(bytes) => self.bytes += bytes.len() as u64,
            MediaSource::Url(url) => self.texts([url]),
            MediaSource::Custom(custom) => self.custom(custom),
            _ => return Err(unsupported("media source")),
        }
        Ok(())
    }

    fn custom(&mut self, custom: &Custom) {
        self.bytes += (custom.kind.len() + custom.data.as_str().len()) as u64;
    }

    fn extra(&mut self, extra: &mut Extra) {
        keep_only(extra, &self.namespaces);
        self.bytes += extra.iter().map(|(key, value)| (key.len() + value.as_str().len()) as u64).sum::<u64>();
    }

    /// Takes texts, and those that may be absent.
    fn texts<'t>(&mut self, texts: impl IntoIterator<Item = impl Into<Option<&'t String>>>) {
        self.bytes += texts.into_iter().filter_map(Into::into).map(|text| text.len() as u64).sum::<u64>();
    }
}
