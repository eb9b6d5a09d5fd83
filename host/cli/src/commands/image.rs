//! `tolmach image`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tolmach::{Answer, ImageRequest, Job, MediaSource};

use crate::{
    input,
    output::{
        Output,
        file::{self, Destination},
        terminal,
    },
    session::{CallArguments, Session},
};

const FORMATS: &[&str] = &["png", "jpeg", "webp"];

#[derive(clap::Args)]
pub struct Image {
    /// What to draw [default: what is piped in]
    prompt: Vec<String>,
    /// The file for the picture; further ones get -2, -3 and so on; - is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    call: CallArguments,
    /// A picture to edit or to work from; repeatable
    #[arg(short, long, value_name = "FILE")]
    attach: Vec<PathBuf>,
    /// A PNG that is transparent where the first picture is to be drawn anew
    #[arg(long, value_name = "FILE", requires = "attach")]
    mask: Option<PathBuf>,
    /// How many pictures
    #[arg(short = 'n', long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    count: Option<u32>,
    /// The size in pixels, such as 1024x1024
    #[arg(long, value_name = "WIDTHxHEIGHT", value_parser = size)]
    size: Option<(u32, u32)>,
    /// low, medium, high, or a vendor's own word
    #[arg(long)]
    quality: Option<String>,
    /// png, jpeg or webp [default: the file's extension]
    #[arg(long)]
    format: Option<String>,
    /// The seed for sampling
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    seed: Option<i64>,
}

fn size(text: &str) -> Result<(u32, u32)> {
    let parse = |(width, height): (&str, &str)| width.parse().ok().zip(height.parse().ok());
    text.split_once(['x', 'X', '×']).and_then(parse).context("expected a size such as 1024x1024")
}

impl Image {
    pub async fn run(self) -> Result<()> {
        ensure!(self.output.as_path() != "-" || self.count.unwrap_or(1) == 1, "several pictures need -o FILE");
        let request = ImageRequest {
            inputs: self.attach.iter().map(|path| input::media(path)).collect::<Result<_>>()?,
            mask: self.mask.as_deref().map(input::media).transpose()?,
            count: self.count,
            size: self.size,
            quality: self.quality.clone(),
            format: self.format.clone().or_else(|| file::format_of(&self.output, FORMATS)),
            seed: self.seed,
            ..ImageRequest::new(input::words_or_pipe(&self.prompt, "prompt")?)
        };
        let first = Destination::create(&self.output)?;
        let draw = async |session: &mut Session<'_>| {
            let answer = session.start(Job::Image(request)).answer().await?;
            self.save(&answer, first).await
        };
        self.call.session(draw).await
    }

    async fn save(&self, answer: &Answer, first: Destination) -> Result<()> {
        let remarks = answer.text();
        if !remarks.is_empty() {
            terminal::tell("note", remarks);
        }
        let reason = answer.finish.vendor.as_deref().unwrap_or("it gave no reason");
        ensure!(answer.message.media().next().is_some(), "the model drew nothing ({reason})");

        let mut first = Some(first);
        for (number, picture) in (1..).zip(answer.message.media()) {
            match &picture.source {
                MediaSource::Bytes(bytes) => {
                    let path = if first.is_some() { self.output.clone() } else { numbered(&self.output, number) };
                    ensure!(
                        first.is_some() || self.output.as_path() != "-",
                        "several pictures came, which need -o FILE"
                    );
                    let named = file::format_of(&path, FORMATS);
                    if named.is_some_and(|format| !picture.media_type.ends_with(&format)) {
                        terminal::tell("warning", format_args!("{} holds {}", path.display(), picture.media_type));
                    }
                    let file = first.take().map_or_else(|| Destination::create(&path), Ok)?;
                    file.save(bytes).await?;
                }
                MediaSource::Url(url) => {
                    terminal::tell("note", "the vendor gave a link in place of the picture, and tolmach fetches none");
                    Output::new().line(url).flush().await?;
                }
                MediaSource::Custom(custom) => Output::new().json(custom)?.flush().await?,
                other => Output::new().json(other)?.flush().await?,
            }
        }
        Ok(())
    }
}

/// `cat.png` becomes `cat-2.png`.
fn numbered(path: &Path, number: u32) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(format!("-{number}"));
    path.with_file_name(name).with_added_extension(path.extension().unwrap_or_default())
}
