//! `tolmach transcribe`

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use tolmach::{Answer, Job, Transcript, TranscriptionRequest, Usage, VendorsOwn, Warning};

use super::chat::show;
use crate::{
    input,
    output::Output,
    session::{CallArguments, Session},
};

#[derive(clap::Args)]
pub struct Transcribe {
    /// The recording; - is standard input
    file: PathBuf,
    #[command(flatten)]
    call: CallArguments,
    /// Print one JSON object, with the language and timed segments where the vendor gives them
    #[arg(long)]
    pub json: bool,
    /// Add the times of each word to that object
    #[arg(long, requires = "json")]
    word_timestamps: bool,
    /// The language, as an ISO 639-1 code [default: detected]
    #[arg(long, value_name = "CODE")]
    language: Option<String>,
    /// Context, such as the spelling of names
    #[arg(long, value_name = "TEXT")]
    prompt: Option<String>,
}

#[derive(Serialize)]
struct Summary<'a> {
    provider: &'a str,
    model: Option<&'a str>,
    text: String,
    #[serde(flatten)]
    transcript: &'a Transcript,
    #[serde(flatten)]
    vendors_own: VendorsOwn<'a>,
    usage: &'a Usage,
    warnings: &'a [Warning],
}

impl Transcribe {
    pub async fn run(self) -> Result<()> {
        let request = TranscriptionRequest {
            language: self.language.clone(),
            prompt: self.prompt.clone(),
            timestamps: self.json,
            word_timestamps: self.word_timestamps,
            ..TranscriptionRequest::new(input::media(&self.file)?)
        };
        let transcribe = async |session: &mut Session<'_>| {
            let mut output = Output::new();
            let call = session.start(Job::Transcription(request));
            if !self.json {
                show::answer(call, &mut output, &mut Answer::default()).await?;
                return output.finish_line().flush().await;
            }
            let answer = call.answer().await?;
            let Answer { provider, model, transcript, usage, warnings, .. } = &answer;
            let vendors_own = answer.vendors_own();
            let summary = Summary {
                provider,
                model: model.as_deref(),
                text: answer.text(),
                transcript,
                vendors_own,
                usage,
                warnings,
            };
            output.json(&summary)?.flush().await
        };
        self.call.session(transcribe).await
    }
}
