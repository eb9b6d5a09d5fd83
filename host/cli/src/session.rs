//! What every command that calls a model shares: the host, Ctrl-C, the deadline, warnings, progress and the capture.

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
    time::Duration,
};

use anyhow::{Context, Result};
use tokio::{sync::watch, time::Instant};
use tolmach::{
    Answer, CallOptions, CancellationToken, Capture, Event, EventStream, Host, Job, JobKind, Json, Provider,
};

use crate::{
    failure::INTERRUPTED,
    local,
    output::{capture, file::Destination, progress::Progress},
    setup::ConfigArguments,
};

#[derive(clap::Args)]
pub struct CallArguments {
    /// ROUTE, PROVIDER or PROVIDER/MODEL [default: the route `default`, else every provider by priority]
    #[arg(short, long)]
    pub model: Option<String>,
    #[command(flatten)]
    pub config: ConfigArguments,
    /// Fields for the request body of one type of provider, such as 'openai={"user":"ann"}'
    #[arg(long, value_name = "TYPE=JSON", value_parser = extra)]
    pub extra: Vec<(String, Json)>,
    /// Give up after this long, retries included
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Keep the raw HTTP exchanges, without keys, in a file that only you can read
    #[arg(long, value_name = "FILE")]
    capture: Option<PathBuf>,
}

fn extra(text: &str) -> Result<(String, Json)> {
    let (key, json) = text.split_once('=').context("expected TYPE=JSON")?;
    Ok((key.into(), json.parse()?))
}

pub fn seconds(text: &str) -> Result<Duration> {
    let time = Duration::try_from_secs_f64(text.parse()?).ok();
    time.filter(|time| time.as_secs() < u32::MAX.into()).context("expected a number of seconds, such as 30 or 0.5")
}

pub struct Session<'a> {
    pub host: Host,
    pub arguments: &'a CallArguments,
    /// The one that `-m` names, until a conversation chooses another.
    pub model: Option<String>,
    capture: Option<Capture>,
    /// The token that the next Ctrl-C cancels.
    current: watch::Sender<CancellationToken>,
    /// The events of the latest call, until its last has been read.
    unfinished: Option<EventStream>,
}

impl CallArguments {
    /// Does some work with a host, and writes the capture however the work ends.
    pub async fn session(&self, work: impl AsyncFnOnce(&mut Session<'_>) -> Result<()>) -> Result<()> {
        self.session_knowing(self.model.as_slice(), work).await
    }

    /// The same, for work that names models of its own.
    pub async fn session_knowing(
        &self,
        models: &[String],
        work: impl AsyncFnOnce(&mut Session<'_>) -> Result<()>,
    ) -> Result<()> {
        let host = self.config.lazy_host(models).await?;
        let file = self.capture.as_deref().map(Destination::create_private).transpose()?;
        let (current, token) = watch::channel(CancellationToken::new());
        tokio::spawn(cancel_on_interrupt(token));

        let capture = file.as_ref().map(|_| Capture::default());
        let mut session =
            Session { host, arguments: self, model: self.model.clone(), capture, current, unfinished: None };
        let result = work(&mut session).await;
        // The work may leave a call behind, as when its output's reader has gone.
        if let Some(mut events) = session.unfinished {
            session.current.borrow().cancel();
            // The last event comes only when a queued job has been cancelled at the vendor.
            while events.next_batch().await.is_some() {}
        }
        if let Some((file, exchanges)) = file.zip(session.capture) {
            file.save(&capture::to_json(&exchanges)?).await?;
        }
        result
    }
}

/// The first Ctrl-C lets the call end properly, which cancels a queued job too. The second doesn't wait.
async fn cancel_on_interrupt(token: watch::Receiver<CancellationToken>) {
    while tokio::signal::ctrl_c().await.is_ok() {
        if token.borrow().is_cancelled() {
            std::process::exit(INTERRUPTED.into());
        }
        token.borrow().cancel();
    }
}

impl Session<'_> {
    /// The options for the next call.
    pub fn options(&self) -> CallOptions {
        let cancel = CancellationToken::new();
        self.current.send_replace(cancel.clone());
        let deadline = self.arguments.timeout.map(|timeout| Instant::now() + timeout);
        let session = Some(format!("tolmach-{}", std::process::id()));
        CallOptions { cancel: Some(cancel), deadline, session, capture: self.capture.clone(), ..CallOptions::default() }
    }

    /// Gets the local models that calls for this name may need.
    pub async fn prepare(&self, model: Option<&str>) -> Result<()> {
        Ok(self.options().unless_interrupted(local::prepare(&self.host, model)).await??)
    }

    /// Sends later calls to another model, once that is ready. It may be of a type that the host has not loaded.
    pub async fn switch_to(&mut self, model: &str) -> Result<()> {
        let host = self.arguments.config.lazy_host(&[model.into()]).await?;
        host.profile(Some(model))?;
        self.options().unless_interrupted(local::prepare(&host, Some(model))).await??;
        self.host = host;
        self.model = Some(model.into());
        Ok(())
    }

    /// The provider and model that the next call is likely to reach.
    pub fn first_choice(&self) -> Result<String> {
        let profile = self.host.profile(self.model.as_deref())?;
        Ok([Some(&*profile.name), profile.default_model.as_deref()].into_iter().flatten().collect::<Vec<_>>().join("/"))
    }

    pub fn start(&mut self, mut job: Job) -> Call<'_> {
        job.model_mut().clone_from(&self.model);
        job.extra_mut().extend(self.arguments.extra.iter().cloned());
        let (label, prints_content) = match job.kind() {
            JobKind::Speech => ("speaking", false),
            JobKind::Image => ("drawing", false),
            JobKind::Transcription => ("transcribing", true),
            JobKind::Embedding => ("embedding", io::stdout().is_terminal()),
            _ => ("waiting", true),
        };
        self.unfinished = Some(self.host.call(job, self.options()));
        Call { events: &mut self.unfinished, progress: Some(Progress::start(label)), prints_content }
    }
}

/// A call under way. If the work ends before it does, the session cancels it and awaits its end.
pub struct Call<'a> {
    events: &'a mut Option<EventStream>,
    progress: Option<Progress>,
    /// Whether the content is likely to show on the terminal, where it is its own sign of life.
    prints_content: bool,
}

impl Call<'_> {
    /// The events that have arrived. Warnings among them have been shown.
    pub async fn next_batch(&mut self) -> Option<Vec<Event>> {
        let batch = self.events.as_mut()?.next_batch().await?;
        self.events.take_if(|_| batch.last().is_some_and(Event::is_terminal));
        for event in &batch {
            if event.is_terminal() || self.prints_content && event.is_content() {
                self.hide_progress();
            }
            if let Event::Warning(warning) = event {
                Progress::tell(self.progress.as_ref(), &format!("warning: {}\n", warning.message));
            } else if let Some(progress) = &mut self.progress {
                progress.update(event);
            }
        }
        Some(batch)
    }

    /// Gathers the whole answer.
    pub async fn answer(mut self) -> tolmach::Result<Answer> {
        let mut answer = Answer::default();
        while let Some(batch) = self.next_batch().await {
            batch.into_iter().try_for_each(|event| answer.push(event))?;
        }
        Ok(answer)
    }

    pub fn hide_progress(&mut self) {
        self.progress = None;
    }
}
