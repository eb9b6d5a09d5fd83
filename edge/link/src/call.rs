//! One request, between the runtime and the gateway.

use std::{
    collections::{BTreeMap, VecDeque},
    mem,
    sync::Once,
};

use serde_json::json;

use crate::{
    bindings::{
        built_in_plan,
        exports::tolmach::edge::{
            driver::Order,
            transport::{Arrival, Request},
        },
        tolmach::edge::gateway::{self, Action, Input, Output},
        wasi::{
            clocks::monotonic_clock::{now, subscribe_instant},
            http::types::{IncomingRequest, ResponseOutparam},
            io::poll::poll,
        },
    },
    exchange::Exchange,
    nanoseconds,
    request::{self, Body},
    response::Response,
};

/// An instance serves one call at a time.
const CALL: u32 = 0;
/// WASI can't wait for a stream to close, so the client is looked at this often.
const CLIENT_CHECK_MS: u64 = 500;

#[derive(Default)]
pub struct Call {
    body: Option<Body>,
    response: Response,
    is_reading: bool,
    is_over: bool,
    /// When the gateway wants its tick.
    due: Option<u64>,
    /// By sandbox. One adapter runs at a time, the oldest first, so a race becomes a fallback.
    orders: BTreeMap<u32, Order>,
    /// The sandbox whose order is being run, unless it has been released since.
    running: Option<u32>,
    has_sent: bool,
    /// By sandbox and number.
    exchanges: BTreeMap<(Option<u32>, u32), Exchange>,
}

impl Call {
    pub fn open(request: IncomingRequest, out: ResponseOutparam) -> Self {
        static LOAD: Once = Once::new();
        LOAD.call_once(|| gateway::load(&built_in_plan()));
        let opening = request::opening(&request);
        let mut call = Self { body: Body::of(request), response: Response::new(out), ..Self::default() };
        call.step(Input::Open, 0, opening);
        call
    }

    /// Keeps the gateway going until it needs a sandbox, or the call is over.
    pub fn next_order(&mut self) -> Option<Order> {
        while !self.is_over {
            if let Some((sandbox, order)) = self.orders.pop_first() {
                self.running = Some(sandbox);
                return Some(order);
            }
            self.wait(&[], CLIENT_CHECK_MS);
        }
        *self = Self { is_over: true, ..Self::default() };
        None
    }

    pub fn reply(&mut self, reply: Vec<u8>) {
        if let Some(sandbox) = self.running.take() {
            self.step(Input::Reply, sandbox, reply);
        }
    }

    /// Answers the client before the guard traps. No sandbox can run after that, so every attempt ends in this error.
    pub fn end_in(&mut self, code: &str, message: &str) {
        while let Some(sandbox) = self.running.take().or_else(|| self.next_order().and(self.running.take())) {
            let crash = json!({ "code": code, "message": message, "has_sent": mem::take(&mut self.has_sent) });
            self.step(Input::Crash, sandbox, crash.to_string().into_bytes());
        }
        self.response.linger();
    }

    pub fn send(&mut self, number: u32, request: Request) {
        if self.running.is_some() {
            self.has_sent = true;
            self.exchanges.insert((self.running, number), Exchange::send(request).unwrap_or_else(Exchange::Failed));
        }
    }

    pub fn take(&mut self, number: u32) -> Option<Arrival> {
        self.exchanges.get_mut(&(self.running, number))?.take()
    }

    pub fn close(&mut self, number: u32) {
        self.exchanges.remove(&(self.running, number));
    }

    /// Waits for these exchanges, and meanwhile for what the gateway awaits. Gives whether the sandbox is still wanted.
    pub fn wait(&mut self, numbers: &[u32], ms: u64) -> bool {
        let until = now() + nanoseconds(ms.min(CLIENT_CHECK_MS));
        let timer = subscribe_instant(self.due.map_or(until, |due| due.min(until)));
        let exchanges = numbers.iter().filter_map(|number| self.exchanges.get(&(self.running, *number)));
        let body = self.body.iter().filter(|_| self.is_reading).map(|body| &body.readable);
        poll(&exchanges.flat_map(Exchange::pollables).chain(body).chain([&timer]).collect::<Vec<_>>());

        if self.is_reading
            && let Some((input, data)) = self.body.as_ref().map_or(Some((Input::BodyBroken, Vec::new())), Body::take)
        {
            self.is_reading = false;
            self.step(input, 0, data);
        }
        if self.due.take_if(|due| *due <= now()).is_some() {
            self.step(Input::Tick, 0, Vec::new());
        }
        if self.response.has_client_gone() {
            self.step(Input::Close, 0, Vec::new());
        }
        self.running.is_some()
    }

    fn step(&mut self, input: Input, sandbox: u32, data: Vec<u8>) {
        let mut inputs = VecDeque::from([(input, data)]);
        while let Some((input, data)) = inputs.pop_front().filter(|_| !self.is_over) {
            let outputs = gateway::step(CALL, input, sandbox, &data);
            self.is_over = input == Input::Close;
            inputs.extend(outputs.into_iter().filter_map(|output| self.obey(output)).map(|next| (next, Vec::new())));
        }
    }

    /// Does what the gateway says, and gives the answer if there is one at once.
    fn obey(&mut self, Output { action, sandbox, number, data }: Output) -> Option<Input> {
        match action {
            Action::Read => self.is_reading = true,
            Action::Head => return self.response.head(number, &data).is_none().then_some(Input::Close),
            Action::Data => return Some(self.response.write(&data).map_or(Input::Close, |()| Input::More)),
            Action::End => {
                self.response.finish();
                self.is_over = true;
            }
            Action::Order => {
                self.orders.insert(sandbox, Order { provider: number, data });
            }
            Action::Release => {
                self.orders.remove(&sandbox);
                self.running.take_if(|running| *running == sandbox);
                self.exchanges.retain(|(owner, _), _| *owner != Some(sandbox));
                self.has_sent &= self.running.is_some();
            }
            Action::Sleep => self.due = Some(now() + nanoseconds(number.into())),
            Action::Wake => {}
        }
        None
    }
}
