//! A vendor that keeps a bill, and that can hold its answers back.

use std::{
    sync::{Arc, Mutex, MutexGuard},
    time::Instant,
};

use serde_json::json;
use tokio::sync::Notify;
use tolmach_mock::{MockVendor, Received, Reply, openai};

const INPUT_TOKENS: u64 = 10;
pub const MAX_OUTPUT_TOKENS: u64 = 40;
/// In dollars for a million tokens, and so in millionths of a dollar for one.
pub const INPUT_PRICE: u64 = 1;
pub const OUTPUT_PRICE: u64 = 2;
pub const MAX_COST: u64 = INPUT_TOKENS * INPUT_PRICE + MAX_OUTPUT_TOKENS * OUTPUT_PRICE;

pub struct Vendor {
    mock: MockVendor,
    books: Arc<Mutex<Books>>,
}

#[derive(Default)]
pub struct Books {
    pub bill: Vec<Item>,
    /// The calls from this one on get no answer until they are released.
    pub hold_from: Option<usize>,
    pub held: Vec<(Item, Arc<Notify>)>,
}

/// One call. Its prompt names the key and the server.
#[derive(Clone)]
pub struct Item {
    pub key: String,
    pub server: usize,
    pub micros: u64,
    pub time: Instant,
}

impl Vendor {
    pub fn start() -> Self {
        let books = Arc::<Mutex<Books>>::default();
        let kept = books.clone();
        Self { mock: MockVendor::start(move |request| kept.lock().unwrap().answer(request)), books }
    }

    pub fn url(&self) -> String {
        self.mock.url()
    }

    pub fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock().unwrap()
    }

    pub fn calls(&self) -> usize {
        self.books().bill.len()
    }

    pub fn release(&self) {
        let mut books = self.books();
        books.hold_from = None;
        books.held.drain(..).for_each(|(_, signal)| signal.notify_one());
    }
}

impl Books {
    fn answer(&mut self, request: &Received) -> Reply {
        let body = request.json();
        let words: Vec<_> = body["messages"][0]["content"].as_str().unwrap().split(' ').collect();
        let output_tokens = 1 + self.bill.len() as u64 * 7 % MAX_OUTPUT_TOKENS;
        let micros = INPUT_TOKENS * INPUT_PRICE + output_tokens * OUTPUT_PRICE;
        let item = Item { key: words[0].into(), server: words[1].parse().unwrap(), micros, time: Instant::now() };

        let mut reply = Reply::sse().data(openai::text("Hello"));
        if self.hold_from.is_some_and(|first| self.bill.len() >= first) {
            let signal = Arc::new(Notify::new());
            self.held.push((item.clone(), signal.clone()));
            reply = reply.wait_for(signal);
        }
        self.bill.push(item);
        let usage = json!({"prompt_tokens": INPUT_TOKENS, "completion_tokens": output_tokens});
        let choice = json!({"index": 0, "delta": {}, "finish_reason": "stop"});
        reply.data(json!({"id": "chatcmpl-1", "model": "m", "choices": [choice], "usage": usage})).data("[DONE]")
    }
}
