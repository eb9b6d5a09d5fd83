//! `wasi:io/streams` and its errors.

use tolmach_policy::Fault;

use super::{
    filesystem::Reader,
    poll::{Awaited, wait},
};
use crate::{
    Guard,
    bindings::exports::wasi::io::{
        error,
        poll::Pollable,
        streams::{self, GuestInputStream, GuestOutputStream, InputStreamBorrow, StreamError},
    },
    exchange::Shared,
};

const MAX_WRITE_BYTES: u64 = 1 << 20;

pub enum Input {
    Empty,
    Body(Shared),
    File(Reader),
}

/// A request's body, or else a sink.
pub struct Output(pub Option<Shared>);

impl error::Guest for Guard {
    type Error = Fault;
}

impl error::GuestError for Fault {
    /// The adapter learns the kind of fault and no more; the details go to the caller.
    fn to_debug_string(&self) -> String {
        self.code().to_string()
    }
}

impl From<Fault> for StreamError {
    fn from(fault: Fault) -> Self {
        Self::LastOperationFailed(error::Error::new(fault))
    }
}

impl streams::Guest for Guard {
    type InputStream = Input;
    type OutputStream = Output;
}

impl Input {
    fn awaited(&self) -> Awaited {
        if let Self::Body(exchange) = self { Awaited::Body(exchange.clone()) } else { Awaited::Nothing }
    }
}

impl GuestInputStream for Input {
    fn read(&self, length: u64) -> Result<Vec<u8>, StreamError> {
        match self {
            Self::Empty => Err(StreamError::Closed),
            Self::Body(exchange) => {
                let read = exchange.borrow_mut().read(length);
                read.map(Into::into).map_err(|fault| fault.map_or(StreamError::Closed, Into::into))
            }
            Self::File(reader) => reader.read(length).ok_or(StreamError::Closed),
        }
    }

    fn blocking_read(&self, length: u64) -> Result<Vec<u8>, StreamError> {
        wait(&[&self.awaited()]);
        self.read(length)
    }

    fn skip(&self, length: u64) -> Result<u64, StreamError> {
        Ok(self.read(length)?.len() as u64)
    }

    fn blocking_skip(&self, length: u64) -> Result<u64, StreamError> {
        Ok(self.blocking_read(length)?.len() as u64)
    }

    fn subscribe(&self) -> Pollable {
        Pollable::new(self.awaited())
    }
}

impl GuestOutputStream for Output {
    fn check_write(&self) -> Result<u64, StreamError> {
        Ok(MAX_WRITE_BYTES)
    }

    fn write(&self, bytes: Vec<u8>) -> Result<(), StreamError> {
        Ok(self.0.as_ref().map_or(Ok(()), |exchange| exchange.borrow_mut().write(bytes))?)
    }

    fn blocking_write_and_flush(&self, bytes: Vec<u8>) -> Result<(), StreamError> {
        self.write(bytes)
    }

    fn flush(&self) -> Result<(), StreamError> {
        Ok(())
    }

    fn blocking_flush(&self) -> Result<(), StreamError> {
        Ok(())
    }

    fn subscribe(&self) -> Pollable {
        Pollable::new(Awaited::Nothing)
    }

    fn write_zeroes(&self, count: u64) -> Result<(), StreamError> {
        if count > MAX_WRITE_BYTES { Err(StreamError::Closed) } else { self.write(vec![0; count as usize]) }
    }

    fn blocking_write_zeroes_and_flush(&self, count: u64) -> Result<(), StreamError> {
        self.write_zeroes(count)
    }

    fn splice(&self, source: InputStreamBorrow<'_>, length: u64) -> Result<u64, StreamError> {
        let bytes = source.get::<Input>().read(length)?;
        let count = bytes.len() as u64;
        self.write(bytes)?;
        Ok(count)
    }

    fn blocking_splice(&self, source: InputStreamBorrow<'_>, length: u64) -> Result<u64, StreamError> {
        wait(&[&source.get::<Input>().awaited()]);
        self.splice(source, length)
    }
}
