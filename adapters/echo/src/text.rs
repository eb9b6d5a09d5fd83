//! Chat.

use tolmach_sdk::{Config, Events, FinishReason, Job, Part, Result, Role, Text, TextRequest, Usage, json};

use crate::{
    Echo, count_words,
    script::{Reply, Step, words},
};

impl Text for Echo {
    fn generate(self, _: Config, request: TextRequest, _: &mut Events) -> Result<Job> {
        let turns = request.messages.chunk_by(|one, next| one.role == next.role);
        let turn = turns.filter(|turn| turn[0].role == Role::Assistant).count();
        let scripted = self.replies.get(turn).or(self.replies.last().filter(|_| self.repeat));
        let mut reply = scripted.cloned().unwrap_or_else(|| Reply { text: last_said(&request), ..Reply::default() });

        let stops = request.stop.iter().filter(|stop| !stop.is_empty());
        let stop = stops.filter_map(|stop| Some((reply.text.find(stop)?, stop.clone()))).min();
        reply.text.truncate(stop.as_ref().map_or(usize::MAX, |&(at, _)| at));
        let room = request.max_output_tokens.map_or(u64::MAX, u64::from);
        let cut = count_words(&reply.reasoning) + count_words(&reply.text) > room;
        let (reasoning, reasoned) = words(reply.reasoning, room);
        let (text, said) = words(reply.text, room - reasoned);
        if cut {
            reply.tool_calls.clear();
        }

        let usage = Usage {
            input_tokens: Some(prompt_tokens(&request)),
            output_tokens: Some(reasoned + said + reply.tool_calls.len() as u64),
            reasoning_tokens: (reasoned > 0).then_some(reasoned),
            ..Usage::default()
        };
        let calls = reply.tool_calls.into_iter().enumerate().map(move |(position, call)| Step::Call {
            id: call.id.unwrap_or_else(|| format!("call_{turn}_{position}")),
            name: call.name,
            arguments: call.arguments.as_deref().and_then(json::plain).unwrap_or_else(|| "{}".into()),
        });
        let reason = reply.finish.unwrap_or(FinishReason::Stop);
        let ending = match &reply.error {
            Some(fault) => vec![Step::Fail(fault.into())],
            None if cut => vec![Step::Usage(usage), Step::Finish(FinishReason::Length, None)],
            None => vec![Step::Usage(usage), Step::Finish(reason, stop.map(|(_, stop)| stop))],
        };
        let steps = reasoning.map(Step::Reasoning).chain(text.map(Step::Text)).chain(calls).chain(ending);
        Ok(self.play(request.model, steps))
    }
}

/// The raw prompt, or the text and tool results of the user's last message.
fn last_said(request: &TextRequest) -> String {
    let last = request.messages.iter().rfind(|message| message.role == Role::User);
    let said = || last.into_iter().flat_map(|message| &message.parts).flat_map(texts).collect::<Vec<_>>().join("\n");
    request.raw_prompt.clone().unwrap_or_else(said)
}

fn texts(part: &Part) -> impl Iterator<Item = &str> {
    part.text().into_iter().chain(part.tool_result().into_iter().flat_map(|result| result.texts()))
}

pub fn prompt_tokens(request: &TextRequest) -> u64 {
    let said = request.messages.iter().flat_map(|message| &message.parts).flat_map(texts);
    said.chain(request.raw_prompt.as_deref()).chain(request.prefill.as_deref()).map(count_words).sum()
}
