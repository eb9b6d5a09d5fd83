//! Scripted providers, and shorthand for calling them.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
    time::Duration,
};

use futures_util::{StreamExt, stream};
use tokio::time::{Instant, sleep};
use tolmach_core::{
    Answer, Attempt, CallOptions, Error, ErrorCode, Event, EventStream, FnProvider, Job, ModelFacts, Profile, Provider,
    Request, Result, Usage, text_events,
};
use tolmach_router::{ProviderRouting, RouteConfig, Router, RouterBuilder, Routing};

/// Batches, each after a pause in seconds.
pub type Script = Vec<(f64, Vec<Event>)>;

pub fn seconds(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds)
}

pub fn answers_after(pause: f64) -> Script {
    vec![(pause, text_events("fake", "ok"))]
}

pub fn fails(code: ErrorCode) -> Script {
    vec![(0.0, vec![Event::Error(Error::new(code, format!("scripted {code}")))])]
}

pub fn asks_to_wait(code: ErrorCode, wait: f64) -> Script {
    vec![(0.0, vec![Event::Error(Error::new(code, "slow down").with_retry_after(seconds(wait)))])]
}

/// Some text, and a second later a broken connection.
pub fn is_cut() -> Script {
    vec![(0.0, text_events("fake", "Hel")[..3].to_vec()), (1.0, fails(ErrorCode::Unavailable).remove(0).1)]
}

pub fn usage(input: u64, output: u64) -> Event {
    Event::Usage(Box::new(Usage { input_tokens: Some(input), output_tokens: Some(output), ..Usage::default() }))
}

/// A provider that plays its scripts in turn, and then answers at once.
#[derive(Clone)]
pub struct Fake {
    pub profile: Profile,
    pub settings: ProviderRouting,
    state: Arc<Mutex<State>>,
    /// Each open stream holds a clone.
    streams: Arc<()>,
}

struct State {
    scripts: VecDeque<Script>,
    afterwards: Script,
    calls: Vec<(Instant, Job)>,
}

impl Fake {
    pub fn new(name: &str) -> Self {
        let state = State { scripts: VecDeque::new(), afterwards: answers_after(0.0), calls: Vec::new() };
        let profile = Profile { default_model: Some("m".into()), ..Profile::named(name) };
        Self { profile, settings: ProviderRouting::default(), state: Arc::new(state.into()), streams: Arc::default() }
    }

    pub fn set(mut self, change: impl FnOnce(&mut ProviderRouting)) -> Self {
        change(&mut self.settings);
        self
    }

    pub fn facts(mut self, change: impl FnOnce(&mut ModelFacts)) -> Self {
        change(self.profile.models.entry("m".into()).or_default());
        self
    }

    pub fn then(&self, script: Script) -> Self {
        self.state.lock().unwrap().scripts.push_back(script);
        self.clone()
    }

    pub fn always(&self, script: Script) -> Self {
        self.state.lock().unwrap().afterwards = script;
        self.clone()
    }

    pub fn calls(&self) -> usize {
        self.state.lock().unwrap().calls.len()
    }

    pub fn jobs(&self) -> Vec<Job> {
        self.state.lock().unwrap().calls.iter().map(|(_, job)| job.clone()).collect()
    }

    /// When each call came, in seconds after `start`.
    pub fn times(&self, start: Instant) -> Vec<f64> {
        self.state.lock().unwrap().calls.iter().map(|(time, _)| (*time - start).as_secs_f64()).collect()
    }

    pub fn open_streams(&self) -> usize {
        Arc::weak_count(&self.streams)
    }

    pub fn provider(&self) -> Arc<dyn Provider> {
        let fake = self.clone();
        Arc::new(FnProvider::with_profile(self.profile.clone(), move |job, _| {
            let mut state = fake.state.lock().unwrap();
            state.calls.push((Instant::now(), job));
            let script = state.scripts.pop_front().unwrap_or_else(|| state.afterwards.clone());
            let open = Arc::downgrade(&fake.streams);
            EventStream::from_batches(stream::iter(script).then(move |(pause, batch)| {
                let _open = &open;
                async move {
                    if pause > 0.0 {
                        sleep(seconds(pause)).await;
                    }
                    batch
                }
            }))
        }))
    }
}

pub fn builder(fakes: &[&Fake], routes: &[(&str, RouteConfig)]) -> RouterBuilder {
    let routing = routing(fakes, routes);
    fakes.iter().fold(Router::builder(routing), |builder, fake| builder.provider(&fake.profile.name, fake.provider()))
}

pub fn routing(fakes: &[&Fake], routes: &[(&str, RouteConfig)]) -> Routing {
    Routing {
        providers: fakes.iter().map(|fake| (fake.profile.name.clone(), fake.settings.clone())).collect(),
        routes: routes.iter().map(|(name, route)| (name.to_string(), route.clone())).collect(),
    }
}

/// A router whose default route is this one.
pub fn routed(fakes: &[&Fake], route: RouteConfig) -> Router {
    builder(fakes, &[("default", route)]).build().unwrap()
}

pub fn by(strategy: &str, fakes: &[&Fake]) -> Router {
    routed(fakes, RouteConfig { strategy: strategy.into(), ..RouteConfig::default() })
}

pub fn fallback(fakes: &[&Fake]) -> Router {
    by("fallback", fakes)
}

pub fn call(router: &Router, options: CallOptions) -> EventStream {
    router.call(Job::Text(Request::prompt("Hi")), options)
}

pub async fn ask(router: &Router) -> Result<Answer> {
    call(router, CallOptions::default()).answer().await
}

pub async fn ask_for(router: &Router, model: &str) -> Result<Answer> {
    router.generate(Request::prompt("Hi").model(model)).answer().await
}

/// The provider that answered.
pub fn who(answer: Result<Answer>) -> String {
    answer.unwrap().attempts.pop().unwrap().provider
}

/// The attempts of a result, such as `a:timeout b:ok`.
pub fn trail(result: &Result<Answer>) -> String {
    let attempts: &[Attempt] = result.as_ref().map_or_else(|error| &error.attempts, |answer| &answer.attempts);
    let show = |attempt: &Attempt| format!("{}:{}", attempt.provider, attempt.code.map_or("ok", ErrorCode::as_str));
    attempts.iter().map(show).collect::<Vec<_>>().join(" ")
}
