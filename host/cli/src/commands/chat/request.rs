//! The arguments that make up a request for text.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use tolmach::{Message, Part, Request, ResponseFormat, Role, Schema, ToolChoice};

use crate::input;

/// What the model reads.
#[derive(clap::Args)]
#[command(next_help_heading = "Prompt")]
pub struct Prompt {
    /// The prompt, which follows whatever is piped in
    #[arg(value_name = "PROMPT", help_heading = None)]
    words: Vec<String>,
    /// Instructions for the model
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    system: Option<String>,
    /// Add a text file, image, sound or PDF, or the URL of an image or PDF; repeatable
    #[arg(short, long, value_name = "FILE")]
    attach: Vec<String>,
    /// Offer the tools in a JSON array of {name, description, parameters}; calls are printed, not run
    #[arg(long, value_name = "FILE")]
    tools: Option<PathBuf>,
    /// Continue the prompt as it is, with no chat template
    #[arg(long, conflicts_with_all = ["system", "attach", "tools"])]
    raw: bool,
    /// The text that is to follow the answer, which fills in the middle
    #[arg(long, value_name = "TEXT", requires = "raw", allow_hyphen_values = true)]
    suffix: Option<String>,
}

impl Prompt {
    /// Whether the command line leaves the question to be asked.
    pub fn is_open_ended(&self) -> bool {
        self.words.is_empty() && !self.raw
    }

    /// The request as it stands before the user's first message.
    pub fn opening(&self) -> Result<Request> {
        let tools = self.tools.as_deref().map(read_json).transpose()?.unwrap_or_default();
        let messages = Vec::from_iter(self.system.clone().map(Message::system));
        Ok(Request { tools, ..Request::new(messages) })
    }

    pub fn attachments(&self) -> Result<Vec<Part>> {
        self.attach.iter().map(|source| input::attachment(source)).collect()
    }

    /// Adds the user's message.
    pub async fn ask(&self, request: &mut Request) -> Result<()> {
        let mut parts = self.attachments()?;
        let text = input::pipe_and_words(&self.words).await?;
        ensure!(!text.is_empty() || !parts.is_empty(), "there is no prompt: give it as an argument, or pipe it in");
        if self.raw {
            request.raw_prompt = Some(text);
            request.suffix.clone_from(&self.suffix);
        } else {
            parts.extend((!text.is_empty()).then(|| text.into()));
            request.messages.push(Message::new(Role::User, parts));
        }
        Ok(())
    }
}

tolmach::with_sampling! {
    #[each(arg(long, allow_negative_numbers = true))]
    /// How the model answers. What is left out is not sent.
    #[derive(clap::Args)]
    #[command(next_help_heading = "Answer")]
    pub struct Settings {
        /// Ask the vendor for the whole answer at once
        #[arg(long)]
        no_stream: bool,
        /// The most tokens in the answer, reasoning included
        #[arg(long, visible_alias = "max-tokens", value_name = "N")]
        max_output_tokens: Option<u32>,
        /// The sampling temperature
        #[arg(short, long, value_name = "T", value_parser = finite)]
        temperature: Option<f64>,
        /// The share of probability to sample from
        #[arg(long, value_name = "P", value_parser = finite)]
        top_p: Option<f64>,
        /// A text that ends the answer; repeatable
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        stop: Vec<String>,
        /// The seed for sampling
        #[arg(long, value_name = "N", allow_negative_numbers = true)]
        seed: Option<i64>,
        /// none, minimal, low, medium, high, xhigh, max, or a vendor's own word
        #[arg(long, value_name = "EFFORT")]
        reasoning_effort: Option<String>,
        /// The most tokens to spend on reasoning
        #[arg(long, value_name = "N")]
        reasoning_budget: Option<u32>,
        /// The start of the answer, which the model continues
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        prefill: Option<String>,
        /// Answer with a JSON object
        #[arg(long)]
        json_object: bool,
        /// Answer with JSON that fits the JSON Schema in this file
        #[arg(long, value_name = "FILE", conflicts_with = "json_object")]
        schema: Option<PathBuf>,
        /// auto, none, required, or the name of a tool
        #[arg(long, value_name = "CHOICE", requires = "tools")]
        tool_choice: Option<String>,
    }
}

impl Settings {
    pub fn apply(&self, mut request: Request) -> Result<Request> {
        request.set_sampling(self.sampling());
        let schema = self.schema.as_deref().map(read_json).transpose()?.map(|schema| {
            ResponseFormat::JsonSchema(Schema { name: "answer".into(), description: None, schema, strict: None })
        });
        Ok(Request {
            stream: !self.no_stream,
            max_output_tokens: self.max_output_tokens,
            temperature: self.temperature,
            top_p: self.top_p,
            stop: self.stop.clone(),
            seed: self.seed,
            reasoning_effort: self.reasoning_effort.clone(),
            reasoning_budget: self.reasoning_budget,
            prefill: self.prefill.clone(),
            response_format: schema.or(self.json_object.then_some(ResponseFormat::JsonObject)),
            tool_choice: self.tool_choice.as_deref().map(|choice| match choice {
                "auto" => ToolChoice::Auto,
                "none" => ToolChoice::None,
                "required" => ToolChoice::Required,
                name => ToolChoice::Named(name.into()),
            }),
            ..request
        })
    }
}

/// A number that JSON can carry.
pub fn finite(text: &str) -> Result<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite()).context("expected a number, such as 0.7")
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    tolmach::lenient::from_str(&input::text(path)?).with_context(|| path.display().to_string())
}
