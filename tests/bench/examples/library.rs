//! The client that embeds tolmach.

use std::{fs, process};

use anyhow::{Context, Result, bail};
use tolmach::{
    CallOptions, ConfigFile, EmbeddingRequest, Event, EventStream, Host, ImageRequest, Job, Media, Message, Provider,
    Request, RerankRequest, SpeechRequest, Tool, TranscriptionRequest,
};
use tolmach_bench::{Checksum, Task, items, text};

fn job(task: &Task) -> Result<Job> {
    let body = &task.body;
    let attachment = task.attachment.as_ref().map(fs::read).transpose()?;
    let mut job = match task.job.as_str() {
        "chat" => Job::Text(chat(task, attachment)),
        "speak" => Job::Speech(SpeechRequest::new(text(&body["input"]))),
        "transcribe" => {
            let audio = Media::bytes("audio/mpeg", attachment.context("there is nothing to transcribe")?);
            Job::Transcription(TranscriptionRequest::new(audio))
        }
        "image" => Job::Image(ImageRequest::new(text(&body["prompt"]))),
        "embed" => Job::Embedding(EmbeddingRequest::new(items(&body["input"]).map(text))),
        "rerank" => Job::Rerank(RerankRequest::new(text(&body["query"]), items(&body["documents"]).map(text))),
        other => bail!("`{other}` is no job"),
    };
    *job.model_mut() = Some(text(&body["model"]).into());
    Ok(job)
}

fn chat(task: &Task, picture: Option<Vec<u8>>) -> Request {
    let messages = task.messages().map(|(role, text)| match role {
        "system" => Message::system(text),
        "user" => Message::user(text),
        _ => Message::assistant(text),
    });
    let picture = picture.map(|picture| Message::user(Media::bytes("image/png", picture)));
    let tools = items(&task.body["tools"])
        .map(|tool| &tool["function"])
        .map(|tool| Tool::function(text(&tool["name"]), text(&tool["description"]), tool["parameters"].clone()));
    Request {
        messages: messages.chain(picture).collect(),
        tools: tools.collect(),
        stream: task.body["stream"] == true,
        ..Request::default()
    }
}

async fn checksum(mut events: EventStream) -> Result<Checksum> {
    let mut checksum = Checksum::new();
    while let Some(event) = events.next().await {
        match event {
            Event::Text { text, .. } | Event::Arguments { text, .. } => checksum.update(text.as_bytes()),
            Event::Bytes { bytes, .. } => checksum.update(&bytes),
            Event::Embedding { values } => {
                checksum.update(values.into_iter().map(f32::to_le_bytes).collect::<Vec<_>>().as_flattened());
            }
            Event::Ranking { results } => {
                results.iter().for_each(|it| checksum.update(&(it.index as f32).to_le_bytes()))
            }
            Event::Error(error) => return Err(error.into()),
            _ => {}
        }
    }
    Ok(checksum)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let task = Task::given()?;
    let config = ConfigFile::read(&task.target)?.config()?;
    let host = Host::builder().sandbox(|options| options.pool = task.pool).build(config).await?;
    let (host, job) = &*Box::leak(Box::new((host, job(task)?)));
    for _ in 0..task.spinning {
        let spinning = host.generate(Request::prompt(r#""spin""#).model("rogue"));
        tokio::spawn(async {
            eprintln!("a spinning call ended: {:?}", spinning.answer().await);
            process::exit(1)
        });
    }
    task.run(|| async move || checksum(host.call(job.clone(), CallOptions::default())).await).await
}
