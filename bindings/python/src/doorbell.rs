//! Wakes an event loop from a thread that doesn't have the GIL, through a pipe that the loop watches.

use std::{
    io::{self, PipeReader, PipeWriter, Read, Write},
    mem,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    task::{Wake, Waker},
};

use pyo3::prelude::*;
use tolmach_bindings::Local;

use crate::values::raise;

#[pyclass(frozen, module = "tolmach._native")]
pub struct Doorbell(Local<Arc<Bell>>);

/// The pipe holds one byte while any number waits, and else none. So neither end ever blocks.
struct Bell {
    numbers: Mutex<Vec<usize>>,
    reader: PipeReader,
    writer: PipeWriter,
}

struct Ring {
    bell: Arc<Bell>,
    number: usize,
}

impl Doorbell {
    pub fn waker(&self, number: usize) -> PyResult<Waker> {
        Ok(Arc::new(Ring { bell: self.bell()?.clone(), number }).into())
    }

    fn bell(&self) -> PyResult<&Arc<Bell>> {
        self.0.get().map_err(raise)
    }
}

#[pymethods]
impl Doorbell {
    #[new]
    fn new() -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        Ok(Self(Local::new(Arc::new(Bell { numbers: Mutex::default(), reader, writer }))))
    }

    #[cfg(unix)]
    fn fileno(&self) -> PyResult<i32> {
        Ok(std::os::fd::AsRawFd::as_raw_fd(&self.bell()?.reader))
    }

    /// The numbers that have rung. A loop that was inherited in a fork also asks when another process's pipe is ready.
    fn take(&self) -> io::Result<Vec<usize>> {
        let Ok(bell) = self.0.get() else { return Ok(Vec::new()) };
        let numbers = mem::take(&mut *bell.numbers());
        if !numbers.is_empty() {
            (&bell.reader).read_exact(&mut [0])?;
        }
        Ok(numbers)
    }
}

impl Bell {
    fn numbers(&self) -> MutexGuard<'_, Vec<usize>> {
        self.numbers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Wake for Ring {
    fn wake(self: Arc<Self>) {
        let mut numbers = self.bell.numbers();
        let is_first = numbers.is_empty();
        numbers.push(self.number);
        drop(numbers);
        if is_first {
            // It has room, and its other end is open for as long as this one.
            (&self.bell.writer).write_all(&[0]).ok();
        }
    }
}
