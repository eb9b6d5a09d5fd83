//! Checks that a request starts with the one before it, as vendors' caches and signatures need.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

use super::{Harness, prompt};
use crate::{
    Body, CacheHint, Extra, Function, Message, Role, Text, TextRequest, Tool, ToolCall, ToolKind, ToolOutput,
    ToolResult,
};

const CONVERSATIONS: u64 = 40;
const TURNS: usize = 6;
const NAMES: [&str; 4] =
    ["look", "files.read", "1 ключ", "mcp__harbour_office_timetables__look_up_the_next_high_tide_for_a_named_port"];
const IDS: [&str; 3] = ["call_0", "functions.look:0", "abcdefghi"];
/// What vendors call a cache mark. Marks move from turn to turn, and are no part of the prompt.
const MARKS: [&str; 3] = ["cache_control", "cachePoint", "prompt_cache_breakpoint"];
/// What every later system message says.
const NOTICE: &str = "A notice.";

impl<A: Text> Harness<A> {
    /// Grows seeded conversations turn by turn, with later system messages, awkward call ids and tool names, and cache
    /// hints that move. `turns` is the field of the body that lists the turns.
    ///
    /// # Panics
    /// If, cache marks aside, a request changes anything of the one before it, or a later system message is not among
    /// the turns.
    pub fn assert_stable_prefix(&self, model: &str, turns: &str) {
        for seed in 0..CONVERSATIONS {
            let mut conversation = Conversation::new(model, seed);
            let mut before: Option<(Value, Vec<Value>)> = None;
            for _ in 0..TURNS {
                let requests = self.requests().len();
                let outcome = self.generate(conversation.hinted());
                assert!(self.requests().len() > requests, "seed {seed}: {:?}", outcome.end());
                let mut body = self.sent();
                self.script.borrow_mut().requests.clear();
                remove_marks(&mut body);
                let list = body[turns].take();
                assert_eq!(list.to_string().matches(NOTICE).count(), conversation.notices, "seed {seed}: {list}");
                let list = list.as_array().expect("a list of turns").clone();
                if let Some((earlier_body, earlier_list)) = &before {
                    assert_eq!(&body, earlier_body, "seed {seed}");
                    assert_eq!(list.get(..earlier_list.len()), Some(&earlier_list[..]), "seed {seed}");
                }
                before = Some((body, list));
                conversation.grow();
            }
        }
    }
}

struct Conversation {
    request: TextRequest,
    notices: usize,
    dice: DefaultHasher,
}

impl Conversation {
    fn new(model: &str, seed: u64) -> Self {
        let tool = |name: &str| {
            let function = Function { name: name.into(), description: None, parameters: "{}".into(), strict: None };
            Tool { kind: ToolKind::Function(function), cache: None, extra: Extra::new() }
        };
        let tools = NAMES.map(tool).into();
        let request = TextRequest { model: Some(model.into()), tools, messages: Vec::new(), ..prompt("") };
        let mut conversation = Self { request, notices: 0, dice: DefaultHasher::new() };
        seed.hash(&mut conversation.dice);
        for _ in 0..conversation.roll(3) {
            conversation.say(Role::System, "A rule.");
        }
        conversation.say(Role::User, "A question.");
        conversation.maybe_notice();
        conversation
    }

    /// Adds an answer, and all that the client sends after it.
    fn grow(&mut self) {
        let first = self.roll(IDS.len());
        let mut answer = vec![Body::Reasoning("A thought.".into()), Body::Text("An answer.".into())];
        let mut results = Vec::new();
        for id in IDS.into_iter().cycle().skip(first).take(self.roll(3)) {
            let name = NAMES[self.roll(NAMES.len())];
            let output = vec![ToolOutput::Text(["A result.", ""][self.roll(2)].into())];
            answer.push(Body::ToolCall(ToolCall { id: id.into(), name: name.into(), arguments: "{}".into() }));
            results.push(ToolResult { call_id: id.into(), name: name.into(), output, is_error: false });
        }
        self.request.messages.push(Message::new(Role::Assistant, answer));
        let questions = self.roll(2) + usize::from(results.is_empty());
        for result in results {
            self.maybe_notice();
            self.request.messages.push(Message::new(Role::User, [Body::ToolResult(result)]));
        }
        for _ in 0..questions {
            self.maybe_notice();
            self.say(Role::User, "A question.");
        }
        self.maybe_notice();
    }

    /// The request, with a hint on its last part and on some others.
    fn hinted(&mut self) -> TextRequest {
        let mut request = self.request.clone();
        for (later, hint) in request.cache_hints().rev().enumerate() {
            *hint = (later == 0 || self.roll(4) == 0).then_some(CacheHint { ttl_seconds: None });
        }
        request
    }

    fn maybe_notice(&mut self) {
        if self.roll(3) == 0 {
            self.notices += 1;
            self.request.messages.push(Message::new(Role::System, [Body::Text(NOTICE.into())]));
        }
    }

    fn say(&mut self, role: Role, text: &str) {
        let parts = vec![Body::Text(text.into()); 1 + self.roll(2)];
        self.request.messages.push(Message::new(role, parts));
    }

    fn roll(&mut self, sides: usize) -> usize {
        self.dice.write_u8(0);
        (self.dice.finish() % sides as u64) as usize
    }
}

fn remove_marks(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|name, _| !MARKS.contains(&name.as_str()));
            fields.values_mut().for_each(remove_marks);
        }
        Value::Array(items) => {
            items.iter_mut().for_each(remove_marks);
            items.retain(|item| item.as_object().is_none_or(|fields| !fields.is_empty()));
        }
        _ => {}
    }
}
