//! `tolmach speak`

use std::path::PathBuf;

use anyhow::{Result, bail};
use tolmach::{BlockKind, Event, Job, SpeechRequest};

use super::chat::request::finite;
use crate::{
    input,
    output::file::{self, Destination},
    session::{CallArguments, Session},
};

const FORMATS: &[&str] = &["mp3", "opus", "aac", "flac", "wav", "pcm"];

#[derive(clap::Args)]
pub struct Speak {
    /// What to say [default: what is piped in]
    text: Vec<String>,
    /// The file for the audio; - is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    call: CallArguments,
    /// The vendor's name or id for a voice
    #[arg(long)]
    voice: Option<String>,
    /// mp3, opus, aac, flac, wav, pcm, or a vendor's own word [default: the file's extension]
    #[arg(long)]
    format: Option<String>,
    /// The pace, where 1 is usual
    #[arg(long, value_parser = finite)]
    speed: Option<f64>,
    /// The language, as an ISO 639-1 code
    #[arg(long, value_name = "CODE")]
    language: Option<String>,
    /// How to speak
    #[arg(long, value_name = "TEXT")]
    instructions: Option<String>,
}

impl Speak {
    pub async fn run(self) -> Result<()> {
        let request = SpeechRequest {
            voice: self.voice,
            format: self.format.or_else(|| file::format_of(&self.output, FORMATS)),
            speed: self.speed,
            language: self.language,
            instructions: self.instructions,
            ..SpeechRequest::new(input::words_or_pipe(&self.text, "text")?)
        };
        let mut audio = Destination::create(&self.output)?;
        let speak = async |session: &mut Session<'_>| {
            let mut call = session.start(Job::Speech(request));
            while let Some(batch) = call.next_batch().await {
                for event in batch {
                    match event {
                        Event::BlockStart { kind: BlockKind::Media { url: Some(url), .. }, .. } => {
                            bail!("the vendor gave a link in place of the audio: {url}")
                        }
                        Event::Bytes { bytes, .. } => audio.write(&bytes).await?,
                        Event::Error(error) => return Err(error.into()),
                        _ => {}
                    }
                }
            }
            audio.keep()
        };
        self.call.session(speak).await
    }
}
