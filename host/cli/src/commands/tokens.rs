//! `tolmach tokens`

use anyhow::{Context, Result};
use tolmach::{Provider, TokenCount, Tokenizers};

use super::chat::request::Prompt;
use crate::{
    output::Output,
    session::{CallArguments, Session},
};

#[derive(clap::Args)]
pub struct Tokens {
    #[command(flatten)]
    call: CallArguments,
    /// Print {"tokens": N, "estimated": BOOLEAN}
    #[arg(long)]
    pub json: bool,
    /// Count the bare text with a tiktoken encoding or a tokenizer.json, and ask no provider
    #[arg(long, value_name = "NAME", conflicts_with_all = ["model", "tools"])]
    tokenizer: Option<String>,
    #[command(flatten)]
    prompt: Prompt,
}

impl Tokens {
    pub async fn run(self) -> Result<()> {
        let mut request = self.prompt.opening()?;
        self.prompt.ask(&mut request).await?;
        if let Some(name) = &self.tokenizer {
            let tokenizers = Tokenizers::default();
            let known =
                || format!("no tokenizer is called {name}; use {} or a .json file", tokenizers.names().join(", "));
            let tokenizer = tokenizers.get(name).with_context(known)?;
            let tokens = request.texts().into_iter().map(|text| tokenizer.count(text)).sum::<Result<_, _>>()?;
            let estimated = request.messages.iter().any(|message| message.media().next().is_some());
            return self.print(TokenCount { tokens, estimated }).await;
        }
        request.model.clone_from(&self.call.model);
        request.extra.extend(self.call.extra.iter().cloned());
        let count = async |session: &mut Session<'_>| {
            session.prepare(request.model.as_deref()).await?;
            self.print(session.host.count_tokens(request, session.options()).await?).await
        };
        self.call.session(count).await
    }

    async fn print(&self, count: TokenCount) -> Result<()> {
        let mut output = Output::new();
        match count {
            _ if self.json => output.json(&count)?,
            TokenCount { tokens, estimated: true } => output.line(&format!("{tokens} (estimate)")),
            TokenCount { tokens, estimated: false } => output.line(&tokens.to_string()),
        };
        output.flush().await
    }
}
