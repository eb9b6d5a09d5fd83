//! From a provider's events to the bytes of a response.

use std::{collections::BTreeMap, mem, sync::Arc};

use tolmach_core::{
    Answer, BlockEnd, BlockKind, Error, ErrorCode, Event, Logprob, Part, RelayedHead, Result, VendorsOwn, Warning,
};

use crate::{
    Dialect, Stamp,
    relay::{self, Source},
    write::{self, Entries, Record, record},
};

/// Proxies refuse a head of more than 4 KiB or so. JSON bodies list every warning.
const MAX_WARNING_HEADERS: usize = 8;
const MAX_WARNING_CHARS: usize = 200;

/// Turns the events of one call into the body of its response.
///
/// Hold back the response's head, and what has been written, until it [`is_ready`](Self::is_ready): an error can
/// then still be an HTTP error.
pub struct Reply {
    form: Form,
    turn: Turn,
    opened: bool,
    ready: bool,
    has_content: bool,
    ended: bool,
    error: Option<Error>,
    /// Present until it is known whether the answer is relayed. It holds the request's body.
    undecided: Option<Arc<Source>>,
    relayed: Option<RelayedHead>,
}

/// The answer so far, and what a response says about it.
pub(crate) struct Turn {
    pub stamp: Stamp,
    /// Its log probabilities are only those whose text has not come.
    pub answer: Answer,
    /// The others, by the block whose text they spell.
    logprobs: BTreeMap<usize, Vec<Logprob>>,
    pub asked_model: String,
    /// What a whole answer has left unwritten.
    pub rest: Option<Pieces>,
}

/// The end of a long body, made piece by piece as it is asked for.
pub type Pieces = Box<dyn Iterator<Item = Vec<u8>> + Send>;

type Render = dyn Fn(&mut Turn, &mut Vec<u8>) -> Result<()> + Send;

pub(crate) enum Form {
    /// One document of a media type, written when the answer is complete.
    Whole(&'static str, Box<Render>),
    Stream(Box<dyn Wire>),
}

/// How one endpoint streams. A block is in the turn by the time it starts, and is complete by the time it ends.
#[expect(unused_variables, reason = "by default a step writes nothing")]
pub(crate) trait Wire: Send {
    /// Comes first, and as late as it can, so that the model and the input's size are known.
    fn open(&mut self, turn: &Turn, out: &mut Vec<u8>) {}

    /// `upcoming` holds the events that have arrived behind this one.
    fn start(&mut self, turn: &Turn, index: usize, upcoming: &[Event], out: &mut Vec<u8>) {}

    /// More of a text, a reasoning or a call's arguments.
    fn text(&mut self, index: usize, text: &str, out: &mut Vec<u8>) {}

    /// More of a text, with the log probabilities of its tokens.
    fn text_with_logprobs(&mut self, index: usize, text: &str, tokens: &[Logprob], out: &mut Vec<u8>) {
        self.text(index, text, out);
    }

    /// More of a media block. Gives whether the bytes were sent, so that the turn need not keep them.
    fn bytes(&mut self, bytes: &[u8], out: &mut Vec<u8>) -> bool {
        false
    }

    fn end(&mut self, turn: &mut Turn, index: usize, out: &mut Vec<u8>) {}

    fn done(&mut self, turn: &mut Turn, out: &mut Vec<u8>) -> Result<()>;

    /// Writes an error event, or gives the error back if the wire has none. By default it is OpenAI's.
    fn fail(&mut self, turn: &Turn, error: &Error, out: &mut Vec<u8>) -> Result<()> {
        Dialect::OpenAi.write_error(error, out);
        Ok(())
    }

    /// What says "still here" and nothing else; absent if the wire has no such thing.
    fn ping(&self) -> Option<&'static [u8]> {
        Some(Dialect::OpenAi.ping())
    }

    fn content_type<'a>(&self, turn: &'a Turn) -> &'a str {
        "text/event-stream"
    }
}

impl Reply {
    pub(crate) fn new(form: Form, turn: Turn) -> Self {
        Self {
            form,
            turn,
            opened: false,
            ready: false,
            has_content: false,
            ended: false,
            error: None,
            undecided: None,
            relayed: None,
        }
    }

    /// A reply that takes its form when the answer begins.
    pub(crate) fn undecided(form: Form, stamp: Stamp, asked_model: String, source: Arc<Source>) -> Self {
        let turn = Turn::new(stamp, asked_model);
        Self { undecided: Some(source), ..Self::new(form, turn) }
    }

    /// Takes the warnings about the request.
    pub(crate) fn take_warnings(&mut self) -> Vec<Warning> {
        mem::take(&mut self.turn.answer.warnings)
    }

    /// Appends to `out` what these events add to the body.
    ///
    /// An error that comes before the reply is ready is given back, to be sent as an HTTP error in place of the body.
    /// A later one is written as an event; where the body has no events (audio), it is given back, and the response
    /// must be cut.
    pub fn write(&mut self, events: Vec<Event>, out: &mut Vec<u8>) -> Result<()> {
        let rest = self.write_lazily(events, out)?;
        rest.into_iter().flatten().for_each(|mut piece| out.append(&mut piece));
        Ok(())
    }

    /// As [`write`](Self::write), but the end of a very long body is given back, to be sent after `out`.
    pub fn write_lazily(&mut self, events: Vec<Event>, out: &mut Vec<u8>) -> Result<Option<Pieces>> {
        let mut events = events.into_iter();
        while !self.ended
            && let Some(event) = events.next()
        {
            self.ended = event.is_terminal();
            self.has_content = self.has_content || event.is_content();
            if let Err(error) = self.step(event, events.as_slice(), out) {
                self.ended = true;
                let error = self.error.insert(error);
                return match &mut self.form {
                    Form::Stream(wire) if self.ready => wire.fail(&self.turn, error, out).map(|()| None),
                    _ => Err(error.clone()),
                };
            }
            self.ready |= self.ended || (self.has_content && matches!(self.form, Form::Stream(_)));
        }
        Ok(self.turn.rest.take())
    }

    /// Whether the response has a way to show that it is alive.
    pub fn can_ping(&self) -> bool {
        matches!(&self.form, Form::Stream(wire) if wire.ping().is_some())
    }

    /// Shows that the response is alive, if it [can](Self::can_ping). That makes it ready.
    pub fn ping(&mut self, out: &mut Vec<u8>) {
        if let Form::Stream(wire) = &mut self.form
            && let Some(ping) = wire.ping().filter(|_| !self.ended)
        {
            if !mem::replace(&mut self.opened, true) {
                wire.open(&self.turn, out);
            }
            out.extend_from_slice(ping);
            self.ready = true;
        }
    }

    /// Whether to send the response's head, with status 200, and what has been written.
    pub fn is_ready(&self) -> bool {
        self.ready
    }

    /// Whether any of the answer has come.
    pub fn has_content(&self) -> bool {
        self.has_content
    }

    /// Whether the last event has come.
    pub fn is_ended(&self) -> bool {
        self.ended
    }

    /// The body's media type, once the reply is ready.
    pub fn content_type(&self) -> &str {
        match &self.form {
            Form::Whole(content_type, _) => content_type,
            Form::Stream(wire) => wire.content_type(&self.turn),
        }
    }

    /// What has come so far. Its warnings include those about the request.
    pub fn answer(&self) -> &Answer {
        &self.turn.answer
    }

    /// Why the call failed, if it did.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    /// The vendor's headers for the client, if the answer or the error is relayed.
    pub fn relayed_headers(&self) -> &[(String, String)] {
        self.relayed.as_ref().map_or(&[], |head| &head.headers)
    }

    /// Settles the form at the event that begins the answer.
    fn decide(&mut self, event: &Event) -> Result<()> {
        if let Event::Relayed(head) = event {
            self.relayed = Some(head.clone());
        }
        let begins = self.has_content || matches!(event, Event::BlockStart { .. } | Event::Done(_));
        let Some(source) = self.undecided.take_if(|_| begins) else { return Ok(()) };
        let form = match event {
            Event::BlockStart { kind: BlockKind::Media { media_type, .. }, .. } if self.relayed.is_some() => {
                relay::reply::form(source.api(), media_type)
            }
            _ => {
                let translated = source.take_translated_reply()?;
                self.turn.asked_model = translated.turn.asked_model;
                translated.form
            }
        };
        if self.ready && matches!(form, Form::Whole(..)) {
            return Err(unusable("the provider did not answer with a stream"));
        }
        self.form = form;
        self.opened = false;
        Ok(())
    }

    fn step(&mut self, event: Event, upcoming: &[Event], out: &mut Vec<u8>) -> Result<()> {
        if self.undecided.is_some() {
            self.decide(&event)?;
        }
        let turn = &mut self.turn;
        let wire = match &mut self.form {
            Form::Stream(wire) => wire,
            Form::Whole(_, render) => {
                turn.push(event)?;
                return if self.ended { render(turn, out) } else { Ok(()) };
            }
        };
        if !self.opened && (self.has_content || matches!(event, Event::BlockStart { .. } | Event::Done(_))) {
            self.opened = true;
            wire.open(turn, out);
        }
        match &event {
            Event::Text { index, text } if !turn.answer.logprobs.is_empty() => {
                wire.text_with_logprobs(*index as usize, text, &turn.answer.logprobs, out);
                turn.push(event)?;
            }
            Event::Text { index, text } | Event::Reasoning { index, text } | Event::Arguments { index, text } => {
                if !text.is_empty() {
                    wire.text(*index as usize, text, out);
                }
                turn.answer.push(event)?;
            }
            Event::Bytes { bytes, .. } if wire.bytes(bytes, out) => {}
            Event::BlockStart { .. } => {
                turn.answer.push(event)?;
                wire.start(turn, turn.parts().len() - 1, upcoming, out);
            }
            Event::BlockEnd(end) => {
                let index = end.index as usize;
                turn.answer.push(event)?;
                wire.end(turn, index, out);
            }
            _ => turn.answer.push(event)?,
        }
        if self.ended { wire.done(turn, out) } else { Ok(()) }
    }
}

impl Form {
    pub fn json(render: impl Fn(&mut Turn, &mut Vec<u8>) -> Result<()> + Send + 'static) -> Self {
        Self::Whole("application/json", Box::new(render))
    }

    pub fn stream(wire: impl Wire + 'static) -> Self {
        Self::Stream(Box::new(wire))
    }
}

impl Turn {
    pub fn new(stamp: Stamp, asked_model: String) -> Self {
        Self { stamp, answer: Answer::default(), logprobs: BTreeMap::new(), asked_model, rest: None }
    }

    fn push(&mut self, event: Event) -> Result<()> {
        if let Event::Text { index, .. } = event
            && !self.answer.logprobs.is_empty()
        {
            self.logprobs.entry(index as usize).or_default().append(&mut self.answer.logprobs);
        }
        self.answer.push(event)
    }

    pub fn logprobs(&self) -> impl Iterator<Item = &Logprob> {
        self.logprobs.values().flatten().chain(&self.answer.logprobs)
    }

    pub fn logprobs_of(&self, index: usize) -> &[Logprob] {
        self.logprobs.get(&index).map_or(&[], Vec::as_slice)
    }

    pub fn model(&self) -> &str {
        self.answer.model.as_ref().unwrap_or(&self.asked_model)
    }

    pub fn parts(&self) -> &[Part] {
        &self.answer.message.parts
    }

    /// For the `warnings` field, which is left out when there are none.
    pub fn warnings(&self) -> Option<&[Warning]> {
        write::any(&self.answer.warnings[..])
    }

    /// The fields that tolmach adds to an answer in every dialect.
    pub fn notes(&self) -> Record<impl Entries> {
        let VendorsOwn { extra, custom } = self.answer.vendors_own();
        record! { "warnings"?: self.warnings(), "extra"?: extra, "custom"?: custom }
    }

    /// Warns that the answer has parts that the dialect can't show.
    pub fn leave_out(&mut self, shown: impl Fn(&Part) -> bool) {
        if !self.parts().iter().all(shown) {
            self.answer.warnings.push(Warning::new("dropped-output", "this API can't show some parts of the answer"));
        }
    }

    /// Warns that the dialect has no word for why the answer ended.
    pub fn unusual_finish(&mut self) {
        let word = self.answer.finish.vendor.as_deref().unwrap_or("other");
        let message = format!("the answer may be unfinished: the provider ended it with `{word}`");
        self.answer.warnings.push(Warning::new("unusual-finish", message));
    }
}

/// The values of `x-tolmach-warning`: what is known by now not to be done as asked.
pub fn warning_headers(answer: &Answer) -> impl Iterator<Item = String> {
    answer.warnings.iter().take(MAX_WARNING_HEADERS).map(|warning| {
        let text = warning.code.chars().chain(": ".chars()).chain(warning.message.chars()).take(MAX_WARNING_CHARS);
        let text: String = text.map(|letter| if matches!(letter, ' '..='~') { letter } else { '?' }).collect();
        text.trim().into()
    })
}

/// The ends that have arrived before the next block starts. A call that the vendor sent whole has its own among them.
pub(crate) fn near_ends(upcoming: &[Event]) -> impl Iterator<Item = &BlockEnd> {
    let near = upcoming.iter().take_while(|event| !matches!(event, Event::BlockStart { .. }));
    near.filter_map(|event| if let Event::BlockEnd(end) = event { Some(&**end) } else { None })
}

/// The provider's answer is not what the endpoint is there to give.
pub(crate) fn unusable(message: &str) -> Error {
    Error::new(ErrorCode::BadResponse, message)
}
