//! Guarantee 86: a large request is read away from the thread that serves other calls.

use std::{
    sync::{Arc, Mutex},
    thread::{self, ThreadId},
};

use serde_json::json;
use tolmach::{CallOptions, Error, Job, JobKind, Profile, Provider, Request, Result, Warning};
use tolmach_core::{ClientRequest, Endpoint, LARGE_INPUT_BYTES, Recipient, Refusal, Relay, WireRequest};
use tolmach_mock::{MockVendor, openai};
use tolmach_tests::{host, provider};

/// A request that no adapter relays. It notes each thread that reads it.
struct Watched {
    size: u64,
    readers: Mutex<Vec<ThreadId>>,
}

impl ClientRequest for Watched {
    fn endpoint(&self) -> &'static Endpoint {
        &Endpoint { name: "watched/chat", job: JobKind::Text, may_need: &[] }
    }

    fn size(&self) -> u64 {
        self.size
    }

    fn stored_id(&self) -> Option<String> {
        None
    }

    fn translate(&self, _: &Arc<Profile>) -> Result<(Job, Vec<Warning>)> {
        self.readers.lock().unwrap().push(thread::current().id());
        Ok((Job::Text(Request::prompt("Hi")), Vec::new()))
    }

    fn to_wire(&self, _: &Recipient) -> Result<Option<(WireRequest, Vec<Warning>)>> {
        Ok(None)
    }

    fn refusal(&self, _: &Error) -> Option<Refusal> {
        None
    }
}

#[tokio::test(flavor = "current_thread")]
async fn g86_only_a_large_request_is_read_on_another_thread() {
    let vendor = MockVendor::start(|_| openai::streamed(&["Hello"]));
    let routes = json!({"cheap": {"strategy": "cost_balanced", "providers": ["p"]}});
    let host = host(json!({"providers": {"p": provider("openai")}, "routes": routes}), &vendor.url()).await;
    for model in ["p", "cheap"] {
        for size in [100, LARGE_INPUT_BYTES] {
            let request = Arc::new(Watched { size, readers: Mutex::default() });
            let relay = Relay { model: Some(model.into()), request: request.clone() };
            assert_eq!(host.relay(relay, CallOptions::default()).answer().await.unwrap().text(), "Hello");
            let readers = request.readers.lock().unwrap();
            assert!(!readers.is_empty());
            for reader in readers.iter() {
                assert_eq!(*reader == thread::current().id(), size < LARGE_INPUT_BYTES, "{model}, {size} bytes");
            }
        }
    }
}
