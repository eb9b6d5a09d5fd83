//! Offers an adapter to JavaScript. Requests and events cross as JSON, and an instance serves one call.
#![cfg(target_arch = "wasm32")]

use std::cell::RefCell;

use bindings::exports::tolmach::edge::calls::Guest;
use serde::{Serialize, de::DeserializeOwned};
use tolmach_core::{Answer, Error, ErrorCode, Event, Finish, Job, Message, Result, Usage};
use tolmach_edge_caller::{Events, Provider};

#[allow(missing_docs, unsafe_code, clippy::all, clippy::undocumented_unsafe_blocks)]
mod bindings {
    use crate::Bridge;

    wit_bindgen::generate!({ path: ["../../wit", "../wit"], world: "tolmach:edge/bridge" });
    export!(Bridge);
}

thread_local! {
    static CALL: RefCell<Option<(Events, Answer)>> = RefCell::default();
}

struct Bridge;

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Shown {
    /// The last event also holds the whole answer, ready to be sent back in the next turn.
    Done { finish: Finish, usage: Usage, message: Message },
    #[serde(untagged)]
    Event(Event),
}

impl Guest for Bridge {
    fn generate(settings: String, request: String) -> String {
        let start = || {
            let request = read(&request, ErrorCode::InvalidRequest)?;
            Events::new(provider(&settings)?, Job::Text(request))
        };
        match start() {
            Ok(events) => CALL.set(Some((events, Answer::default()))),
            Err(error) => return json(&[Event::Error(error)]),
        }
        Self::next()
    }

    fn next() -> String {
        CALL.with_borrow_mut(|call| {
            let Some((events, answer)) = call else { return "[]".into() };
            json(&events.next().into_iter().flatten().map(|event| show(event, answer)).collect::<Vec<_>>())
        })
    }

    fn models(settings: String) -> String {
        json(&provider(&settings).and_then(Provider::models))
    }
}

fn show(event: Event, answer: &mut Answer) -> Shown {
    answer.push(event.clone()).ok();
    let Event::Done(_) = event else { return Shown::Event(event) };
    let Answer { finish, usage, message, .. } = std::mem::take(answer);
    Shown::Done { finish, usage, message }
}

fn provider(settings: &str) -> Result<Provider> {
    Provider::new(read(settings, ErrorCode::InvalidConfig)?)
}

fn read<T: DeserializeOwned>(text: &str, code: ErrorCode) -> Result<T> {
    serde_json::from_str(text).map_err(|error| {
        // The place is in a text that the caller never saw.
        let message = error.to_string();
        Error::new(code, message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause))
    })
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the data model always serialises")
}
