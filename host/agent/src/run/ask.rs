//! Think: gets a whole reply from some model. Retries and fallback before a reply begins are the router's work.

use tolmach_core::{Answer, Attempt, Error, ErrorCode, Job, Request};

use super::{Run, request::Form};
use crate::{AgentEvent, Stop};

/// How often one reply may break off. A router moves the session each time, so this reaches a fourth provider.
const MAX_RESTARTS: u32 = 3;
/// How often the history is summarised for one step.
const MAX_SUMMARIES: u32 = 3;

/// Whether the call, or any attempt of it, failed in this way.
pub(super) fn failed_with(error: &Error, code: ErrorCode) -> bool {
    error.code == code || error.attempts.iter().any(|attempt| attempt.code == Some(code))
}

/// Whether the fault is the provider's, so that another time or another route may do better.
fn is_outage(error: &Error) -> bool {
    use ErrorCode::*;
    !matches!(
        error.code,
        InvalidRequest | ContentFilter | InvalidConfig | ProviderNotFound | ContextLength | Unsupported | Cancelled
    )
}

impl Run<'_> {
    pub(super) async fn think(&mut self) -> Result<(Answer, Form), Stop> {
        let config = &self.agent.config;
        let of_phase = self.phase().and_then(|phase| phase.model.as_ref());
        let model = of_phase.or(self.state.model.as_ref()).or(config.model.as_ref()).cloned();
        let mut outage = match self.think_with(model.as_deref()).await {
            Err(Stop::Failed(error)) if is_outage(&error) => error,
            other => return other,
        };
        let Some(safe_mode) = &config.safe_mode else { return Err(Stop::Paused(outage)) };
        self.emit(AgentEvent::SafeMode(outage.clone())).await;
        let reply = self.think_with(Some(safe_mode)).await;
        let Err(Stop::Failed(error)) = reply else { return reply };
        outage.message = format!("{}; and in safe mode, {error}", outage.message);
        outage.attempts.extend_from_slice(&error.attempts);
        Err(Stop::Paused(outage))
    }

    /// Asks one route, in whatever form and at whatever length it can take.
    async fn think_with(&mut self, model: Option<&str>) -> Result<(Answer, Form), Stop> {
        let profile = self.agent.provider.profile(model).map_err(Stop::Failed)?;
        let context = self.agent.config.context_tokens.or_else(|| profile.facts(None)?.context_tokens);
        let mut summaries = 0;
        loop {
            let (request, form) = self.request(model, &profile);
            let guess = request.rough_tokens();
            if summaries == 0 && context.is_some_and(|context| self.should_summarise(context, guess)) {
                summaries += 1;
                self.summarise(model, context).await?;
                continue;
            }
            match self.ask(request, true).await {
                Ok(answer) => {
                    self.undercount = answer.usage.input_tokens.map_or(0, |counted| counted.saturating_sub(guess));
                    return Ok((answer, form));
                }
                Err(Stop::Failed(error))
                    if failed_with(&error, ErrorCode::ContextLength)
                        && summaries < MAX_SUMMARIES
                        && self.can_summarise() =>
                {
                    summaries += 1;
                    self.summarise(model, context).await?;
                }
                Err(Stop::Failed(error)) if form == Form::Native && failed_with(&error, ErrorCode::Unsupported) => {
                    self.text_only.insert(model.map(str::to_owned));
                }
                Err(other) => return Err(other),
            }
        }
    }

    /// Gets a whole reply. One that breaks off has had no effect yet, so it is asked for again.
    /// Any error of the provider's is given as [`Stop::Failed`].
    pub(super) async fn ask(&mut self, mut request: Request, shown: bool) -> Result<Answer, Stop> {
        request.extra.clone_from(&self.agent.extra);
        let mut restarts = 0;
        loop {
            let mut answer = Answer::default();
            let mut began = false;
            let mut result = Ok(());
            let mut events = self.agent.provider.call(Job::Text(request.clone()), self.options.clone());
            while let Some(event) = events.next().await {
                began |= event.is_content();
                if shown {
                    self.emit(AgentEvent::Model(event.clone())).await;
                }
                result = answer.push(event);
            }
            self.count(&request, &answer, result.as_ref().err());
            let Err(error) = result else { return Ok(answer) };
            self.check_interruption()?;
            if !(began && is_outage(&error) && restarts < MAX_RESTARTS) {
                return Err(Stop::Failed(error));
            }
            restarts += 1;
            self.emit(AgentEvent::Restarted(error)).await;
        }
    }

    fn count(&mut self, request: &Request, answer: &Answer, error: Option<&Error>) {
        let totals = &mut self.state.totals;
        let usage = answer.usage;
        let code = error.map(|error| error.code);
        let unlisted = [Attempt { code, usage, cost_usd: usage.cost_usd, ..Attempt::default() }];
        let listed = error.map_or(&answer.attempts, |error| &error.attempts);
        let attempts = if listed.is_empty() { &unlisted[..] } else { listed };
        attempts.iter().for_each(|attempt| totals.add_attempt(attempt));

        if !answer.message.parts.is_empty() {
            let input = usage.input_tokens.is_none().then(|| request.rough_tokens());
            let output = usage.output_tokens.is_none().then(|| Request::new([answer.message.clone()]).rough_tokens());
            totals.guessed_tokens += input.unwrap_or(0) + output.unwrap_or(0);
        }
    }
}
