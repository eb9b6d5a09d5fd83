//! Keys from the application's own store. The host queues its requests, and a thread of Python's answers them.

use std::sync::{Arc, Mutex, PoisonError, mpsc};

use pyo3::{exceptions::PyRuntimeError, prelude::*, types::PyString};
use tokio::sync::oneshot;
use tolmach_bindings::{
    Local, read_key,
    tolmach::{Error, ErrorCode, KeySource, Result, Secret, async_trait},
};

use crate::values::raise;

/// A function's number, and where its answer goes.
type Request = (u64, KeyReply);

#[derive(FromPyObject)]
pub enum Key<'py> {
    Text(Bound<'py, PyString>),
    Function(Bound<'py, KeyRequests>, u64),
}

impl Key<'_> {
    pub fn source(self) -> PyResult<Arc<dyn KeySource>> {
        Ok(match self {
            Self::Text(text) => Arc::new(read_key(&text.to_string_lossy()).map_err(|error| raise(error.into()))?),
            Self::Function(requests, number) => {
                let requests = requests.get().0.get().map_err(raise)?.sender.clone();
                Arc::new(KeyFunction { requests, number })
            }
        })
    }
}

#[pyclass(frozen, module = "tolmach._native")]
pub struct KeyRequests(Local<Queue>);

struct Queue {
    sender: mpsc::Sender<Request>,
    receiver: Mutex<mpsc::Receiver<Request>>,
}

#[pymethods]
impl KeyRequests {
    #[new]
    fn new() -> Self {
        let (sender, receiver) = mpsc::channel();
        Self(Local::new(Queue { sender, receiver: Mutex::new(receiver) }))
    }

    /// Waits without the GIL.
    fn next(&self, py: Python<'_>) -> PyResult<Request> {
        let queue = self.0.get().map_err(raise)?;
        let request = py.detach(|| queue.receiver.lock().unwrap_or_else(PoisonError::into_inner).recv());
        request.map_err(|error| PyRuntimeError::new_err(error.to_string()))
    }
}

struct KeyFunction {
    requests: mpsc::Sender<Request>,
    number: u64,
}

#[async_trait]
impl KeySource for KeyFunction {
    async fn key(&self) -> Result<Secret> {
        let (sender, reply) = oneshot::channel();
        // If this fails, the sender is dropped, and so the reply fails.
        self.requests.send((self.number, KeyReply(Mutex::new(Some(sender))))).ok();
        reply.await.unwrap_or_else(|_| Err(Error::new(ErrorCode::Auth, "the key function gave no answer")))
    }
}

#[pyclass(frozen, module = "tolmach._native")]
pub struct KeyReply(Mutex<Option<oneshot::Sender<Result<Secret>>>>);

#[pymethods]
impl KeyReply {
    fn give(&self, key: &Bound<'_, PyString>) {
        self.send(read_key(&key.to_string_lossy()));
    }

    /// It does nothing if there has been an answer.
    fn fail(&self, message: String) {
        self.send(Err(Error::new(ErrorCode::Auth, message)));
    }
}

impl KeyReply {
    fn send(&self, key: Result<Secret>) {
        if let Some(sender) = self.0.lock().unwrap_or_else(PoisonError::into_inner).take() {
            // The call may have ended meanwhile.
            sender.send(key).ok();
        }
    }
}
