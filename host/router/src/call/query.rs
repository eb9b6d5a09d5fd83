//! A call whose result is one value: a count of tokens, or a list of models.

use std::task::{Context, Poll};

use futures_util::{FutureExt, future::BoxFuture};
use tolmach_core::{Attempt, CallOptions, Result};

use super::{
    operation::{Operation, Response, Update},
    plan::Plan,
    retry::{RetryLoop, Winner},
};
use crate::strategy::Candidate;

/// Asks until a provider answers, and lists the attempts.
pub(crate) async fn query<T, F>(
    plan: Plan,
    options: CallOptions,
    ask: impl FnOnce(Candidate, CallOptions) -> F + Clone + Send + 'static,
) -> Result<(T, Vec<Attempt>)>
where
    F: Future<Output = Result<T>> + Send + 'static,
{
    let mut retry = RetryLoop::new(plan, ask, options);
    loop {
        match retry.run().await {
            Update::Progress(_) => {}
            Update::Answered(Winner { output, mut attempt, mut reports }) => {
                attempt.end(None, Vec::new(), &mut reports);
                return Ok((output, reports));
            }
            Update::Failed(error) => return Err(error),
        }
    }
}

impl<A, F, T> Operation for A
where
    A: FnOnce(Candidate, CallOptions) -> F + Clone + Send + 'static,
    F: Future<Output = Result<T>> + Send + 'static,
{
    type Response = BoxFuture<'static, Result<T>>;

    fn send(self, to: &Candidate, options: CallOptions) -> Self::Response {
        self(to.clone(), options).boxed()
    }
}

impl<T> Response for BoxFuture<'_, Result<T>> {
    type Output = T;

    fn poll_update(&mut self, context: &mut Context<'_>) -> Poll<Update<T>> {
        self.poll_unpin(context).map(|result| result.map_or_else(Update::Failed, Update::Answered))
    }
}
