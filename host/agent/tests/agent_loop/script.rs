//! Scripted models, a few tools, and shorthand for runs.

use std::{
    convert::Infallible,
    sync::{Arc, Mutex},
    time::Duration,
};

use futures_util::StreamExt;
use schemars::JsonSchema;
use serde::Deserialize;
use tolmach_agent::{Agent, AgentConfig, AgentEvent, Outcome, State, Toolbox};
use tolmach_core::{
    BlockKind, CallOptions, Error, ErrorCode, Event, FinishReason, FnProvider, Job, Profile, Provider, Request,
    ToolOutput, Usage, text_events,
};

pub fn says(text: &str) -> Vec<Event> {
    text_events("fake", text)
}

/// Calls of these tools with these arguments, with the ids `c0`, `c1`, ….
pub fn calls(calls: &[(&str, &str)]) -> Vec<Event> {
    let blocks = (0..).zip(calls).flat_map(|(index, (name, arguments))| {
        let kind = BlockKind::ToolCall { id: format!("c{index}"), name: name.to_string() };
        [
            Event::BlockStart { index, kind },
            Event::Arguments { index, text: arguments.to_string() },
            Event::block_end(index),
        ]
    });
    says("").into_iter().take(1).chain(blocks).chain([Event::done(FinishReason::ToolCalls)]).collect()
}

pub fn notes(text: &str) -> Vec<Event> {
    calls(&[("note", &format!(r#"{{"text":"{text}"}}"#))])
}

pub fn fails(code: ErrorCode) -> Vec<Event> {
    vec![Event::Error(Error::new(code, "scripted"))]
}

/// The same reply with another last event.
pub fn ending(mut reply: Vec<Event>, last: Event) -> Vec<Event> {
    *reply.last_mut().unwrap() = last;
    reply
}

pub fn using(input: u64, output: u64, reply: Vec<Event>) -> Vec<Event> {
    let usage =
        Usage { input_tokens: Some(input), output_tokens: Some(output), cost_usd: Some(0.5), ..Usage::default() };
    [vec![Event::Usage(usage.into())], reply].concat()
}

/// A provider, and the requests that it got.
pub struct Model {
    pub provider: Arc<dyn Provider>,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Model {
    pub fn new(profile: Profile, reply: impl Fn(&Request) -> Vec<Event> + Send + Sync + 'static) -> Self {
        let requests = Arc::<Mutex<Vec<_>>>::default();
        let seen = requests.clone();
        let provider = FnProvider::with_profile(profile, move |job, _| {
            let Job::Text(request) = job else { panic!("an agent only chats") };
            seen.lock().unwrap().push(request.clone());
            reply(&request)
        });
        Self { provider: Arc::new(provider), requests }
    }

    /// Gives these replies in turn, and is then down.
    pub fn scripted(profile: Profile, replies: impl Into<Vec<Vec<Event>>>) -> Self {
        let replies = Mutex::new(replies.into().into_iter());
        Self::new(profile, move |_| replies.lock().unwrap().next().unwrap_or_else(|| fails(ErrorCode::Unavailable)))
    }

    pub fn replying(replies: impl Into<Vec<Vec<Event>>>) -> Self {
        Self::scripted(Profile::named("fake"), replies)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// The results in the last message of the last request: id, whether it failed, and text.
    pub fn last_results(&self) -> Vec<(String, bool, String)> {
        let message = self.requests().pop().unwrap().messages.pop().unwrap();
        let text = |output: &ToolOutput| if let ToolOutput::Text(text) = output { text.clone() } else { panic!() };
        let results = message.tool_results();
        results
            .map(|result| (result.call_id.clone(), result.is_error, result.output.iter().map(text).collect()))
            .collect()
    }
}

pub fn without_tools() -> Profile {
    Profile { capabilities: Some(Vec::new()), ..Profile::named("plain") }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Note {
    /// What to write down.
    text: String,
}

#[derive(Deserialize, JsonSchema)]
struct Nap {
    seconds: u64,
}

#[derive(Deserialize, JsonSchema)]
struct Nothing {}

/// What the tool `note` has written.
#[derive(Clone, Default)]
pub struct Notebook(Arc<Mutex<Vec<String>>>);

impl Notebook {
    pub fn lines(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }

    pub fn agent(&self, provider: &Arc<dyn Provider>, config: AgentConfig) -> Agent {
        let mut tools = Toolbox::default();
        let lines = self.0.clone();
        let note = move |Note { text }| {
            lines.lock().unwrap().push(text.clone());
            async move { Ok::<_, Infallible>(text) }
        };
        let nap = async |Nap { seconds }| {
            tokio::time::sleep(Duration::from_secs(seconds)).await;
            Ok::<_, Infallible>([seconds])
        };
        tools.function("note", "Writes a note", note).unwrap();
        tools.function("nap", "Waits", nap).unwrap();
        tools.function("fail", "Fails", async |Nothing {}| Err::<(), _>("the disk is full")).unwrap();
        tools.function("crash", "Panics", async |Nothing {}| -> Result<(), Infallible> { panic!("scripted") }).unwrap();
        Agent::new(provider.clone(), tools, config).unwrap()
    }
}

pub fn trusting() -> AgentConfig {
    AgentConfig { allow: vec!["*".into()], ..AgentConfig::default() }
}

pub fn agent(model: &Model, config: AgentConfig) -> Agent {
    Notebook::default().agent(&model.provider, config)
}

pub fn outcome(mut events: Vec<AgentEvent>) -> (Outcome, Vec<AgentEvent>) {
    let Some(AgentEvent::Stopped(outcome)) = events.pop() else { panic!("{events:?}") };
    (*outcome, events)
}

pub async fn resume(agent: &Agent, state: State) -> (Outcome, Vec<AgentEvent>) {
    outcome(agent.run(state, None, CallOptions::default()).collect().await)
}

pub async fn run(agent: &Agent) -> Outcome {
    resume(agent, State::new("Do it")).await.0
}
