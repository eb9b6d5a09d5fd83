//! An HTTP/1 connection that is driven by whoever reads from it.
//!
//! hyper hands over one chunk at a time. With the connection in a task of its own, each chunk would cost two task
//! switches and a call into the adapter. Driven here, all that has arrived is taken in one go.

use std::{
    future::poll_fn,
    pin::{Pin, pin},
    sync::{
        Arc,
        atomic::{AtomicU8, Ordering},
    },
    task::{Context, Poll, Wake, Waker},
};

use futures_util::task::AtomicWaker;
use http::{Request, Response};
use hyper::{
    body::Incoming,
    client::conn::{
        TrySendError,
        http1::{Builder, Connection, SendRequest},
    },
};
use hyper_util::rt::TokioIo;
use tolmach_policy::Fault;

use super::{socket::Socket, upload::UploadBody};

/// Bounds a response's head, and what a connection buffers.
const MAX_BUFFER_BYTES: usize = 128 * 1024;

type Driver = Connection<TokioIo<Box<dyn Socket>>, UploadBody>;

pub struct Http1 {
    sender: SendRequest<UploadBody>,
    /// Absent once it has closed.
    driver: Option<Driver>,
    filter: Arc<WakeFilter>,
    /// Wakes the filter.
    waker: Waker,
}

/// Passes wake-ups on to the reader's task, except those that the two halves give each other while it drives them.
#[derive(Default)]
struct WakeFilter {
    state: AtomicU8,
    reader: AtomicWaker,
}

const DRIVING: u8 = 1;
const WOKEN: u8 = 2;

impl Wake for WakeFilter {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        if self.state.fetch_or(WOKEN, Ordering::AcqRel) & DRIVING == 0 {
            self.reader.wake();
        }
    }
}

impl Http1 {
    pub async fn open(socket: Box<dyn Socket>) -> Result<Box<Self>, Fault> {
        let handshake = Builder::new().max_buf_size(MAX_BUFFER_BYTES).handshake(TokioIo::new(socket));
        let (sender, driver) = handshake.await.map_err(Fault::broken)?;
        let filter = Arc::<WakeFilter>::default();
        Ok(Box::new(Self { sender, driver: Some(driver), waker: filter.clone().into(), filter }))
    }

    pub async fn send(
        &mut self,
        request: Request<UploadBody>,
    ) -> Result<Response<Incoming>, TrySendError<Request<UploadBody>>> {
        // Lets it notice if the vendor closed it while it lay in the pool.
        self.step();
        let mut response = pin!(self.sender.try_send_request(request));
        poll_fn(|context| self.drive(context, |context| response.as_mut().poll(context))).await
    }

    /// Polls something that the connection feeds, and the connection in turn, until it is ready or both must wait.
    pub fn drive<T>(&mut self, context: &Context<'_>, mut poll: impl FnMut(&mut Context<'_>) -> Poll<T>) -> Poll<T> {
        loop {
            if self.filter.state.swap(DRIVING, Ordering::AcqRel) & WOKEN != 0 {
                self.step();
            }
            if let Poll::Ready(value) = poll(&mut Context::from_waker(&self.waker)) {
                return Poll::Ready(value);
            }
            self.filter.reader.register(context.waker());
            if self.filter.state.compare_exchange(DRIVING, 0, Ordering::AcqRel, Ordering::Acquire).is_ok() {
                return Poll::Pending;
            }
        }
    }

    /// Whether it can take another request, now that a response has ended.
    pub fn is_reusable(&mut self) -> bool {
        self.step();
        self.filter.reader.take();
        self.driver.is_some() && self.sender.is_ready()
    }

    fn step(&mut self) {
        // Its errors also reach the response or the body, which is where they are reported.
        if let Some(driver) = &mut self.driver
            && Pin::new(driver).poll(&mut Context::from_waker(&self.waker)).is_ready()
        {
            self.driver = None;
        }
    }
}
