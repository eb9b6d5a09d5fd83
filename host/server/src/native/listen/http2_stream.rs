//! One request and its response, on an HTTP/2 connection.

use std::{
    future::poll_fn,
    pin::Pin,
    task::{Context, Poll, ready},
    time::SystemTime,
};

use bytes::Bytes;
use h2::{Reason, RecvStream, SendStream, server::SendResponse};
use http::{HeaderValue, Method, Request, Response, StatusCode, header};
use http_body::{Body, Frame, SizeHint};
use http_body_util::BodyExt;
use tokio::time::timeout;

use super::{Client, LINGER, MAX_BUFFER_BYTES, MAX_STALL};
use crate::ResponseBody;

/// Answers a request. It ends as soon as the client resets the stream, which drops the call.
pub async fn serve(request: Request<RecvStream>, mut responder: SendResponse<Bytes>, client: &Client) {
    let (head, stream) = request.into_parts();
    let wants_body = head.method != Method::HEAD;
    let declared = head.headers.get(header::CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse().ok());
    let mut upload = Upload { stream, declared };
    let Ok(response) = tokio::select! {
        biased;
        _ = poll_fn(|context| responder.poll_reset(context)) => return,
        // Boxed, so that an open stream doesn't keep room for it.
        response = Box::pin(client.respond(Request::from_parts(head, &mut upload))) => response,
    };
    let finish_upload = async move {
        if !upload.is_end_stream() {
            timeout(LINGER, async { while let Some(Ok(_)) = upload.frame().await {} }).await.ok();
        }
    };
    tokio::join!(send(response, wants_body, &mut responder), finish_upload);
}

async fn send(response: Response<ResponseBody>, wants_body: bool, responder: &mut SendResponse<Bytes>) {
    let (mut head, body) = response.into_parts();
    if let Ok(date) = HeaderValue::try_from(httpdate::fmt_http_date(SystemTime::now())) {
        head.headers.insert(header::DATE, date);
    }
    if let Some(length) = body.size_hint().exact().filter(|_| head.status != StatusCode::NO_CONTENT) {
        head.headers.insert(header::CONTENT_LENGTH, length.into());
    }
    let has_body = wants_body && !body.is_end_stream();
    if let Ok(mut stream) = responder.send_response(Response::from_parts(head, ()), !has_body)
        && has_body
        && let Err(reason) = send_body(body, &mut stream).await
    {
        stream.send_reset(reason);
    }
}

/// Sends no more than the client has room for, so one that reads slowly slows its own vendor and no other.
async fn send_body(mut body: ResponseBody, stream: &mut SendStream<Bytes>) -> Result<(), Reason> {
    while !body.is_end_stream() {
        let frame = tokio::select! {
            biased;
            _ = poll_fn(|context| stream.poll_reset(context)) => return Err(Reason::CANCEL),
            frame = body.frame() => frame.transpose().map_err(|_| Reason::INTERNAL_ERROR)?,
        };
        let mut data = frame.and_then(|frame| frame.into_data().ok()).unwrap_or_default();
        loop {
            let piece = data.split_to(room_for(data.len(), stream).await?);
            let is_last = data.is_empty() && body.is_end_stream();
            if is_last || !piece.is_empty() {
                stream.send_data(piece, is_last).map_err(|_| Reason::CANCEL)?;
            }
            if data.is_empty() {
                break;
            }
        }
    }
    Ok(())
}

/// Waits until some of so many bytes may be sent, and gives how many.
async fn room_for(bytes: usize, stream: &mut SendStream<Bytes>) -> Result<usize, Reason> {
    stream.reserve_capacity(bytes.min(MAX_BUFFER_BYTES));
    while bytes > 0 && stream.capacity() == 0 {
        let Ok(Some(Ok(_))) = timeout(MAX_STALL, poll_fn(|context| stream.poll_capacity(context))).await else {
            return Err(Reason::CANCEL);
        };
    }
    Ok(bytes.min(stream.capacity()))
}

/// A request's body.
struct Upload {
    stream: RecvStream,
    /// Its `Content-Length`, which `h2` holds the client to.
    declared: Option<u64>,
}

impl Body for Upload {
    type Data = Bytes;
    type Error = h2::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, h2::Error>>> {
        let data = ready!(self.stream.poll_data(context));
        if let Some(Ok(data)) = &data {
            self.stream.flow_control().release_capacity(data.len())?;
            self.declared = self.declared.map(|left| left.saturating_sub(data.len() as u64));
        }
        Poll::Ready(data.map(|data| data.map(Frame::data)))
    }

    fn is_end_stream(&self) -> bool {
        self.stream.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.declared.map_or_else(SizeHint::new, SizeHint::with_exact)
    }
}
