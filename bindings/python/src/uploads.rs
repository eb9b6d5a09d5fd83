//! Users' adapters, and keys from the application's own store.

use std::sync::{Arc, Mutex, PoisonError};

use pyo3::{IntoPyObjectExt, prelude::*, types::PyString};
use tokio::{sync::oneshot, task::spawn_blocking};
use tolmach_bindings::{
    self as shared, read_key,
    tolmach::{Error, ErrorCode, KeySource, Result, Secret, async_trait},
};

use crate::{
    host::Provider,
    task::Task,
    values::{self, raise},
};

#[pyclass(frozen, module = "tolmach._native")]
pub struct Upload(pub shared::Upload);

#[pyfunction]
pub fn approve<'py>(py: Python<'py>, review: &str, ids: Option<Vec<String>>) -> PyResult<Bound<'py, PyAny>> {
    values::json(py, shared::approve(review, ids).map_err(raise)?)
}

#[pymethods]
impl Upload {
    fn form<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        values::json(py, self.0.form().map_err(raise)?)
    }

    fn read_form(&self, posted: &str) -> Task {
        Task::new(self.0.read_form(posted), values::json)
    }

    fn check(&self, settings: &str) -> Task {
        Task::new(self.0.check(settings), values::json)
    }

    fn provider(&self, name: String, settings: &str, key: Option<Bound<'_, PyAny>>) -> PyResult<Task> {
        let making = self.0.provider(name, settings, key.map(key_source).transpose()?);
        Ok(Task::new(making, |py, provider| Provider(provider).into_bound_py_any(py)))
    }

    fn remove(&self) {
        self.0.remove();
    }
}

fn key_source(key: Bound<'_, PyAny>) -> PyResult<Arc<dyn KeySource>> {
    match key.cast::<PyString>() {
        Ok(text) => Ok(Arc::new(read_key(&text.to_string_lossy()).map_err(|error| raise(error.into()))?)),
        Err(_) => Ok(Arc::new(KeyFunction(Arc::new(key.unbind())))),
    }
}

/// A function that is given a [`KeyReply`], and answers through it then or later.
struct KeyFunction(Arc<Py<PyAny>>);

#[async_trait]
impl KeySource for KeyFunction {
    async fn key(&self) -> Result<Secret> {
        let (sender, reply) = oneshot::channel();
        let ask = self.0.clone();
        // Waiting for the GIL, or for the application's store, would hold up every other call.
        spawn_blocking(move || {
            Python::try_attach(|py| {
                if let Err(error) = ask.call1(py, (KeyReply(Mutex::new(Some(sender))),)) {
                    error.write_unraisable(py, None);
                }
            })
        });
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
