//! `tolmach embed`

use anyhow::{Result, bail};
use serde::Serialize;
use tolmach::{Answer, EmbeddingRequest, Event, Job, Usage, VendorsOwn, Warning};

use crate::{
    input,
    output::Output,
    session::{CallArguments, Session},
};

#[derive(clap::Args)]
pub struct Embed {
    /// The texts [default: each line that is piped in]
    #[arg(value_name = "TEXT")]
    texts: Vec<String>,
    #[command(flatten)]
    call: CallArguments,
    /// The length of each vector
    #[arg(long, value_name = "N")]
    dimensions: Option<u32>,
    /// query, document, similarity, classification or clustering
    #[arg(long)]
    purpose: Option<String>,
    /// Print one JSON object, with the usage and whatever else the vendor said
    #[arg(long)]
    pub json: bool,
}

#[derive(Serialize)]
struct Summary<'a> {
    provider: &'a str,
    model: Option<&'a str>,
    embeddings: &'a [Vec<f32>],
    #[serde(flatten)]
    vendors_own: VendorsOwn<'a>,
    usage: &'a Usage,
    warnings: &'a [Warning],
}

impl<'a> Summary<'a> {
    fn of(answer: &'a Answer) -> Self {
        let Answer { provider, model, embeddings, usage, warnings, .. } = answer;
        Self { provider, model: model.as_deref(), embeddings, vendors_own: answer.vendors_own(), usage, warnings }
    }
}

impl Embed {
    pub async fn run(self) -> Result<()> {
        let texts = input::texts_or_lines(self.texts, "text")?;
        // Skipping one would pair every later text with the wrong vector.
        if let Some(position) = texts.iter().position(|text| text.trim().is_empty()) {
            bail!("text {} is empty, and has no vector", position + 1);
        }
        let request =
            EmbeddingRequest { dimensions: self.dimensions, purpose: self.purpose, ..EmbeddingRequest::new(texts) };
        let embed = async |session: &mut Session<'_>| {
            let mut call = session.start(Job::Embedding(request));
            let mut output = Output::new();
            if self.json {
                return output.json(&Summary::of(&call.answer().await?))?.flush().await;
            }
            while let Some(batch) = call.next_batch().await {
                for event in batch {
                    match event {
                        Event::Embedding { values } => {
                            output.json(&values)?;
                        }
                        Event::Error(error) => return output.flush().await.and(Err(error.into())),
                        _ => {}
                    }
                }
                output.flush().await?;
            }
            Ok(())
        };
        self.call.session(embed).await
    }
}
