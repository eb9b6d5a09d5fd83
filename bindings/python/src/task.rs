//! Work that Python waits for: on a thread, or in an event loop.

use std::{
    pin::Pin,
    sync::{Arc, Mutex, PoisonError},
    task::{Context, Poll, Wake, Waker},
    thread::{self, Thread},
    time::{Duration, Instant},
};

use pyo3::{
    exceptions::{PyRuntimeError, PyTimeoutError},
    prelude::*,
};
use tolmach_bindings as shared;

use crate::{doorbell::Doorbell, values::raise};

/// How long Ctrl-C can go unnoticed.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(100);

/// Turns a result into Python's value, on the thread that has the GIL.
type Finish = Box<dyn for<'py> FnOnce(Python<'py>) -> PyResult<Bound<'py, PyAny>> + Send>;
type Work = Pin<Box<dyn Future<Output = shared::Result<Finish>> + Send>>;

/// The lock is held only to take the work out or put it back, with the GIL, so a fork can't find it held.
#[pyclass(frozen, module = "tolmach._native")]
pub struct Task(Mutex<Option<Work>>);

impl Task {
    pub fn new<T: Send + 'static>(
        task: shared::Task<T>,
        convert: for<'py> fn(Python<'py>, T) -> PyResult<Bound<'py, PyAny>>,
    ) -> Self {
        let work = async move {
            let value = task.await?;
            let finish: Finish = Box::new(move |py| convert(py, value));
            Ok(finish)
        };
        Self(Mutex::new(Some(Box::pin(work))))
    }

    fn replace(&self, work: Option<Work>) -> Option<Work> {
        std::mem::replace(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner), work)
    }

    fn take(&self) -> PyResult<Work> {
        self.replace(None).ok_or_else(|| PyRuntimeError::new_err("the task has been waited for already"))
    }
}

#[pymethods]
impl Task {
    /// Waits without the GIL. Any exception, such as `KeyboardInterrupt`, cancels the work.
    #[pyo3(signature = (timeout = None))]
    fn wait<'py>(&self, py: Python<'py>, timeout: Option<f64>) -> PyResult<Bound<'py, PyAny>> {
        let mut work = self.take()?;
        let timeout = timeout.and_then(|seconds| Duration::try_from_secs_f64(seconds.max(0.0)).ok());
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let waker = Waker::from(Arc::new(Unpark(thread::current())));
        loop {
            if let Poll::Ready(result) = work.as_mut().poll(&mut Context::from_waker(&waker)) {
                return result.map_err(raise)?(py);
            }
            py.check_signals()?;
            let left = deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()));
            if left.is_zero() {
                return Err(PyTimeoutError::new_err(()));
            }
            py.detach(|| thread::park_timeout(left.min(SIGNAL_INTERVAL)));
        }
    }

    /// The result, or else `NotImplemented`, and the doorbell then rings with this number when it is time to ask again.
    fn poll<'py>(&self, py: Python<'py>, doorbell: &Doorbell, number: usize) -> PyResult<Bound<'py, PyAny>> {
        let mut work = self.take()?;
        match work.as_mut().poll(&mut Context::from_waker(&doorbell.waker(number)?)) {
            Poll::Ready(result) => result.map_err(raise)?(py),
            Poll::Pending => {
                self.replace(Some(work));
                Ok(py.NotImplemented().into_bound(py))
            }
        }
    }

    fn cancel(&self) {
        self.replace(None);
    }
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}
