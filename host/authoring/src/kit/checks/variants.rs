//! Harder cases, derived from one that its author wrote.

use std::time::Duration;

use serde_json::json;
use tolmach_core::ErrorCode::{self, Auth, BadResponse, RateLimit, Timeout, Unavailable};

use super::Depth;
use crate::kit::{
    Case,
    rig::PATIENCE,
    vendor::{
        Ending, Play, Reply,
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
    pub story: String,
    pub due: Due,
    /// How long the call may take.
    pub time: Duration,
    plays: Vec<(usize, Play)>,
}

/// What a variant must give.
#[derive(Clone, Copy)]
pub enum Due {
    /// All that the case gives as written.
    Same,
    /// One of these errors, or else the whole answer, which an adapter may have had before the fault or got despite it.
    Failure(&'static [ErrorCode]),
}

impl Variant {
    fn new(kind: &'static str, story: impl Into<String>, due: Due, plays: Vec<(usize, Play)>) -> Self {
        Self { kind, story: story.into(), due, time: PATIENCE, plays }
    }

    pub fn play(&self, exchange: usize) -> Option<Play> {
        self.plays.iter().find(|(index, _)| *index == exchange).map(|(_, play)| play.clone())
    }
}

/// `elapsed` is what the case took as written, which tells how long to wait for a stall.
pub fn derive(case: &Case, depth: Depth, elapsed: Duration) -> Vec<Variant> {
    let replies = || case.exchanges.iter().map(|exchange| &exchange.reply).enumerate();
    let harmless = |kind, story, play: &dyn Fn(&Reply) -> Play| {
        Variant::new(kind, story, Due::Same, replies().map(|(index, reply)| (index, play(reply))).collect())
    };
    let mut variants = Vec::new();
    if !case.exchanges.is_empty() {
        variants.push(harmless("split", "bodies arrive in small pieces", &|reply| split(reply.clone(), depth)));
        variants
            .push(harmless("unknown", "bodies have unknown events and fields", &|reply| reply.with_unknowns().into()));
    }
    if replies().any(|(_, reply)| reply.framing() == Framing::Events) {
        variants.push(harmless("split", "lines end in CRLF", &|reply| split(reply.with_crlf(), depth)));
    }
    for (index, reply) in replies().filter(|(_, reply)| !case.expect.wants_error() && reply.status.is_success()) {
        let mut add = |kind, what: String, codes, play| {
            let variant =
                Variant::new(kind, format!("reply {} {what}", index + 1), Due::Failure(codes), vec![(index, play)]);
            let time = if kind == "stalled" { 2 * elapsed + Duration::from_millis(50) } else { variant.time };
            variants.push(Variant { time, ..variant });
        };
        let (length, places) = (reply.body.len(), cuts(reply, depth));
        for &place in places.iter().filter(|_| reply.framing() != Framing::Opaque) {
            add("cut", format!("ends {}", after(reply, place)), BROKEN, Play::Cut(reply.clone(), place, Ending::Clean));
        }
        for place in thinned(places, if depth == Depth::Usual { 4 } else { usize::MAX }) {
            add(
                "cut",
                format!("breaks off {}", after(reply, place)),
                BROKEN,
                Play::Cut(reply.clone(), place, Ending::Broken),
            );
        }
        add("stalled", "never begins".into(), &[Timeout], Play::Nothing(Ending::Stalled));
        add("stalled", "stops halfway".into(), &[Timeout], Play::Cut(reply.clone(), length / 2, Ending::Stalled));

        add("failing", "is a closed connection".into(), BROKEN, Play::Nothing(Ending::Broken));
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
    let story = format!("{MANY_READS} unknown events come first, one by one");
    Some(Variant::new("long", story, Due::Same, vec![(index, Play::Split(Reply { body, ..reply.clone() }, places))]))
}

/// Splits where a parser is likeliest to go wrong: beside line endings, inside characters and inside binary headers.
fn split(reply: Reply, depth: Depth) -> Play {
    let is_delicate = |place: usize| reply.body[place - 1..=place].iter().any(|byte| !(b' '..=b'~').contains(byte));
    let places =
        (1..reply.body.len()).filter(|&place| depth == Depth::Exhaustive || place % 37 == 0 || is_delicate(place));
    let places = thinned(places.collect(), if depth == Depth::Usual { 128 } else { 8192 });
    Play::Split(reply, places)
}

fn cuts(reply: &Reply, depth: Depth) -> Vec<usize> {
    if depth == Depth::Exhaustive {
        return thinned(
            (0..reply.body.len()).collect(),
            if reply.framing() == Framing::Opaque { 64 } else { usize::MAX },
        );
    }
    let (mut between, mut inside, mut start) = (Vec::new(), Vec::new(), 0);
    for frame in reply.frames() {
        between.push(start);
        inside.extend([start + frame.len() / 2, start + frame.len() - 1]);
        start += frame.len();
    }
    let mut places = [thinned(between, 32), thinned(inside, 8)].concat();
    places.sort_unstable();
    places.dedup();
    places
}

/// At most so many, evenly spread, with the first and the last among them.
fn thinned(places: Vec<usize>, most: usize) -> Vec<usize> {
    if places.len() <= most {
        places
    } else {
        (0..most).map(|pick| places[pick * (places.len() - 1) / (most - 1)]).collect()
    }
}

fn after(reply: &Reply, place: usize) -> String {
    let last = String::from_utf8_lossy(&reply.body[place.saturating_sub(24)..place]);
    format!("after {place} of {} bytes (…{})", reply.body.len(), last.escape_debug())
}
