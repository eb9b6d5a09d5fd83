//! The model's values as Python's.
//!
//! They cross as JSON, so the model is described once. The events that come for each token are made directly.

use std::mem;

use bytes::Bytes;
use pyo3::{
    intern,
    prelude::*,
    sync::PyOnceLock,
    types::{PyBytes, PyDict, PyList, PyString},
};
use tolmach_bindings::{Answer, Event, Failure, Packed};

/// What `_packing.pack` gives.
#[derive(FromPyObject)]
pub struct Given<'py>(String, Vec<Bound<'py, PyBytes>>);

impl From<Given<'_>> for Packed {
    fn from(Given(json, attachments): Given<'_>) -> Self {
        Self { json, attachments: attachments.iter().map(copied).collect() }
    }
}

pub fn copied(bytes: &Bound<'_, PyBytes>) -> Bytes {
    Bytes::copy_from_slice(bytes.as_bytes())
}

pub fn unpack(py: Python<'_>, mut packed: Packed) -> PyResult<Bound<'_, PyAny>> {
    let value = json(py, mem::take(&mut packed.json))?;
    if !packed.attachments.is_empty() {
        restore(&value, &packed)?;
    }
    Ok(value)
}

/// Puts each attachment in the place of its placeholder.
fn restore(value: &Bound<'_, PyAny>, packed: &Packed) -> PyResult<()> {
    if let Ok(list) = value.cast::<PyList>() {
        return list.iter().try_for_each(|item| restore(&item, packed));
    }
    let Ok(fields) = value.cast::<PyDict>() else { return Ok(()) };
    let name = intern!(value.py(), "bytes");
    if let Some(field) = fields.get_item(name)?
        && let Some(bytes) = field.extract().ok().and_then(|placeholder| packed.attachment(placeholder))
    {
        fields.set_item(name, PyBytes::new(value.py(), bytes))?;
    }
    restore(&fields.values(), packed)
}

pub fn json(py: Python<'_>, json: String) -> PyResult<Bound<'_, PyAny>> {
    static SCAN: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    SCAN.import(py, "tolmach._packing", "scan")?.call1((json, 0))?.get_item(0)
}

pub fn raise(failure: Failure) -> PyErr {
    static ERROR: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    Python::attach(|py| {
        let make = || ERROR.import(py, "tolmach._error", "Error")?.call1((json(py, failure.to_json())?,));
        make().map_or_else(|error| error, PyErr::from_value)
    })
}

pub fn answer(py: Python<'_>, mut answer: Answer) -> PyResult<Bound<'_, PyAny>> {
    let embeddings = mem::take(&mut answer.embeddings);
    let value = unpack(py, Packed::answer(answer))?;
    value.set_item(intern!(py, "embeddings"), embeddings)?;
    Ok(value)
}

/// Empty at the end.
pub fn events(py: Python<'_>, batch: Option<Vec<Event>>) -> PyResult<Bound<'_, PyAny>> {
    let list = PyList::empty(py);
    for each in batch.into_iter().flatten() {
        list.append(event(py, each)?)?;
    }
    Ok(list.into_any())
}

fn event(py: Python<'_>, event: Event) -> PyResult<Bound<'_, PyAny>> {
    let piece = |kind: &Bound<'_, PyString>, index: u32, text: String| {
        let value = PyDict::new(py);
        value.set_item(intern!(py, "type"), kind)?;
        value.set_item(intern!(py, "index"), index)?;
        value.set_item(intern!(py, "text"), text)?;
        Ok(value.into_any())
    };
    match event {
        Event::Text { index, text } => piece(intern!(py, "text"), index, text),
        Event::Reasoning { index, text } => piece(intern!(py, "reasoning"), index, text),
        Event::Arguments { index, text } => piece(intern!(py, "arguments"), index, text),
        Event::Embedding { values } => {
            let value = PyDict::new(py);
            value.set_item(intern!(py, "type"), intern!(py, "embedding"))?;
            value.set_item(intern!(py, "values"), values)?;
            Ok(value.into_any())
        }
        other => unpack(py, Packed::events(vec![other]))?.get_item(0),
    }
}
