//! One call from start to end, over any transport. The component and the test harness both enter here.

use crate::{
    Adapter, Config, Description, Event, Events, Job, Model, Models, Problem, Result, Text, TextRequest, Tokens,
    http::Io, options,
};

pub(crate) fn describe<A: Adapter>(config: &Config, exported: &[&str]) -> Description {
    let mut description = options::parse::<A>(config).unwrap_or_default().describe(config);
    description.kind = A::KIND.into();
    if description.jobs.is_empty() {
        description.jobs = exported.iter().filter(|&&job| job != "relay").map(|&job| job.into()).collect();
    }
    description
}

pub(crate) fn validate<A: Adapter>(config: &Config) -> Vec<Problem> {
    let mut problems = options::problems::<A>(&config.options);
    if config.base_url.is_none() && !describe::<A>(config, &[]).asks.routes.is_empty() {
        problems.push(Problem::new("base_url", "this adapter needs a base URL"));
    }
    if let Ok(adapter) = options::parse::<A>(config) {
        problems.extend(adapter.validate(config));
    }
    problems
}

pub(crate) fn list_models<A: Models>(config: Config, mut io: Io) -> Result<Vec<Model>> {
    options::parse::<A>(&config)?.list_models(config, &mut io)
}

pub(crate) fn count_tokens<A: Tokens>(config: Config, mut request: TextRequest, mut io: Io) -> Result<u64> {
    request.prepare(A::KIND, &mut Events::default())?;
    options::parse::<A>(&config)?.count_tokens(config, request, &mut io)
}

pub(crate) fn generate<A: Text>(adapter: A, config: Config, mut request: TextRequest, out: &mut Events) -> Result<Job> {
    request.prepare(A::KIND, out)?;
    adapter.generate(config, request, out)
}

/// The method of a job's trait.
pub(crate) type Plan<A, R> = fn(A, Config, R, &mut Events) -> Result<Job>;

/// A streamed job under way.
pub(crate) struct Call {
    job: Job,
    io: Io,
    out: Events,
}

impl Call {
    /// Plans the job, with no waiting.
    pub fn start<A: Adapter, R>(plan: Plan<A, R>, config: Config, request: R, io: Io) -> Self {
        let mut out = Events::default();
        let planned = options::parse::<A>(&config).and_then(|adapter| plan(adapter, config, request, &mut out));
        let job = planned.unwrap_or_else(|error| {
            out.fail(error);
            Job::finished()
        });
        Self { job, io, out }
    }

    /// Works until there are events. There are none only after the terminal one.
    pub fn next(&mut self) -> Vec<Event> {
        loop {
            let events = self.out.take();
            if !events.is_empty() || self.out.has_ended() {
                return events;
            }
            if let Err(error) = self.job.step(&mut self.io, &mut self.out) {
                self.out.fail(error);
            }
        }
    }
}
