//! Turns and their blocks.

use tolmach_sdk::{
    json::{Array, Object, Raw},
    *,
};

use super::{Converse, media::block_name};
use crate::Bedrock;

impl Converse {
    pub(super) fn conversation(&self, body: &mut Object) -> Result<()> {
        if self.system.iter().any(|part| part.media().next().is_some()) {
            return Err(Error::unsupported("Bedrock takes only text in a system message"));
        }
        if !self.system.is_empty() {
            self.content(&mut body.array("system"), &self.system)?;
        }
        let mut turns = body.array("messages");
        for message in &self.request.messages {
            let mut turn = turns.object();
            turn.merge_extra(&message.extra, &self.config).field("role", message.role.name());
            self.content(&mut turn.array("content"), &message.parts)?;
        }
        Ok(())
    }

    pub(super) fn cache_point(list: &mut Array, hint: Option<CacheHint>) {
        if let Some(hint) = hint {
            list.object().object("cachePoint").field("type", "default").field("ttl", claude::cache_ttl(hint));
        }
    }

    fn content(&self, blocks: &mut Array, parts: &[Part]) -> Result<()> {
        for part in parts {
            self.block(&mut blocks.object(), part)?;
            Self::cache_point(blocks, part.cache);
        }
        let is_document = |part: &Part| matches!(&part.body, Body::Media(media) if block_name(media) == "document");
        if parts.iter().any(is_document) && parts.iter().all(|part| part.text().is_none()) {
            // Converse rejects a document that comes with no words.
            blocks.object().field("text", "The document is attached.");
        }
        Ok(())
    }

    fn block(&self, block: &mut Object, part: &Part) -> Result<()> {
        match &part.body {
            Body::Text(text) => match part.own_citations(Bedrock::KIND) {
                citations if citations.is_empty() => _ = block.field("text", text),
                citations => {
                    let mut cited = block.object("citationsContent");
                    cited.field("citations", citations).array("content").object().field("text", text);
                }
            },
            Body::Reasoning(text) => {
                let replay = part.replay.as_deref().unwrap_or_default();
                let mut reasoning = block.object("reasoningContent");
                match replay.strip_prefix(claude::REDACTED) {
                    Some(data) => _ = reasoning.field("redactedContent", data),
                    None => _ = reasoning.object("reasoningText").field("text", text).field("signature", replay),
                }
            }
            Body::Media(media) => self.media(block, media, &part.extra)?,
            Body::ToolCall(call) => {
                let mut tool = block.object("toolUse");
                tool.field("toolUseId", &call.id).field("name", &call.name).field("input", call.arguments_object());
            }
            Body::ToolResult(result) => self.tool_result(&mut block.object("toolResult"), result)?,
            Body::Custom(custom) => _ = block.merge(&custom.data),
        }
        Ok(())
    }

    fn tool_result(&self, block: &mut Object, result: &ToolResult) -> Result<()> {
        // Many models refuse the field, and all of them read the mark.
        let has_status = result.is_error && self.facts.switch("tool_result_status") == Some(true);
        block.field("toolUseId", &result.call_id).field("status", has_status.then_some("error"));
        let mut content = block.array("content");
        if let Some(flag) = result.error_mark().filter(|_| !has_status) {
            content.object().field("text", flag);
        }
        let mut outputs = result.output.iter().filter(|output| !output.is_blank()).peekable();
        if outputs.peek().is_none() {
            content.object().field("text", "(no output)");
        }
        for output in outputs {
            match output {
                ToolOutput::Text(text) => _ = content.object().field("text", text),
                ToolOutput::Media(media) => self.media(&mut content.object(), media, &Extra::new())?,
                ToolOutput::Custom(custom) => _ = content.item(Raw(&custom.data)),
            }
        }
        Ok(())
    }
}
