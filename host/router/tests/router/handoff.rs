//! Conversations whose tool calls and results don't pair up.

use tolmach_core::{Body, ErrorCode, Job, Message, Part, Provider, Request, Role, ToolCall};
use tolmach_router::pair_tool_calls;

use crate::fake::*;

/// Reads `U:t A:t,c1 U:r1` as messages of text, calls and results.
fn conversation(notation: &str) -> Vec<Message> {
    let part = |word: &str| -> Part {
        let call = ToolCall { id: word[1..].into(), name: "tool".into(), arguments: "{}".into() };
        match &word[..1] {
            "c" => call.into(),
            "r" => call.result("t").into(),
            _ => word.into(),
        }
    };
    let message = |word: &str| {
        Message::new(if word.starts_with('A') { Role::Assistant } else { Role::User }, word[2..].split(',').map(part))
    };
    notation.split(' ').map(message).collect()
}

/// The reverse, with `x1` for a call that was closed.
fn notation(messages: &[Message]) -> String {
    let part = |part: &Part| match &part.body {
        Body::ToolCall(call) => format!("c{}", call.id),
        Body::ToolResult(result) => format!("{}{}", if result.is_error { 'x' } else { 'r' }, result.call_id),
        _ => "t".into(),
    };
    let message = |message: &Message| {
        let role = if message.role == Role::Assistant { 'A' } else { 'U' };
        format!("{role}:{}", message.parts.iter().map(part).collect::<Vec<_>>().join(","))
    };
    messages.iter().map(message).collect::<Vec<_>>().join(" ")
}

#[test]
fn calls_are_closed_and_orphans_become_text() {
    let cases = [
        ("U:t A:c1,c2 U:r2 U:r1,t A:t", "U:t A:c1,c2 U:r2 U:r1,t A:t", 0),
        ("U:t A:c1 A:c2 U:r1,r2", "U:t A:c1 A:c2 U:r1,r2", 0),
        ("U:t A:c1 U:t U:r1", "U:t A:c1 U:r1 U:t", 0),
        ("U:t A:c1,c2 U:r2,t", "U:t A:c1,c2 U:r2,x1 U:t", 1),
        ("U:t A:c1", "U:t A:c1 U:x1", 1),
        ("U:t A:c0,c0 U:r0", "U:t A:c0,c0 U:r0,x0", 1),
        ("U:r9 A:t", "U:t,t A:t", 1),
        ("U:t A:c1 U:r1,r1", "U:t A:c1 U:r1 U:t,t", 1),
        ("U:t A:c1 U:t A:t U:r1", "U:t A:c1 U:x1 U:t A:t U:t,t", 2),
    ];
    for (before, after, warnings) in cases {
        let mut messages = conversation(before);
        assert_eq!((pair_tool_calls(&mut messages).len(), notation(&messages)), (warnings, after.into()), "{before}");
    }
}

#[test]
fn any_conversation_ends_up_paired_and_stays_so() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..3000 {
        let messages = (0..random.usize(1..8)).map(|_| {
            let (role, words) = if random.bool() { ('A', ["t", "c1", "c2"]) } else { ('U', ["t", "r1", "r2"]) };
            let parts: Vec<_> = (0..random.usize(1..4)).map(|_| words[random.usize(..3)]).collect();
            format!("{role}:{}", parts.join(","))
        });
        let before = messages.collect::<Vec<_>>().join(" ");
        let mut messages = conversation(&before);
        pair_tool_calls(&mut messages);

        let mut open = Vec::new();
        for (role, part) in messages.iter().flat_map(|message| message.parts.iter().map(|part| (message.role, part))) {
            match &part.body {
                Body::ToolCall(call) => open.push(&call.id),
                Body::ToolResult(result) => _ = open.remove(open.iter().position(|id| **id == result.call_id).unwrap()),
                _ => assert!(role == Role::Assistant || open.is_empty(), "{before}"),
            }
        }
        assert!(open.is_empty(), "{before}");
        let mut again = messages.clone();
        assert!(pair_tool_calls(&mut again).is_empty() && again == messages, "{before}");
    }
}

#[tokio::test(start_paused = true)]
async fn each_attempt_gets_the_same_conversation_and_the_caller_one_warning() {
    let a = Fake::new("a").then(fails(ErrorCode::Timeout));
    let b = Fake::new("b");
    let answer = fallback(&[&a, &b]).generate(Request::new(conversation("U:t A:c1 U:t"))).answer().await.unwrap();
    let [Job::Text(request)] = &b.jobs()[..] else { panic!("one request") };
    assert_eq!((notation(&request.messages), a.jobs()), ("U:t A:c1 U:x1 U:t".into(), b.jobs()));
    let warnings: Vec<_> = answer.warnings.iter().map(|warning| warning.message.as_str()).collect();
    assert_eq!(warnings, ["tool calls with no result were closed: 1"]);
}
