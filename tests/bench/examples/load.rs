//! The client of a gateway's `/chat/completions`.

use std::borrow::Cow;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::{
    Request, Uri,
    client::conn::http1::{self, SendRequest},
};
use hyper_util::rt::TokioIo;
use serde::Deserialize;
use tokio::net::TcpStream;
use tolmach_bench::{Checksum, Task};

struct Client {
    url: Uri,
    body: Bytes,
    connection: Option<SendRequest<Full<Bytes>>>,
}

impl Client {
    async fn post(&mut self) -> Result<Bytes> {
        let host = self.url.authority().context("the URL has no host")?.as_str();
        let mut sender = match self.connection.take() {
            Some(sender) => sender,
            None => connect(host).await?,
        };
        if sender.ready().await.is_err() {
            sender = connect(host).await?;
        }
        let request = Request::post(self.url.path()).header("host", host).header("content-type", "application/json");
        let (head, body) = sender.send_request(request.body(Full::new(self.body.clone()))?).await?.into_parts();
        let answer = body.collect().await?.to_bytes();
        ensure!(head.status.is_success(), "{}: {}", head.status, String::from_utf8_lossy(&answer));
        self.connection = Some(sender);
        Ok(answer)
    }
}

async fn connect(host: &str) -> Result<SendRequest<Full<Bytes>>> {
    let socket = TcpStream::connect(host).await?;
    socket.set_nodelay(true)?;
    let (sender, connection) = http1::handshake(TokioIo::new(socket)).await?;
    tokio::spawn(connection);
    Ok(sender)
}

/// A whole answer, or a chunk of one.
#[derive(Deserialize)]
struct Completion<'a> {
    #[serde(borrow)]
    choices: Vec<Choice<'a>>,
}

#[derive(Deserialize)]
struct Choice<'a> {
    #[serde(alias = "delta")]
    message: Message<'a>,
}

#[derive(Deserialize)]
struct Message<'a> {
    content: Option<Cow<'a, str>>,
}

fn checksum(answer: &[u8]) -> Result<Checksum> {
    let mut checksum = Checksum::new();
    for line in str::from_utf8(answer)?.lines() {
        let json = line.strip_prefix("data:").unwrap_or(line).trim_start();
        if json.starts_with('{') {
            let completion: Completion = serde_json::from_str(json).with_context(|| format!("in {json:.300}"))?;
            let texts = completion.choices.into_iter().filter_map(|choice| choice.message.content);
            texts.for_each(|text| checksum.update(text.as_bytes()));
        }
    }
    Ok(checksum)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let task = Task::given()?;
    let url: Uri = task.target.parse()?;
    let body = Bytes::from(task.body.to_string());
    task.run(|| {
        let mut client = Client { url: url.clone(), body: body.clone(), connection: None };
        async move || checksum(&client.post().await?)
    })
    .await
}
