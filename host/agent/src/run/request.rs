//! The request for the next step.

use tolmach_core::{Body, Message, Profile, Request, ToolChoice, ToolKind, ToolOutput, capability};

use super::Run;
use crate::react;

/// How a model is offered tools.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Form {
    Native,
    Text,
}

impl Run<'_> {
    pub(super) fn request(&self, model: Option<&str>, profile: &Profile) -> (Request, Form) {
        let tools = &self.agent.tools;
        let history = self.state.messages();
        let mut request = Request { model: model.map(str::to_owned), ..Request::default() };
        let mut instructions: Vec<_> = self.agent.config.instructions.iter().cloned().collect();
        let native =
            !tools.is_empty() && profile.may(capability::TOOLS, None) && !self.text_only.contains(&request.model);
        if native {
            request.messages = history.to_vec();
            request.tools = tools.definitions().map(|tool| ToolKind::Function(tool.clone()).into()).collect();
            // The tools stay even then: plans refer to them, and some vendors read no old call without them.
            request.tool_choice = (!self.may_use_tools()).then_some(ToolChoice::None);
            if request.needs().iter().any(|need| !profile.may(need, None)) {
                leave_out_media(&mut request.messages);
            }
        } else {
            request.messages = react::conversation(history).collect();
            if !tools.is_empty() {
                instructions.push(react::instructions(tools.definitions()));
                request.stop.extend(self.may_use_tools().then(|| react::STOP.into()));
            }
        }
        if !instructions.is_empty() {
            request.messages.insert(0, Message::system(instructions.join("\n\n")));
        }
        (request, if native { Form::Native } else { Form::Text })
    }
}

fn leave_out_media(messages: &mut [Message]) {
    for part in messages.iter_mut().flat_map(|message| &mut message.parts) {
        let Body::ToolResult(result) = &mut part.body else { continue };
        for output in &mut result.output {
            if let ToolOutput::Media(media) = output {
                *output = ToolOutput::Text(format!("[Media that you can't read was left out: {}.]", media.media_type));
            }
        }
    }
}
