//! The shared crate's handles, as Python's objects.

use std::{ffi::OsString, path::PathBuf};

use pyo3::{IntoPyObjectExt, prelude::*, types::PyBytes};
use tolmach_bindings::{self as shared, Options, Response, Settings, Source};

use crate::{
    task::Task,
    uploads::Upload,
    values::{self, Given, copied, raise},
};

#[pyclass(frozen, module = "tolmach._native")]
pub struct Host(pub shared::Host);

#[pyclass(frozen, module = "tolmach._native")]
pub struct Provider(pub shared::Provider);

#[pyclass(frozen, module = "tolmach._native")]
pub struct Call(shared::Call);

#[pyclass(frozen, module = "tolmach._native")]
pub struct Body(shared::Body);

#[pymethods]
impl Host {
    #[staticmethod]
    fn open(json: Option<String>, path: Option<PathBuf>, is_lazy: bool, compile_command: Vec<OsString>) -> Task {
        let source = json.map(Source::Json).or(path.map(Source::Path)).unwrap_or(Source::Usual);
        let settings =
            Settings { compile_helper: crate::compile_helper(compile_command), is_lazy, ..Settings::default() };
        Task::new(shared::Host::open(source, settings), |py, host| Self(host).into_bound_py_any(py))
    }

    fn provider(&self) -> Provider {
        Provider(self.0.provider())
    }

    fn provider_names(&self) -> &[String] {
        self.0.provider_names()
    }

    fn examine_upload(&self, component: Bound<'_, PyBytes>) -> Task {
        Task::new(self.0.examine_upload(copied(&component)), values::json)
    }

    fn load_upload(&self, component: Bound<'_, PyBytes>, approval: &str) -> Task {
        Task::new(self.0.load_upload(copied(&component), approval), |py, upload| Upload(upload).into_bound_py_any(py))
    }
}

#[pymethods]
impl Provider {
    fn call(&self, job: &str, request: Given<'_>, timeout: Option<f64>, session: Option<String>) -> PyResult<Call> {
        self.0.call(job, request.into(), Options { timeout, session }).map(Call).map_err(raise)
    }

    fn models(&self, timeout: Option<f64>) -> Task {
        Task::new(self.0.models(Options { timeout, session: None }), values::json)
    }

    fn count_tokens(&self, request: Given<'_>, timeout: Option<f64>) -> Task {
        Task::new(self.0.count_tokens(request.into(), Options { timeout, session: None }), values::json)
    }

    fn request(
        &self,
        method: &str,
        target: &[u8],
        headers: Vec<(Bound<'_, PyBytes>, Bound<'_, PyBytes>)>,
        body: Bound<'_, PyBytes>,
    ) -> Task {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let headers = headers.iter().map(|(name, value)| (text(name.as_bytes()), copied(value))).collect();
        Task::new(self.0.request(method, &text(target), headers, copied(&body)), response)
    }
}

fn response(py: Python<'_>, response: Response) -> PyResult<Bound<'_, PyAny>> {
    let headers = response.headers.iter().map(|(name, value)| (name.as_str().as_bytes(), value.as_bytes()));
    (response.status, headers.collect::<Vec<_>>(), &*response.first, response.rest.map(Body)).into_bound_py_any(py)
}

#[pymethods]
impl Call {
    fn next_batch(&self) -> Task {
        Task::new(self.0.next_batch(), values::events)
    }

    fn answer(&self) -> Task {
        Task::new(self.0.answer(), values::answer)
    }

    fn cancel(&self) {
        self.0.cancel();
    }
}

#[pymethods]
impl Body {
    /// Empty at the end.
    fn next_chunk(&self) -> Task {
        Task::new(self.0.next_chunk(), |py, chunk| Ok(PyBytes::new(py, &chunk.unwrap_or_default()).into_any()))
    }

    fn close(&self) {
        self.0.close();
    }
}
