//! `wasi:http`'s incoming responses.

use std::cell::Cell;

use http::{HeaderMap, StatusCode};

use super::{fields::Headers, http::for_adapter, poll::Awaited, streams::Input};
use crate::{
    bindings::exports::wasi::{
        http::types::{
            ErrorCode, Fields, FutureTrailers, GuestFutureIncomingResponse, GuestFutureTrailers, GuestIncomingBody,
            GuestIncomingResponse, IncomingBody, IncomingResponse,
        },
        io::{poll::Pollable, streams::InputStream},
    },
    exchange::Shared,
};

pub struct Awaiting {
    pub exchange: Shared,
    pub taken: Cell<bool>,
}

impl GuestFutureIncomingResponse for Awaiting {
    fn subscribe(&self) -> Pollable {
        Pollable::new(Awaited::Head(self.exchange.clone()))
    }

    fn get(&self) -> Option<Result<Result<IncomingResponse, ErrorCode>, ()>> {
        let head = self.exchange.borrow_mut().head()?.cloned().map_err(for_adapter);
        if self.taken.replace(true) {
            return Some(Err(()));
        }
        let body = Some(self.exchange.clone()).into();
        Some(Ok(head.map(|(status, headers)| IncomingResponse::new(Response { status, headers, body }))))
    }
}

pub struct Response {
    status: StatusCode,
    headers: HeaderMap,
    body: Cell<Option<Shared>>,
}

impl GuestIncomingResponse for Response {
    fn status(&self) -> u16 {
        self.status.as_u16()
    }

    fn headers(&self) -> Fields {
        Headers::view(&self.headers)
    }

    fn consume(&self) -> Result<IncomingBody, ()> {
        self.body.take().map(|exchange| IncomingBody::new(Download(exchange))).ok_or(())
    }
}

pub struct Download(Shared);

impl GuestIncomingBody for Download {
    fn stream(&self) -> Result<InputStream, ()> {
        Ok(InputStream::new(Input::Body(self.0.clone())))
    }

    fn finish(body: IncomingBody) -> FutureTrailers {
        let end = body.get::<Self>().0.borrow().end.clone().unwrap_or(Ok(()));
        FutureTrailers::new(Ending(Some(end.map_err(|fault| for_adapter(&fault))).into()))
    }
}

/// Trailers are never passed on.
pub struct Ending(Cell<Option<Result<(), ErrorCode>>>);

impl GuestFutureTrailers for Ending {
    fn subscribe(&self) -> Pollable {
        Pollable::new(Awaited::Nothing)
    }

    fn get(&self) -> Option<Result<Result<Option<Fields>, ErrorCode>, ()>> {
        Some(self.0.take().map(|end| end.map(|()| None)).ok_or(()))
    }
}
