//! One request and its response, between the adapter and the transport.

use std::{cell::RefCell, mem, rc::Rc, time::Instant};

use bytes::{Bytes, BytesMut};
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode, request::Parts};
use tolmach_policy::{Permit, Scrubber, is_encoded, scrub_headers, scrub_masked};

use crate::{
    bindings::tolmach::edge::transport::{self, Arrival, Head},
    fault::Fault,
    gate::{self, Gate},
    hints::Hints,
};

/// No more is taken from the transport while this much is unread, so a slow reader slows the vendor.
const READ_AHEAD: usize = 64 * 1024;
/// An error body is cut here.
const MAX_ERROR: usize = 256 * 1024;

pub type Shared = Rc<RefCell<Exchange>>;

#[derive(Default)]
pub struct Exchange {
    /// A request that has been permitted and waits for its body, so that the vendor never gets part of one.
    cleared: Option<(Permit, Parts)>,
    upload: Vec<u8>,
    /// Whether the adapter is still writing the body.
    pub uploading: bool,
    number: Option<u32>,
    origin: String,
    head: Option<(StatusCode, HeaderMap)>,
    /// An error is read whole before the adapter sees any of it, since only then can a masked key be told.
    pub error_due: Option<Instant>,
    scrubber: Option<Scrubber>,
    unread: BytesMut,
    end: Option<Result<(), Fault>>,
}

impl Exchange {
    pub fn clear(&mut self, permit: Permit, head: Parts) {
        self.cleared = Some((permit, head));
        self.send_if_whole();
    }

    pub fn write(&mut self, bytes: Vec<u8>) -> Result<(), Fault> {
        gate::with(|gate| gate.count_sent(bytes.len()))?;
        if self.upload.is_empty() {
            self.upload = bytes
        } else {
            self.upload.extend(bytes)
        }
        Ok(())
    }

    pub fn end_upload(&mut self, finished: bool) {
        if mem::take(&mut self.uploading) && !finished {
            self.end = Some(Err(Fault::Abandoned));
        }
        self.send_if_whole();
    }

    fn send_if_whole(&mut self) {
        let Some((permit, head)) = self.cleared.take_if(|_| !self.uploading && self.end.is_none()) else { return };
        gate::with(|gate| {
            if gate.is_over() {
                self.end = Some(Err(Fault::Abandoned));
            } else {
                (self.origin, self.scrubber) = (permit.origin.to_string(), gate.key.clone().map(Scrubber::new));
                self.number = Some(gate.send(permit, head, mem::take(&mut self.upload)));
            }
        });
    }

    /// The transport's number for it, while more is to come.
    pub fn number(&self) -> Option<u32> {
        self.number
    }

    /// The response's head or why there is none, once either is known.
    pub fn head(&mut self) -> Option<Result<&(StatusCode, HeaderMap), &Fault>> {
        self.pump();
        match (&self.head, &self.end) {
            (Some(head), _) if self.error_due.is_none() => Some(Ok(head)),
            (_, Some(Err(fault))) => Some(Err(fault)),
            _ => None,
        }
    }

    pub fn is_readable(&mut self) -> bool {
        if self.unread.is_empty() {
            self.pump();
        }
        !self.unread.is_empty() || self.end.is_some()
    }

    /// What has arrived, which may be nothing, or else how the body ended.
    pub fn read(&mut self, most: u64) -> Result<Bytes, Option<Fault>> {
        match (self.is_readable() && self.unread.is_empty(), &self.end) {
            (true, Some(end)) => Err(end.clone().err()),
            _ => Ok(self.unread.split_to(self.unread.len().min(most.try_into().unwrap_or(usize::MAX))).freeze()),
        }
    }

    /// How the body ended, if it has.
    pub fn ending(&self) -> Option<&Result<(), Fault>> {
        self.end.as_ref()
    }

    /// Takes in what the transport has.
    fn pump(&mut self) {
        let Some(number) = self.number else { return };
        gate::with(|gate| {
            let end = if gate.open.contains(&number) { self.take_in(gate, number) } else { Err(Fault::Abandoned) };
            let end = match end {
                Ok(false) => return,
                Ok(true) => Ok(()),
                // The status says enough without the rest.
                Err(Fault::Broken(_)) if self.error_due.is_some() => Ok(()),
                Err(fault) => Err(gate.fail(fault)),
            };
            gate.close(number);
            if end.is_ok()
                && self.error_due.take().is_some()
                && let Some(((status, _), key)) = self.head.as_ref().zip(gate.key.as_ref())
            {
                scrub_masked(&mut self.unread, *status, key);
            }
            (self.number, self.end) = (None, Some(end));
        });
    }

    /// Gives whether the body has ended.
    fn take_in(&mut self, gate: &mut Gate, number: u32) -> Result<bool, Fault> {
        while self.unread.len() < if self.error_due.is_some() { MAX_ERROR } else { READ_AHEAD } {
            match transport::take(number) {
                None if self.error_due.is_some_and(|due| due <= Instant::now()) => {
                    return Err(Fault::ReadTimeout(gate.waits.read));
                }
                None => return Ok(false),
                Some(Arrival::Head(head)) => self.take_head(gate, head)?,
                Some(Arrival::Data(bytes)) => {
                    gate.count_received(bytes.len())?;
                    match &mut self.scrubber {
                        Some(scrubber) => self.unread.extend_from_slice(&scrubber.push(bytes.into())),
                        None => self.unread.extend_from_slice(&bytes),
                    }
                }
                Some(Arrival::End) => {
                    self.unread.extend(self.scrubber.as_mut().map(Scrubber::finish));
                    return Ok(true);
                }
                Some(Arrival::ConnectTimeout) => {
                    return Err(Fault::ConnectTimeout { origin: self.origin.clone(), limit: gate.waits.connect });
                }
                Some(Arrival::Failed(cause)) => return Err(self.broken(gate, cause)),
            }
        }
        Ok(self.error_due.is_some())
    }

    fn take_head(&mut self, gate: &mut Gate, head: Head) -> Result<(), Fault> {
        let status = StatusCode::from_u16(head.status).map_err(|error| Fault::Broken(error.to_string()))?;
        let valid =
            |(name, value): (String, Vec<u8>)| HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
        let mut headers: HeaderMap = head.headers.into_iter().filter_map(valid).collect();
        if is_encoded(&headers) {
            return Err(Fault::Encoded);
        }
        scrub_headers(&mut headers, status, gate.key.as_ref());
        gate.hints = Some(Hints::read(status, &headers));
        self.error_due = (!status.is_success()).then(|| Instant::now() + gate.waits.read);
        self.head = Some((status, headers));
        Ok(())
    }

    /// Some runtimes quote the URL, which may hold the key.
    fn broken(&self, gate: &Gate, cause: String) -> Fault {
        let mut cause = cause.into_bytes();
        if let Some(key) = &gate.key {
            scrub_masked(&mut cause, StatusCode::BAD_GATEWAY, key);
        }
        let cause = tolmach_policy::printable(&String::from_utf8_lossy(&cause));
        match self.head {
            Some(_) => Fault::Broken(cause),
            None => Fault::Connect { origin: self.origin.clone(), cause },
        }
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        if let Some(number) = self.number {
            gate::with(|gate| gate.close(number));
        }
    }
}
