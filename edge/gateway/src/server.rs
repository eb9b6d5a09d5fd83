//! An HTTP request, which the code of `tolmach serve` answers.

use std::{
    pin::Pin,
    task::{Context, Poll, ready},
};

use bytes::Bytes;
use http::{HeaderName, HeaderValue, Request, header::CONTENT_LENGTH};
use http_body::{Body, Frame, SizeHint};
use http_body_util::BodyExt;
use serde::Deserialize;
use serde_json::json;
use tokio::sync::oneshot::Receiver;
use tolmach_core::{Error, ErrorCode, Result};
use tolmach_server::{Backend, ClientKey, Server, ServerConfig};
use tower_service::Service;

use crate::{
    bindings::exports::tolmach::edge::gateway::{Action, Input},
    host::Host,
    plan, port, settings,
};

#[derive(Deserialize)]
pub struct Head {
    method: String,
    /// The path and query.
    target: String,
    headers: Vec<(String, String)>,
}

pub async fn respond(host: &Host, head: Head) {
    let server = match host.server.get_or_init(|| server(host)) {
        Ok(server) => server,
        Err(error) => return refuse(500, error),
    };
    let Some(request) = request(head) else {
        return refuse(400, &Error::new(ErrorCode::InvalidRequest, "the request is not valid HTTP"));
    };
    let Ok(response) = server.clone().call(request).await;
    let (head, mut body) = response.into_parts();
    let length = body.size_hint().exact().map(|length| length.to_string());
    let headers = head.headers.iter().filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)));
    let length = length.as_deref().filter(|_| !head.headers.contains_key(CONTENT_LENGTH) && head.status != 204);
    send_head(head.status.as_u16(), &headers.chain(length.map(|it| ("content-length", it))).collect::<Vec<_>>());
    while let Some(Ok(frame)) = body.frame().await {
        match frame.into_data() {
            Ok(data) if data.is_empty() => {}
            Ok(data) if body.is_end_stream() => return port::write_last(data.into()),
            Ok(data) => port::write(data.into()).await,
            Err(_) => {}
        }
    }
}

/// The gateway can't see where it listens, so it never assumes that only friends can reach it.
fn server(host: &Host) -> Result<Server> {
    let given = host.settings.as_ref().map_err(Error::clone)?;
    let mut config: ServerConfig = serde_json::from_str(plan::get().server.get()).expect("the build wrote it");
    config.keys.extend(given.client_key().map(|key| ClientKey::new("client", key)));
    config.serves_any_host = given.serves_everyone();
    if config.keys.is_empty() && !config.serves_any_host {
        let message = "nobody is served until TOLMACH_CLIENT_KEY is set, or TOLMACH_NO_CLIENT_KEY=true if something in \
                       front checks the clients";
        return Err(settings::invalid(message));
    }
    Ok(Server::new(Backend::new(host.provider.clone()), config))
}

fn request(Head { method, target, headers }: Head) -> Option<Request<RequestBody>> {
    let mut request = Request::builder().method(method.as_str()).uri(target).body(RequestBody::default()).ok()?;
    for (name, value) in headers {
        request.headers_mut().try_append(HeaderName::try_from(name).ok()?, HeaderValue::try_from(value).ok()?).ok()?;
    }
    let declared = request.headers().get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse().ok());
    request.body_mut().declared_bytes = declared.unwrap_or(0);
    Some(request)
}

fn send_head(status: u16, headers: &[(&str, &str)]) {
    port::tell(Action::Head, status.into(), serde_json::to_vec(headers).unwrap_or_default());
}

/// Answers before any dialect is known. Each dialect's clients find the message here.
fn refuse(status: u16, error: &Error) {
    let body = json!({ "error": { "code": error.code.as_str().replace('-', "_"), "message": error.message } });
    send_head(status, &[("content-type", "application/json")]);
    port::write_last(body.to_string().into_bytes());
}

/// It is read only as far as the server wants it, so a stranger's is not read at all.
#[derive(Default)]
struct RequestBody {
    declared_bytes: u64,
    reading: Option<Receiver<(Input, Vec<u8>)>>,
}

struct Broken;

impl Body for RequestBody {
    type Data = Bytes;
    type Error = Broken;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, Broken>>> {
        let answer = ready!(Pin::new(self.reading.get_or_insert_with(port::read)).poll(context));
        self.reading = None;
        Poll::Ready(match answer {
            Ok((Input::Body, data)) => Some(Ok(Frame::data(data.into()))),
            Ok((Input::BodyEnd, _)) => None,
            _ => Some(Err(Broken)),
        })
    }

    fn size_hint(&self) -> SizeHint {
        let mut hint = SizeHint::new();
        hint.set_lower(self.declared_bytes);
        hint
    }
}
