//! `wasi:http/types`: which type is which resource, and the server's half, which an adapter has no use for.

use tolmach_policy::Fault;

use super::{Never, fields::Headers, request, response};
use crate::{
    Guard,
    bindings::exports::wasi::{http::types::*, io::error::ErrorBorrow},
};

impl Guest for Guard {
    type Fields = Headers;
    type OutgoingRequest = request::Request;
    type RequestOptions = request::Options;
    type OutgoingBody = request::Upload;
    type FutureIncomingResponse = response::Awaiting;
    type IncomingResponse = response::Response;
    type IncomingBody = response::Download;
    type FutureTrailers = response::Ending;
    type IncomingRequest = Never;
    type OutgoingResponse = Never;
    type ResponseOutparam = Never;

    fn http_error_code(error: ErrorBorrow<'_>) -> Option<ErrorCode> {
        Some(for_adapter(error.get()))
    }
}

/// The adapter learns the kind of fault and no more; the details go to the caller.
pub fn for_adapter(fault: &Fault) -> ErrorCode {
    match fault {
        Fault::ConnectTimeout { .. } => ErrorCode::ConnectionTimeout,
        Fault::Connect { .. } => ErrorCode::DestinationUnavailable,
        Fault::ReadTimeout(_) => ErrorCode::ConnectionReadTimeout,
        Fault::RequestTooLarge(_) => ErrorCode::HttpRequestDenied,
        _ => ErrorCode::ConnectionTerminated,
    }
}

macro_rules! never {
    ($(fn $name:ident($($parameter:ty),*) -> $result:ty;)*) => {$(
        fn $name(&self $(, _: $parameter)*) -> $result {
            match *self {}
        }
    )*};
}

impl GuestIncomingRequest for Never {
    never! {
        fn method() -> Method;
        fn path_with_query() -> Option<String>;
        fn scheme() -> Option<Scheme>;
        fn authority() -> Option<String>;
        fn headers() -> Fields;
        fn consume() -> Result<IncomingBody, ()>;
    }
}

impl GuestOutgoingResponse for Never {
    fn new(_: Fields) -> Self {
        std::process::abort()
    }

    never! {
        fn status_code() -> u16;
        fn set_status_code(u16) -> Result<(), ()>;
        fn headers() -> Fields;
        fn body() -> Result<OutgoingBody, ()>;
    }
}

impl GuestResponseOutparam for Never {
    fn set(_: ResponseOutparam, _: Result<OutgoingResponse, ErrorCode>) {}
}
