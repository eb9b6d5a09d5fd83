//! `tolmach health`

use std::time::Instant;

use anyhow::{Result, ensure};
use futures_util::future::join_all;
use serde::Serialize;
use tolmach::{Error, ErrorCode, Provider};

use crate::{failure::Reported, output::Output, setup::ProviderArguments};

#[derive(clap::Args)]
pub struct Health {
    #[command(flatten)]
    providers: ProviderArguments,
    /// Print a JSON array
    #[arg(long)]
    pub json: bool,
}

#[derive(Serialize)]
struct Probe<'a> {
    provider: &'a str,
    /// `ok`, `failed`, or `unknown` where no request is free.
    status: &'static str,
    latency_ms: Option<u128>,
    models: Option<usize>,
    error: Option<Error>,
}

impl Health {
    pub async fn run(self) -> Result<()> {
        let (host, names) = self.providers.open().await?;
        // Adapters load first, so that the latency is the vendor's.
        let providers = join_all(names.iter().map(|name| host.provider(name))).await;
        let providers = providers.into_iter().collect::<Result<Vec<_>, _>>()?;
        let probes = join_all(names.iter().zip(&providers).map(|(name, provider)| self.probe(name, &**provider))).await;

        let mut output = Output::new();
        if self.json {
            output.json(&probes)?
        } else {
            output.table(&probes.iter().map(row).collect::<Vec<_>>())
        };
        output.flush().await?;
        ensure!(probes.iter().all(|probe| probe.error.is_none()), Reported);
        Ok(())
    }

    /// Asks once for the model list, which costs nothing and tests the route, the key and the adapter.
    async fn probe<'a>(&self, name: &'a str, provider: &dyn Provider) -> Probe<'a> {
        let start = Instant::now();
        let outcome = provider.models(self.providers.options()).await;
        let latency_ms = Some(start.elapsed().as_millis());
        let probe = Probe { provider: name, status: "ok", latency_ms, models: None, error: None };
        match outcome {
            Ok(models) => Probe { models: Some(models.len()), ..probe },
            Err(error) if error.code == ErrorCode::Unsupported => {
                Probe { status: "unknown", latency_ms: None, ..probe }
            }
            Err(error) => Probe { status: "failed", error: Some(error), ..probe },
        }
    }
}

fn row(probe: &Probe<'_>) -> [String; 4] {
    let detail = match (&probe.error, probe.models) {
        (Some(error), _) => error.to_string(),
        (None, Some(1)) => "1 model".into(),
        (None, Some(models)) => format!("{models} models"),
        (None, None) => "it lists no models, and any other probe would cost money".into(),
    };
    let latency = probe.latency_ms.map(|latency| format!("{latency} ms")).unwrap_or_default();
    [probe.provider.into(), probe.status.into(), latency, detail]
}
