//! Futures and streams that the event loop polls, so that a batch of tokens changes threads only once.

use std::{
    sync::Arc,
    task::{Context, Poll, Wake, Waker},
};

use futures_util::{
    FutureExt, Stream, StreamExt, TryStreamExt,
    stream::{self, LocalBoxStream},
};
use napi::{
    Env, Status, Unknown,
    bindgen_prelude::{Null, ToNapiValue},
    threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode},
};
use napi_derive::napi;
use tolmach_bindings::Result;

use crate::values::throw;

/// It is weak, so it never keeps the process alive.
type WakeFunction = ThreadsafeFunction<u32, (), u32, Status, false, true>;

/// Makes a JavaScript value.
type Item = Box<dyn FnOnce(&Env) -> napi::Result<Unknown<'_>>>;

/// The way to wake one thread's event loop. All its calls share one, since libuv scans every such handle at each wake.
#[napi]
pub struct EventLoop(Arc<WakeFunction>);

#[napi]
impl EventLoop {
    /// The function gets the id of each poll that is worth making again.
    #[napi(constructor)]
    pub fn new(wake: WakeFunction) -> Self {
        Self(Arc::new(wake))
    }
}

struct PollWaker {
    wake: Arc<WakeFunction>,
    id: u32,
}

impl Wake for PollWaker {
    fn wake(self: Arc<Self>) {
        // It fails only if the thread has ended, and then nobody waits.
        self.wake.call(self.id, ThreadsafeFunctionCallMode::NonBlocking);
    }
}

/// Values that are still to come. Closing it cancels their work, as does collecting it or ending its thread.
#[napi]
pub struct Pending {
    items: LocalBoxStream<'static, Result<Item>>,
    /// That of the last poll, if it is still waiting.
    waker: Option<Waker>,
}

impl Pending {
    pub fn one<T: ToNapiValue + 'static>(value: impl Future<Output = Result<T>> + 'static) -> Self {
        Self::many(value.into_stream())
    }

    pub fn many<T: ToNapiValue + 'static>(values: impl Stream<Item = Result<T>> + 'static) -> Self {
        let item = |value: T| -> Item { Box::new(|env| value.into_unknown(env)) };
        Self { items: values.map_ok(item).boxed_local(), waker: None }
    }

    /// The values that a function gives, until it gives none.
    pub fn until_none<T, F>(next: impl FnMut() -> F + 'static) -> Self
    where
        T: ToNapiValue + 'static,
        F: Future<Output = Result<Option<T>>> + 'static,
    {
        Self::many(stream::try_unfold(next, async |mut next| Ok(next().await?.map(|value| (value, next)))))
    }
}

#[napi]
impl Pending {
    /// The next value, `null` at the end, or `undefined` until the event loop is woken with this id.
    #[napi(catch_unwind)]
    pub fn poll<'env>(&mut self, env: &'env Env, event_loop: &EventLoop, id: u32) -> napi::Result<Unknown<'env>> {
        let waker = Waker::from(Arc::new(PollWaker { wake: event_loop.0.clone(), id }));
        let polled = self.items.poll_next_unpin(&mut Context::from_waker(&waker));
        self.waker = polled.is_pending().then_some(waker);
        match polled {
            Poll::Pending => ().into_unknown(env),
            Poll::Ready(Some(item)) => item.map_err(|failure| throw(env, &failure))?(env),
            Poll::Ready(None) => {
                self.close();
                Null.into_unknown(env)
            }
        }
    }

    /// Cancels the work. It then has no more values.
    #[napi]
    pub fn close(&mut self) {
        self.items = stream::empty().boxed_local();
        self.waker.take().into_iter().for_each(Waker::wake);
    }
}
