//! The loop. Each change to the state is saved before anything that depends on it is done.

mod act;
mod ask;
mod decide;
mod request;
mod summarise;

use std::{collections::HashSet, time::Duration};

use futures_util::{FutureExt, StreamExt, stream, stream::BoxStream};
use tokio::{sync::mpsc, time::Instant};
use tolmach_core::{CallOptions, Error, ErrorCode, Message, Usage};

use crate::{Agent, AgentEvent, Outcome, Phase, State, StateFile, Stop};

struct Run<'a> {
    agent: &'a Agent,
    state: State,
    file: Option<StateFile>,
    options: CallOptions,
    events: mpsc::Sender<AgentEvent>,
    /// The models that turned out to have no native tool calls.
    text_only: HashSet<Option<String>>,
    /// By how many tokens the vendor's last count of the prompt exceeded the guess.
    undercount: u64,
}

impl Agent {
    /// Works on a new task, or goes on with an old one, and saves each change to `file`.
    ///
    /// `options` cancel the run, set its deadline and capture its exchanges. It advances only while the stream is read,
    /// and dropping the stream stops it as a kill would.
    pub fn run(&self, state: State, file: Option<StateFile>, mut options: CallOptions) -> BoxStream<'_, AgentEvent> {
        let time_limit = self.config.max_seconds.map(|seconds| Instant::now() + Duration::from_secs(seconds.into()));
        options.deadline = options.deadline.into_iter().chain(time_limit).min();
        options.session = Some(state.id.clone());
        let (events, mut receiver) = mpsc::channel(1);
        let run = Run { agent: self, state, file, options, events, text_only: HashSet::new(), undercount: 0 };
        let work = run.finish().into_stream().filter_map(async |()| None);
        stream::select(stream::poll_fn(move |context| receiver.poll_recv(context)), work).boxed()
    }
}

impl<'a> Run<'a> {
    async fn finish(mut self) {
        if self.state.running && self.state.calls.is_empty() && self.state.answer.is_none() {
            // It was killed, perhaps in the middle of a reply that the vendor will charge for.
            self.state.totals.add(&Usage::default(), None);
        }
        self.state.running = true;
        let mut stop = self.work().await.map_or_else(|stop| stop, Stop::Answered);
        self.state.running = false;
        // An answer is worth more to the caller than the news that it wasn't saved.
        if let (Err(unsaved), None) = (self.save().await, &self.state.answer) {
            stop = unsaved;
        }
        drop(self.file);
        self.events.send(AgentEvent::Stopped(Box::new(Outcome { stop, state: self.state }))).await.ok();
    }

    async fn work(&mut self) -> Result<String, Stop> {
        loop {
            self.save().await?;
            if let Some(answer) = &self.state.answer {
                return Ok(answer.clone());
            }
            self.check_interruption()?;
            if !self.state.calls.is_empty() {
                self.act().await?;
                continue;
            }
            self.check_limits()?;
            self.enter_phase().await?;
            self.emit(AgentEvent::Step(self.state.steps + 1)).await;
            let (answer, form) = self.think().await?;
            self.decide(answer, form).await?;
        }
    }

    fn check_limits(&self) -> Result<(), Stop> {
        let config = &self.agent.config;
        if self.state.steps >= config.max_steps {
            return Err(Stop::StepLimit);
        }
        if config.max_tokens.is_some_and(|limit| self.state.totals.tokens_spent() >= limit) {
            return Err(Stop::TokenLimit);
        }
        Ok(())
    }

    fn check_interruption(&self) -> Result<(), Stop> {
        self.options.interrupted().now_or_never().map_or(Ok(()), |error| Err(interruption(&error)))
    }

    /// Does some work, unless the run is interrupted first.
    async fn unless_interrupted<T>(&self, work: impl Future<Output = T>) -> Result<T, Stop> {
        self.options.unless_interrupted(work).await.map_err(|error| interruption(&error))
    }

    /// Begins the next phase if the current one has answered or used up its steps.
    async fn enter_phase(&mut self) -> Result<(), Stop> {
        let limit = self.phase().and_then(|phase| phase.max_steps);
        if self.state.phase_steps.is_some_and(|steps| limit.is_none_or(|limit| steps < limit)) {
            return Ok(());
        }
        match self.next_phase() {
            Some(phase) => {
                self.state.history.messages.extend(phase.instructions().map(Message::user));
                self.state.phases_begun += 1;
                self.emit(AgentEvent::Phase(phase.name.clone())).await;
            }
            None if self.state.phase_steps.is_some() => return Err(Stop::StepLimit),
            None => {}
        }
        self.state.phase_steps = Some(0);
        Ok(())
    }

    fn phase(&self) -> Option<&'a Phase> {
        self.agent.config.phases.get(self.state.phases_begun.checked_sub(1)?)
    }

    fn next_phase(&self) -> Option<&'a Phase> {
        self.agent.config.phases.get(self.state.phases_begun)
    }

    fn may_use_tools(&self) -> bool {
        !self.agent.tools.is_empty() && self.phase().is_none_or(Phase::has_tools)
    }

    /// Returns once the caller has the event, so that an approver's question comes after what led to it.
    async fn emit(&self, event: AgentEvent) {
        self.events.send(event).await.ok();
        self.events.reserve().await.ok();
    }

    async fn save(&self) -> Result<(), Stop> {
        let Some(file) = &self.file else { return Ok(()) };
        file.save(&self.state).await.map_err(|error| Stop::Unsaved(format!("{}: {error}", file.path().display())))
    }
}

fn interruption(error: &Error) -> Stop {
    if error.code == ErrorCode::Cancelled { Stop::Interrupted } else { Stop::TimeLimit }
}
