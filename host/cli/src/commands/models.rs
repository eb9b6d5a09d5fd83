//! `tolmach models`

use anyhow::{Result, anyhow};
use futures_util::future::join_all;
use serde::Serialize;
use tolmach::{CallOptions, Host, Model, ModelFacts, Prices};

use crate::{
    failure::Reported,
    output::{Output, terminal},
    setup::ProviderArguments,
};

#[derive(clap::Args)]
pub struct Models {
    #[command(flatten)]
    providers: ProviderArguments,
    /// Print a JSON array, with all that is known of each model
    #[arg(long)]
    pub json: bool,
}

#[derive(Serialize)]
struct Listed<'a> {
    provider: &'a str,
    #[serde(flatten)]
    model: Model,
}

impl Models {
    pub async fn run(self) -> Result<()> {
        let (host, names) = self.providers.open().await?;
        let lists = join_all(names.iter().map(|name| models_of(&host, name, self.providers.options()))).await;
        if let [Err(error)] = lists.as_slice() {
            return Err(error.clone().into());
        }
        let mut models = Vec::new();
        let mut outcome = Ok(());
        for (provider, list) in names.iter().zip(lists) {
            match list {
                Ok(list) => models.extend(list.into_iter().map(|model| Listed { provider, model })),
                Err(error) => {
                    terminal::tell("error", format_args!("{provider}: {error}"));
                    outcome = Err(anyhow!(Reported));
                }
            }
        }
        let mut output = Output::new();
        if self.json {
            output.json(&models)?
        } else {
            output.table(&models.iter().map(row).collect::<Vec<_>>())
        };
        output.flush().await.and(outcome)
    }
}

/// What the vendor lists, and what only the configuration names.
async fn models_of(host: &Host, name: &str, options: CallOptions) -> tolmach::Result<Vec<Model>> {
    let provider = host.provider(name).await?;
    let listed = match provider.models(options).await {
        Err(error) if error.code == tolmach::ErrorCode::Unsupported => Vec::new(),
        listed => listed?,
    };
    Ok(provider.profile(None)?.with_configured_models(listed))
}

fn row(Listed { provider, model }: &Listed<'_>) -> [String; 6] {
    let facts = &model.facts;
    let context = facts.context_tokens.map(|tokens| format!("{tokens} tokens")).unwrap_or_default();
    let output = facts.max_output_tokens.map(|tokens| format!("{tokens} out")).unwrap_or_default();
    let prices = facts.prices.map(prices).unwrap_or_default();
    let name = model.name.clone().filter(|name| *name != model.id).unwrap_or_default();
    [format!("{provider}/{}", model.id), context, output, prices, end_of_life(facts).unwrap_or_default(), name]
}

fn prices(prices: Prices) -> String {
    match prices {
        Prices { audio_minute: Some(price), .. } => format!("${price}/min"),
        Prices { search_unit: Some(price), .. } => format!("${price}/search"),
        _ => format!("${}/M in, ${}/M out", prices.input, prices.output),
    }
}

fn end_of_life(facts: &ModelFacts) -> Option<String> {
    let successor = facts.successor.as_ref().map(|name| format!(", then {name}")).unwrap_or_default();
    Some(format!("until {}{successor}", facts.end_of_life.as_ref()?))
}
