//! The ReAct form, for models with no native tool calls: thought, action, input and observation, all as text.

use std::fmt::Write;

use serde_json::value::RawValue;
use tolmach_core::{Body, Function, Message, Role, ToolOutput};

const THOUGHT: &str = "Thought:";
const ACTION: &str = "Action:";
const INPUT: &str = "Action Input:";
const FINAL: &str = "Final Answer:";

/// Stops a model that goes on to invent the result. Without the brace it could cut a final answer short.
pub(crate) const STOP: &str = "}\nObservation:";

pub(crate) const FORM: &str = "To use a tool, reply in exactly this form, and then stop:\n\n\
    Thought: why you need it\nAction: the tool's name\nAction Input: its arguments, as one JSON object\n\n\
    You will get its result as an Observation. When you need no more tools, reply:\n\n\
    Thought: why you are done\nFinal Answer: your answer";

/// What a reply in this form asks for.
#[derive(Debug, PartialEq)]
pub(crate) enum Reply<'a> {
    Action { thought: &'a str, tool: &'a str, arguments: String },
    Final(&'a str),
}

/// What the system prompt says of the tools.
pub(crate) fn instructions<'a>(tools: impl Iterator<Item = &'a Function>) -> String {
    let mut text = String::from("You have these tools:\n");
    for Function { name, description, parameters, .. } in tools {
        let description = description.as_deref().unwrap_or_default();
        _ = writeln!(text, "\n{name}: {description}\nIts arguments fit this JSON Schema: {}", parameters.as_str());
    }
    text + "\n" + FORM
}

/// Reads a reply, or says what is wrong with it. `stopped` tells that [`STOP`] may have taken its last brace.
pub(crate) fn parse(text: &str, stopped: bool) -> Result<Reply<'_>, &'static str> {
    let answer = split_at_label(text, FINAL);
    // Whatever follows an action was written without its result.
    let action = split_at_label(text, ACTION)
        .filter(|(before, _)| answer.is_none_or(|(before_answer, _)| before.len() < before_answer.len()));
    let Some((thought, rest)) = action else {
        return answer
            .map(|(_, answer)| Reply::Final(answer.trim()))
            .ok_or("It has no `Action:` and no `Final Answer:`.");
    };
    let (tool, input) = split_at_label(rest, INPUT).ok_or("It has an `Action:` but no `Action Input:`.")?;
    let input = input.trim_start().trim_start_matches('`').trim_start_matches("json").trim_start();
    let arguments = first_object(input).or_else(|| first_object(&format!("{input}}}")).filter(|_| stopped));
    Ok(Reply::Action {
        thought: split_at_label(thought, THOUGHT).map_or(thought, |(_, thought)| thought).trim(),
        tool: tool.trim_matches(|c: char| c.is_whitespace() || "`*\"'".contains(c)),
        arguments: arguments.ok_or("Its `Action Input:` is not one JSON object.")?,
    })
}

/// The text before the first line that starts with a label, and the text after the label. Models often make it bold.
fn split_at_label<'a>(text: &'a str, label: &str) -> Option<(&'a str, &'a str)> {
    let mut start = 0;
    text.split_inclusive('\n').find_map(|line| {
        let (before, from_line) = text.split_at(start);
        start += line.len();
        let unmarked = from_line.trim_start_matches([' ', '\t']);
        let after = match unmarked.strip_prefix("**") {
            Some(bold) => bold.strip_prefix(label).map(|after| after.strip_prefix("**").unwrap_or(after)),
            None => unmarked.strip_prefix(label),
        };
        Some((before, after?))
    })
}

fn first_object(text: &str) -> Option<String> {
    let value = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>().next()?.ok()?;
    value.get().starts_with('{').then(|| value.get().to_owned())
}

/// A message as text alone, with calls as actions and results as observations.
pub(crate) fn render(message: &Message) -> String {
    let acts = message.tool_calls().next().is_some();
    let pieces = message.parts.iter().filter_map(|part| match &part.body {
        Body::Text(text) if acts => Some(format!("{THOUGHT} {text}")),
        Body::Text(text) => Some(text.clone()),
        Body::ToolCall(call) => Some(format!("{ACTION} {}\n{INPUT} {}", call.name, call.arguments)),
        Body::ToolResult(result) => {
            let output = result.output.iter().map(|output| match output {
                ToolOutput::Text(text) => text.as_str(),
                _ => "[Media was left out.]",
            });
            let failed = if result.is_error { "Error: " } else { "" };
            Some(format!("Observation: {failed}{}", output.collect::<Vec<_>>().join("\n")))
        }
        Body::Media(_) | Body::Reasoning(_) | Body::Custom(_) => None,
        _ => Some("[Something that is not text was left out.]".into()),
    });
    pieces.collect::<Vec<_>>().join("\n")
}

/// The conversation as text alone. Turns alternate, as the chat templates of many small models demand.
pub(crate) fn conversation(messages: &[Message]) -> impl Iterator<Item = Message> {
    messages.chunk_by(|a, b| a.role == b.role).map(|turn| {
        let role = turn.first().map_or(Role::User, |message| message.role);
        Message::new(role, [turn.iter().map(render).collect::<Vec<_>>().join("\n\n")])
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use tolmach_core::{Part, ToolCall};

    use super::*;

    #[test]
    fn the_usual_variations_are_understood() {
        let replies = [
            "Thought: look\nAction: ls\nAction Input: {\"a\":{}}",
            "look\r\n**Action:** `ls`\r\n**Action Input:**\n```json\n{\"a\":{}}\n```",
            "Thought: look\nAction: ls\nAction Input: {\"a\":{}}\nObservation: made up\nFinal Answer: wrong",
            "Thought: look\nAction: ls\nAction Input: {\"a\":{}",
        ];
        for reply in replies {
            assert_eq!(
                parse(reply, true),
                Ok(Reply::Action { thought: "look", tool: "ls", arguments: r#"{"a":{}}"#.into() })
            );
        }
        assert_eq!(parse("Final Answer: **Do**\nAction: none", true), Ok(Reply::Final("**Do**\nAction: none")));
    }

    #[test]
    fn what_is_malformed_or_cut_short_is_refused() {
        for reply in ["", "Hello", "Action: ls", "Action: ls\nAction Input: [1]", "Action: rm\nAction Input: {\"a\":1"]
        {
            assert!(parse(reply, false).is_err(), "{reply}");
        }
    }

    #[test]
    fn any_call_survives_being_written_and_read() {
        let mut random = fastrand::Rng::with_seed(5);
        let pieces = [THOUGHT, ACTION, INPUT, FINAL, STOP, "\n", "**", "`", "{", "}", "\"", "\\", " ", "é"];
        for _ in 0..5000 {
            let noise: String = (0..random.usize(..9)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            if let Ok(Reply::Action { arguments, .. }) = parse(&noise, true) {
                assert!(serde_json::from_str::<serde_json::Value>(&arguments).unwrap().is_object());
            }
            let arguments = json!({"text": noise}).to_string();
            let call = ToolCall { id: "1".into(), name: "say".into(), arguments: arguments.clone() };
            let text = render(&Message::new(Role::Assistant, [Part::from("why"), call.into()]));
            assert_eq!(parse(&text, false), Ok(Reply::Action { thought: "why", tool: "say", arguments }));
        }
    }
}
