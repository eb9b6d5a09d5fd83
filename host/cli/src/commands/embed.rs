//! `tolmach embed`

use anyhow::{Result, bail};
use tolmach::{EmbeddingRequest, Event, Job};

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
