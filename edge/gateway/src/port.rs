//! How a call asks its driver for something, and gets the answer.

use std::{cell::RefCell, collections::BTreeMap};

use tokio::sync::oneshot::{self, Receiver, Sender};

use crate::bindings::exports::tolmach::edge::gateway::{Action, Input, Output};

thread_local! {
    static OUTPUTS: RefCell<Vec<Output>> = const { RefCell::new(Vec::new()) };
    /// That of the call which is being polled.
    static ENTERED: RefCell<Port> = RefCell::default();
}

/// What one call waits for.
#[derive(Default)]
pub struct Port {
    waiting: BTreeMap<Subject, Sender<(Input, Vec<u8>)>>,
    last_sandbox: u32,
}

/// What an answer is about. A call has one question at a time about each.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    Request,
    Response,
    Sandbox(u32),
}

impl Port {
    pub fn enter<T>(&mut self, poll: impl FnOnce() -> T) -> T {
        ENTERED.with_borrow_mut(|entered| std::mem::swap(entered, self));
        let result = poll();
        ENTERED.with_borrow_mut(|entered| std::mem::swap(entered, self));
        result
    }

    pub fn answer(&mut self, input: Input, sandbox: u32, data: Vec<u8>) {
        let subject = match input {
            Input::Reply | Input::Crash => Subject::Sandbox(sandbox),
            Input::More => Subject::Response,
            _ => Subject::Request,
        };
        if let Some(asker) = self.waiting.remove(&subject) {
            asker.send((input, data)).ok();
        }
    }
}

pub fn take_outputs() -> Vec<Output> {
    OUTPUTS.take()
}

pub fn tell(action: Action, number: u32, data: Vec<u8>) {
    push(Output { action, sandbox: 0, number, data });
}

/// Asks for more of the request's body.
pub fn read() -> Receiver<(Input, Vec<u8>)> {
    tell(Action::Read, 0, Vec::new());
    expect(Subject::Request)
}

/// Writes to the response, and waits until the client has room for more.
pub async fn write(data: Vec<u8>) {
    tell(Action::Data, 0, data);
    expect(Subject::Response).await.ok();
}

/// Writes the last of the response.
pub fn write_last(data: Vec<u8>) {
    tell(Action::Data, 0, data);
}

/// A sandbox of the driver's. Dropping it closes its connections.
pub struct Sandbox {
    provider: u32,
    number: u32,
}

impl Sandbox {
    pub fn new(provider: u32) -> Self {
        ENTERED.with_borrow_mut(|port| {
            port.last_sandbox += 1;
            Self { provider, number: port.last_sandbox }
        })
    }

    /// Gives the reply to an order, or else the driver's account of a crash.
    pub async fn run(&self, order: Vec<u8>) -> Result<Vec<u8>, Vec<u8>> {
        push(Output { action: Action::Order, sandbox: self.number, number: self.provider, data: order });
        match expect(Subject::Sandbox(self.number)).await {
            Ok((Input::Reply, reply)) => Ok(reply),
            crash => Err(crash.map(|(_, crash)| crash).unwrap_or_default()),
        }
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        push(Output { action: Action::Release, sandbox: self.number, number: self.provider, data: Vec::new() });
    }
}

fn push(output: Output) {
    OUTPUTS.with_borrow_mut(|outputs| outputs.push(output));
}

fn expect(subject: Subject) -> Receiver<(Input, Vec<u8>)> {
    let (sender, receiver) = oneshot::channel();
    ENTERED.with_borrow_mut(|port| port.waiting.insert(subject, sender));
    receiver
}
