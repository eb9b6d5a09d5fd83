//! Harder cases, derived from one that its author wrote.

use std::time::Duration;

use serde_json::json;
use tolmach_core::ErrorCode::{self, Auth, BadResponse, RateLimit, Timeout, Unavailable};

use super::Depth;
use crate::kit::{
    Case,
    harness::CALL_TIMEOUT,
    vendor::{
        Behavior, Behaviors, Ending, Reply,
        framing::{Framing, JSON},
    },
};

/// More than the host lets an adapter hold resources.
const MANY_READS: usize = 1000;
const BROKEN: &[ErrorCode] = &[BadResponse, Unavailable];
const STATUSES: [(u16, &str, &[ErrorCode]); 4] = [
    (401, "Unauthorized", &[Auth]),
    (429, "Too many requests", &[RateLimit]),
    (500, "Internal error", &[Unavailable]),
    (503, "Service unavailable", &[Unavailable]),
];

pub struct Variant {
    pub kind: &'static str,
    /// What the vendor does, in words.
    pub description: String,
    pub expected: Expected,
    /// How long the call may take.
    pub time: Duration,
    pub behaviors: Behaviors,
}

/// What a variant must give.
#[derive(Clone, Copy)]
pub enum Expected {
    /// All that the case gives as written.
    Same,
    /// The same, with the unknown field in a relayed body.
    Passed,
    /// One of these errors, or else the whole answer, which an adapter may have had before the fault or got despite it.
    Failure(&'static [ErrorCode]),
}

impl Variant {
    /// One that must change nothing in the answer.
    fn harmless(kind: &'static str, description: &str, behaviors: Behaviors) -> Self {
        Self { kind, description: description.into(), expected: Expected::Same, time: CALL_TIMEOUT, behaviors }
    }
}

/// `elapsed` is what the case took as written, which tells how long to wait for a stall.
pub fn derive(case: &Case, depth: Depth, elapsed: Duration) -> Vec<Variant> {
    let replies = || case.exchanges.iter().map(|exchange| &exchange.reply).enumerate();
    let harmless = |kind, description, behavior: &dyn Fn(&Reply) -> Behavior| {
        Variant::harmless(kind, description, replies().map(|(index, reply)| (index, behavior(reply))).collect())
    };
    let mut variants = Vec::new();
    if !case.exchanges.is_empty() {
        variants.push(harmless("split", "bodies arrive in small pieces", &|reply| split(reply.clone(), depth)));
        let unknown =
            harmless("unknown", "bodies have unknown events and fields", &|reply| reply.with_unknowns().into());
        let has_fields = replies().all(|(_, reply)| reply.framing() != Framing::Opaque);
        variants.push(if has_fields { Variant { expected: Expected::Passed, ..unknown } } else { unknown });
    }
    if replies().any(|(_, reply)| reply.framing() == Framing::Events) {
        variants.push(harmless("split", "lines end in CRLF", &|reply| split(reply.with_crlf(), depth)));
    }
    for (index, reply) in replies().filter(|(_, reply)| !case.expect.wants_error() && reply.status.is_success()) {
        let mut add = |kind, what: String, codes: &'static [ErrorCode], behavior| {
            let description = format!("reply {} {what}", index + 1);
            let time = if codes == [Timeout] { 2 * elapsed + Duration::from_millis(50) } else { CALL_TIMEOUT };
            let behaviors = [(index, behavior)].into();
            variants.push(Variant { kind, description, expected: Expected::Failure(codes), time, behaviors });
        };
        let cut = |place, ending| Behavior::Cut(reply.clone(), place, ending);
        let places = cuts(reply, depth);
        for &place in places.iter().filter(|_| reply.framing() != Framing::Opaque) {
            add("cut", format!("ends {}", after(reply, place)), BROKEN, cut(place, Ending::Clean));
        }
        for place in sample(places, if depth == Depth::Usual { 4 } else { usize::MAX }) {
            add("cut", format!("breaks off {}", after(reply, place)), BROKEN, cut(place, Ending::Broken));
        }
        add("stalled", "never begins".into(), &[Timeout], Behavior::Nothing(Ending::Stalled));
        add("stalled", "stops halfway".into(), &[Timeout], cut(reply.body.len() / 2, Ending::Stalled));

        add("failing", "is a closed connection".into(), BROKEN, Behavior::Nothing(Ending::Broken));
        add("failing", "is a web page".into(), BROKEN, Reply::new(200, "text/html", "<html>Sign in</html>").into());
        // A later request may go to someone else, such as a store of files, whose refusals mean something else.
        for (status, message, codes) in STATUSES.into_iter().filter(|(status, ..)| index == 0 || *status >= 500) {
            let refusal = Reply::new(status, JSON, json!({"error": {"message": message}}).to_string());
            add("failing", format!("has the status {status}"), codes, refusal.into());
        }
    }
    variants
}

/// A stream that takes many reads, if the case succeeds and has one. It finds what an adapter keeps for each read.
pub fn long(case: &Case) -> Option<Variant> {
    let replies = case.exchanges.iter().map(|exchange| &exchange.reply).enumerate();
    let mut streams = replies.map(|(index, reply)| (index, reply, reply.unknown_frame()));
    let (index, reply, frame) = streams.find(|(.., frame)| !frame.is_empty() && !case.expect.wants_error())?;
    let body = [&frame.repeat(MANY_READS), &*reply.body].concat().into();
    let places = (1..=MANY_READS).map(|count| count * frame.len()).collect();
    let description = format!("{MANY_READS} unknown events come first, one by one");
    let behavior = Behavior::Split(Reply { body, ..reply.clone() }, places);
    Some(Variant::harmless("long", &description, [(index, behavior)].into()))
}

/// Splits where a parser is likeliest to go wrong: beside line endings, inside characters and inside binary headers.
fn split(reply: Reply, depth: Depth) -> Behavior {
    let is_delicate = |place: usize| reply.body[place - 1..=place].iter().any(|byte| !(b' '..=b'~').contains(byte));
    let places =
        (1..reply.body.len()).filter(|&place| depth == Depth::Exhaustive || place % 37 == 0 || is_delicate(place));
    let places = sample(places.collect(), if depth == Depth::Usual { 128 } else { 8192 });
    Behavior::Split(reply, places)
}

fn cuts(reply: &Reply, depth: Depth) -> Vec<usize> {
    if depth == Depth::Exhaustive {
        let max_count = if reply.framing() == Framing::Opaque { 64 } else { usize::MAX };
        return sample((0..reply.body.len()).collect(), max_count);
    }
    let mut between = Vec::new();
    let mut inside = Vec::new();
    let mut start = 0;
    for frame in reply.frames() {
        between.push(start);
        inside.extend([start + frame.len() / 2, start + frame.len() - 1]);
        start += frame.len();
    }
    let mut places = [sample(between, 32), sample(inside, 8)].concat();
    places.sort_unstable();
    places.dedup();
    places
}

/// At most so many, evenly spread, with the first and the last among them.
fn sample(places: Vec<usize>, max_count: usize) -> Vec<usize> {
    if places.len() <= max_count {
        places
    } else {
        (0..max_count).map(|pick| places[pick * (places.len() - 1) / (max_count - 1)]).collect()
    }
}

fn after(reply: &Reply, place: usize) -> String {
    let last = String::from_utf8_lossy(&reply.body[place.saturating_sub(24)..place]);
    format!("after {place} of {} bytes (…{})", reply.body.len(), last.escape_debug())
}
