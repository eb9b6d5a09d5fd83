//! The client that embeds genai, a native library.

use anyhow::Result;
use futures_util::TryStreamExt;
use genai::{
    Client, ModelIden, ServiceTarget,
    adapter::AdapterKind,
    chat::{ChatMessage, ChatRequest, ChatStreamEvent},
    resolver::{AuthData, Endpoint},
};
use tolmach_bench::{Checksum, Task};

async fn call(client: &Client, target: ServiceTarget, request: ChatRequest, stream: bool) -> Result<Checksum> {
    let mut checksum = Checksum::new();
    if stream {
        let mut events = client.exec_chat_stream(target, request, None).await?.stream;
        while let Some(event) = events.try_next().await? {
            if let ChatStreamEvent::Chunk(chunk) = event {
                checksum.update(chunk.content.as_bytes());
            }
        }
    } else {
        let answer = client.exec_chat(target, request, None).await?;
        checksum.update(answer.first_text().unwrap_or_default().as_bytes());
    }
    Ok(checksum)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let task = Task::given()?;
    let kind = if task.body["model"] == "anthropic" { AdapterKind::Anthropic } else { AdapterKind::OpenAI };
    let target = ServiceTarget {
        model: ModelIden::from_static(kind, "m"),
        endpoint: Endpoint::from_static(&task.target),
        auth: AuthData::from_env("VENDOR_KEY"),
    };
    let message = |(role, text)| if role == "system" { ChatMessage::system(text) } else { ChatMessage::user(text) };
    let request = ChatRequest::new(task.messages().map(message).collect());
    let stream = task.body["stream"] == true;
    let (client, target, request) = &*Box::leak(Box::new((Client::new()?, target, request)));
    task.run(|| async move || call(client, target.clone(), request.clone(), stream).await).await
}
