//! One request and its response, between the adapter and the transport.

use std::{
    cell::RefCell,
    mem,
    rc::Rc,
    time::{Instant, SystemTime},
};

use bytes::{Bytes, BytesMut};
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use tolmach_policy::{BodyFilter, Cleared, Fault};

use crate::{
    bindings::tolmach::edge::transport::{self, Arrival, Head},
    call::{self, Call},
};

/// No more is taken from the transport while this much is unread, so a slow reader slows the vendor.
const READ_AHEAD_BYTES: usize = 64 * 1024;

pub type Shared = Rc<RefCell<Exchange>>;

#[derive(Default)]
pub struct Exchange {
    /// A request that waits for its body.
    cleared: Option<Cleared>,
    upload: Vec<u8>,
    /// Whether the adapter is still writing the body.
    pub uploading: bool,
    /// The transport's number for it, while more is to come.
    pub number: Option<u32>,
    origin: String,
    head: Option<(StatusCode, HeaderMap)>,
    filter: Option<BodyFilter>,
    /// The deadline for an error's body, while that is being read.
    pub error_due: Option<Instant>,
    unread: BytesMut,
    /// How the body ended, if it has.
    pub end: Option<Result<(), Fault>>,
}

impl Exchange {
    pub fn start(&mut self, request: Cleared) {
        self.origin = request.head().permit.origin.to_string();
        self.cleared = Some(request);
        self.send_if_whole();
    }

    pub fn write(&mut self, bytes: Vec<u8>) -> Result<(), Fault> {
        call::with(|call| call.gate.count_sent(bytes.len()))?;
        if self.upload.is_empty() {
            self.upload = bytes;
        } else {
            self.upload.extend(bytes);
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
        let Some(request) = self.cleared.take_if(|_| !self.uploading && self.end.is_none()) else { return };
        match call::with(|call| call.send(request, mem::take(&mut self.upload))) {
            Ok(number) => self.number = Some(number),
            Err(fault) => self.end = Some(Err(fault)),
        }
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
    pub fn read(&mut self, length: u64) -> Result<Bytes, Option<Fault>> {
        match (self.is_readable() && self.unread.is_empty(), &self.end) {
            (true, Some(end)) => Err(end.clone().err()),
            _ => Ok(self.unread.split_to(self.unread.len().min(length.try_into().unwrap_or(usize::MAX))).freeze()),
        }
    }

    /// Takes in what the transport has.
    fn pump(&mut self) {
        let Some(number) = self.number else { return };
        call::with(|call| {
            self.end = match self.receive(call, number) {
                Ok(false) => return,
                Ok(true) => {
                    self.error_due = None;
                    Some(Ok(()))
                }
                Err(fault) => Some(Err(fault)),
            };
            self.number = None;
            call.close(number);
        });
    }

    /// Passes arrivals through the gate, and gives whether the body has ended.
    fn receive(&mut self, call: &mut Call, number: u32) -> Result<bool, Fault> {
        if !call.open.contains(&number) {
            return Err(Fault::Abandoned);
        }
        while self.unread.len() < READ_AHEAD_BYTES {
            let next = match transport::take(number) {
                None if self.error_due.is_some_and(|due| due <= Instant::now()) => {
                    Err(Fault::ReadTimeout(call.waits.read))
                }
                None => break,
                Some(Arrival::Head(head)) => {
                    self.receive_head(call, head)?;
                    continue;
                }
                Some(Arrival::Data(bytes)) => {
                    call.heard_from_vendor();
                    call.usage.note_chunk(bytes.len());
                    Ok(Some(bytes.into()))
                }
                Some(Arrival::End) => Ok(None),
                Some(Arrival::ConnectTimeout) => {
                    Err(Fault::ConnectTimeout { origin: self.origin.clone(), limit: call.waits.connect })
                }
                Some(Arrival::Failed(cause)) if self.head.is_some() => Err(Fault::Broken(cause)),
                Some(Arrival::Failed(cause)) => Err(Fault::Connect { origin: self.origin.clone(), cause }),
            };
            // Only a failure can come before the head.
            let Some(filter) = &mut self.filter else {
                return Err(call.gate.fail(next.err().unwrap_or(Fault::Abandoned)));
            };
            self.unread.extend_from_slice(&call.gate.receive_body(filter, next)?);
            if filter.has_ended() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn receive_head(&mut self, call: &mut Call, head: Head) -> Result<(), Fault> {
        let status = StatusCode::from_u16(head.status).map_err(|error| call.gate.fail(Fault::broken(error)))?;
        let valid =
            |(name, value): (String, Vec<u8>)| HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
        let mut headers: HeaderMap = head.headers.into_iter().filter_map(valid).collect();
        let filter = call.gate.receive_head(status, &mut headers, SystemTime::now())?;
        self.error_due = filter.is_error().then(|| Instant::now() + call.waits.read);
        self.filter = Some(filter);
        self.head = Some((status, headers));
        Ok(())
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        if let Some(number) = self.number {
            call::with(|call| call.close(number));
        }
    }
}
