//! Decide: what a reply means for the run.

use tolmach_core::{Answer, Body, Error, ErrorCode, FinishReason, Message, Part, ToolCall};

use super::{Run, request::Form};
use crate::{AgentEvent, Stop, react, state::CallState};

/// How many unusable replies in a row the model is told to mend.
const MAX_CORRECTIONS: u32 = 2;

enum Meaning {
    /// It calls tools, or the vendor paused it.
    GoOn,
    Answer(String),
    /// It can't be used, and this is what to tell the model.
    Unusable(String),
}

impl Run<'_> {
    pub(super) async fn decide(&mut self, mut answer: Answer, form: Form) -> Result<(), Stop> {
        if answer.finish.reason == FinishReason::ContentFilter {
            let message = format!("the model refused. {}", answer.text());
            return Err(Stop::Failed(Error::new(ErrorCode::ContentFilter, message)));
        }
        let meaning = self.interpret(&mut answer, form);
        let is_last_phase = self.next_phase().is_none();
        let state = &mut self.state;
        state.steps += 1;
        state.phase_steps = state.phase_steps.map(|steps| steps + 1);
        state.corrections = if matches!(meaning, Meaning::Unusable(_)) { state.corrections + 1 } else { 0 };
        state.calls = answer.message.tool_calls().map(|_| CallState::Waiting).collect();
        // Vendors refuse a turn with nothing in it.
        let is_empty = |part: &Part| matches!(&part.body, Body::Text(text) if text.trim().is_empty());
        if !answer.message.parts.iter().all(|part| is_empty(part) || matches!(part.body, Body::Reasoning(_))) {
            state.history.messages.push(answer.message.clone());
        }
        match &meaning {
            Meaning::GoOn => {}
            Meaning::Answer(text) if is_last_phase => state.answer = Some(text.clone()),
            Meaning::Answer(_) => state.phase_steps = None,
            Meaning::Unusable(why) => {
                state.history.messages.push(Message::user(format!("Your reply can't be used. {why}")));
            }
        }
        self.save().await?;
        self.emit(AgentEvent::Replied(Box::new(answer))).await;

        let Meaning::Unusable(why) = meaning else { return Ok(()) };
        if self.state.corrections > MAX_CORRECTIONS {
            let count = std::mem::take(&mut self.state.corrections);
            let why = why.lines().next().unwrap_or_default();
            let message = format!("{count} replies in a row could not be used. Of the last: {why}");
            return Err(Stop::Failed(Error::new(ErrorCode::BadResponse, message)));
        }
        self.emit(AgentEvent::Corrected(why)).await;
        Ok(())
    }

    /// Turns an action in text form into a call.
    fn interpret(&self, answer: &mut Answer, form: Form) -> Meaning {
        let text = answer.text();
        let finish = answer.finish.reason;
        if answer.message.tool_calls().next().is_some() || finish == FinishReason::Paused {
            return Meaning::GoOn;
        }
        let in_text_form = form == Form::Text && !self.agent.tools.is_empty();
        let said = match in_text_form.then(|| react::parse(&text, finish == FinishReason::Stop)) {
            Some(Ok(react::Reply::Action { thought, tool, arguments })) => {
                let call = ToolCall { id: format!("action_{}", self.state.steps + 1), name: tool.into(), arguments };
                let thought = (!thought.is_empty()).then(|| Part::from(thought));
                answer.message.parts = thought.into_iter().chain([call.into()]).collect();
                return Meaning::GoOn;
            }
            Some(Ok(react::Reply::Final(said))) => said,
            Some(Err(why)) if self.may_use_tools() => return Meaning::Unusable(format!("{why}\n\n{}", react::FORM)),
            Some(Err(_)) | None => text.trim(),
        };
        match finish {
            // Most of a plan will do, but most of a final answer must not pass for all of it.
            FinishReason::Length if self.next_phase().is_none() => {
                Meaning::Unusable("It was cut off for its length. Give it again, shorter.".into())
            }
            _ if said.is_empty() => Meaning::Unusable("It is empty.".into()),
            _ => Meaning::Answer(said.into()),
        }
    }
}
