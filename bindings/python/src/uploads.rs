//! Users' adapters.

use pyo3::{IntoPyObjectExt, prelude::*};
use tolmach_bindings as shared;

use crate::{
    host::Provider,
    keys::Key,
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

    fn provider(&self, name: String, settings: &str, key: Option<Key<'_>>) -> PyResult<Task> {
        let making = self.0.provider(name, settings, key.map(Key::source).transpose()?);
        Ok(Task::new(making, |py, provider| Provider(provider).into_bound_py_any(py)))
    }

    fn remove(&self) {
        self.0.remove();
    }
}
