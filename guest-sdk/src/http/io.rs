//! The lower level: sending, reading and sleeping.

use std::{collections::BTreeSet, time::Duration};

use super::Request;
use crate::{Adapter, Error, MAX_FRAME_BYTES, Result, framing::too_large, relay::keep_vendor_error};

/// Enough of an error's body to classify it.
const MAX_ERROR_BYTES: usize = 256 << 10;

/// The network and the clock: WASI in a component, a script in a test.
pub(crate) trait Transport {
    fn send(&mut self, request: Request) -> Result<Response>;
    fn sleep(&mut self, time: Duration);
}

pub(crate) trait Incoming {
    fn header(&self, name: &str) -> Option<String>;
    fn read(&mut self) -> Result<Option<Vec<u8>>>;
}

/// The way to the vendor. Every method blocks; the host enforces the deadlines.
pub struct Io {
    transport: Box<dyn Transport>,
    classify: fn(&Response, &str) -> Error,
    /// Whether errors are for a client of the vendor's own wire.
    pub(crate) is_relayed: bool,
}

/// One page of a list.
#[derive(Debug)]
pub struct Page<T> {
    /// In the vendor's order.
    pub items: Vec<T>,
    /// The cursor of the next page. Absent or empty on the last.
    pub next: Option<String>,
}

impl Io {
    pub(crate) fn new<A: Adapter>(transport: impl Transport + 'static) -> Self {
        Self { transport: Box::new(transport), classify: A::classify, is_relayed: false }
    }

    /// Sends a request and waits for the head of the response. A status other than 2xx is a classified error.
    pub fn send(&mut self, request: Request) -> Result<Response> {
        let mut response = self.transport.send(request)?;
        if (200..300).contains(&response.status) {
            return Ok(response);
        }
        // The status says enough if the body breaks off.
        let mut body = Vec::new();
        while body.len() < MAX_ERROR_BYTES
            && let Ok(Some(bytes)) = response.read()
        {
            body.extend(bytes);
        }
        let body = into_text(body);
        let mut error = (self.classify)(&response, &body);
        error.http_status = Some(response.status);
        Err(if self.is_relayed { keep_vendor_error(error, &body) } else { error })
    }

    /// Sends a request and gives the whole body of a 2xx response.
    pub fn fetch(&mut self, request: Request) -> Result<String> {
        self.send(request)?.bytes().map(into_text)
    }

    /// Gathers a paged list. `request` gets the cursor, which is absent at first, and `decode` gets each body.
    pub fn pages<T>(
        &mut self,
        request: impl Fn(Option<&str>) -> Request,
        decode: impl Fn(&str) -> Result<Page<T>>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        let mut cursor = None;
        let mut seen = BTreeSet::new();
        loop {
            let page = decode(&self.fetch(request(cursor.as_deref()))?)?;
            items.extend(page.items);
            cursor = page.next.filter(|next| !next.is_empty());
            let Some(next) = &cursor else { return Ok(items) };
            if !seen.insert(next.clone()) {
                return Err(Error::bad_response("the vendor's pages go round in a circle"));
            }
        }
    }

    /// Waits, as between two polls.
    pub fn sleep(&mut self, time: Duration) {
        self.transport.sleep(time);
    }
}

/// A response whose head has arrived.
pub struct Response {
    pub(crate) status: u16,
    pub(crate) incoming: Box<dyn Incoming>,
}

impl Response {
    /// The HTTP status.
    pub fn status(&self) -> u16 {
        self.status
    }

    /// The first value of a header, by its lower-case name. Each look costs a few host calls.
    pub fn header(&self, name: &str) -> Option<String> {
        self.incoming.header(name)
    }

    /// Waits for more of the body. `None` is its clean end.
    pub fn read(&mut self) -> Result<Option<Vec<u8>>> {
        self.incoming.read()
    }

    /// The rest of the body, up to [`MAX_FRAME_BYTES`].
    pub fn bytes(&mut self) -> Result<Vec<u8>> {
        join(Vec::new(), self, MAX_FRAME_BYTES)
    }
}

/// `start` and the rest of the body. Joining at the end takes half the memory that a doubling buffer can.
pub(crate) fn join(start: Vec<u8>, response: &mut Response, max_bytes: usize) -> Result<Vec<u8>> {
    let mut size = start.len();
    let mut pieces = vec![start];
    while let Some(piece) = response.read()? {
        size += piece.len();
        if size > max_bytes {
            return Err(too_large(max_bytes));
        }
        pieces.push(piece);
    }
    Ok(if pieces.len() == 1 { pieces.swap_remove(0) } else { pieces.concat() })
}

pub(crate) fn into_text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into())
}
