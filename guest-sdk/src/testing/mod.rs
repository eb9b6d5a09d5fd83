//! Runs an adapter natively against a scripted vendor: bytes in, events out.

mod growth;
mod outcome;

use std::{cell::RefCell, collections::VecDeque, iter, marker::PhantomData, rc::Rc, time::Duration};

pub use outcome::Outcome;
use serde_json::Value;

use crate::{
    Adapter, Body, Config, Description, Error, Extra, Message, Model, Models, Problem, Result, Role, TextRequest,
    Tokens,
    call::{self, Call, Plan},
    facts,
    http::{Incoming, Io, Request, Response, Transport},
};

/// A streamed request for the model `m`, with one message from the user.
pub fn prompt(text: &str) -> TextRequest {
    let messages = vec![Message::new(Role::User, [Body::Text(text.into())])];
    TextRequest { model: Some("m".into()), messages, stream: true, ..TextRequest::default() }
}

/// One scripted response.
#[derive(Clone, Debug)]
#[must_use]
pub struct Reply {
    status: u16,
    headers: Vec<(String, String)>,
    reads: VecDeque<Vec<u8>>,
    broken: bool,
}

impl Reply {
    /// A response whose body comes in one read.
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        let reads = Some(body.into()).filter(|body| !body.is_empty()).into_iter().collect();
        Self { status, headers: Vec::new(), reads, broken: false }
    }

    /// A 200 with one unnamed server-sent event in each read.
    pub fn sse(events: impl IntoIterator<Item: ToString>) -> Self {
        let reads = events.into_iter().map(|data| format!("data: {}\n\n", data.to_string()).into()).collect();
        Self { reads, ..Self::new(200, "") }
    }

    /// Adds a header, by its lower-case name.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Cuts the body anew, into reads of one size.
    pub fn in_reads_of(mut self, size: usize) -> Self {
        self.reads = Vec::from(self.reads).concat().chunks(size).map(Into::into).collect();
        self
    }

    /// Breaks the connection where the body would have ended.
    pub fn broken(self) -> Self {
        Self { broken: true, ..self }
    }
}

impl Incoming for Reply {
    fn header(&self, name: &str) -> Option<String> {
        self.headers.iter().find(|(known, _)| known == name).map(|(_, value)| value.clone())
    }

    fn read(&mut self) -> Result<Option<Vec<u8>>> {
        match self.reads.pop_front() {
            None if self.broken => Err(Error::connection_broke()),
            read => Ok(read),
        }
    }
}

#[derive(Default)]
struct Script {
    replies: VecDeque<Reply>,
    requests: Vec<Request>,
    slept: Duration,
}

impl Transport for Rc<RefCell<Script>> {
    fn send(&mut self, request: Request) -> Result<Response> {
        let mut script = self.borrow_mut();
        script.requests.push(request);
        let reply = script.replies.pop_front().ok_or_else(Error::connection_broke)?;
        Ok(Response { status: reply.status, incoming: Box::new(reply) })
    }

    fn sleep(&mut self, time: Duration) {
        self.borrow_mut().slept += time;
    }
}

/// An adapter and a scripted vendor at `https://vendor.example`. A request past the script finds the connection broken.
#[must_use]
pub struct Harness<A> {
    /// What the adapter is given. Its provider type is the adapter's kind.
    pub config: Config,
    facts: Option<String>,
    script: Rc<RefCell<Script>>,
    adapter: PhantomData<A>,
}

impl<A: Adapter> Harness<A> {
    /// A vendor that gives these replies in turn.
    pub fn new(replies: impl IntoIterator<Item = Reply>) -> Self {
        let base_url = Some("https://vendor.example".into());
        let config = Config { provider_type: A::KIND.into(), base_url, options: "{}".into(), extra: Vec::new() };
        let script = Script { replies: replies.into_iter().collect(), ..Script::default() };
        Self { config, facts: None, script: Rc::new(script.into()), adapter: PhantomData }
    }

    /// Sets the options, from a JSON value or its text.
    pub fn options(mut self, options: impl ToString) -> Self {
        self.config.options = options.to_string();
        self
    }

    /// Gives every request these facts of its model, from a JSON value or its text. There are none by default.
    pub fn facts(mut self, facts: impl ToString) -> Self {
        self.facts = Some(facts.to_string());
        self
    }

    /// Every request that was sent.
    pub fn requests(&self) -> Vec<Request> {
        self.script.borrow().requests.clone()
    }

    /// The JSON body of the latest request.
    ///
    /// # Panics
    /// If there was no request, or its body is not JSON.
    pub fn sent(&self) -> Value {
        let body = self.script.borrow().requests.last().expect("a request").payload.to_vec();
        serde_json::from_slice(&body).expect("a JSON body")
    }

    /// How long the adapter would have slept.
    pub fn slept(&self) -> Duration {
        self.script.borrow().slept
    }

    /// Calls `describe`. Its jobs are empty unless the adapter sets them.
    pub fn describe(&self) -> Description {
        call::describe::<A>(&self.config, &[])
    }

    /// Calls `validate-config`.
    pub fn validate(&self) -> Vec<Problem> {
        call::validate::<A>(&self.config)
    }

    pub(crate) fn add_facts(&self, extra: &mut Extra) {
        extra.extend(self.facts.clone().map(|facts| (facts::KEY.into(), facts)));
    }

    fn io(&self) -> Io {
        Io::new::<A>(self.script.clone())
    }

    pub(crate) fn run<R>(&self, plan: Plan<A, R>, request: R) -> Outcome {
        let mut call = Call::start(plan, self.config.clone(), request, self.io());
        Outcome { batches: iter::from_fn(|| Some(call.next()).filter(|batch| !batch.is_empty())).collect() }
    }
}

impl<A: Models> Harness<A> {
    /// Lists the models.
    pub fn list_models(&self) -> Result<Vec<Model>> {
        call::list_models::<A>(self.config.clone(), self.io())
    }
}

impl<A: Tokens> Harness<A> {
    /// Counts tokens.
    pub fn count_tokens(&self, mut request: TextRequest) -> Result<u64> {
        self.add_facts(&mut request.extra);
        call::count_tokens::<A>(self.config.clone(), request, self.io())
    }
}
