//! `tolmach edge`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;
use tolmach::{AdapterConfig, AllowRule, Auth, Config, JobKind, ProviderConfig, Unpacked};

use crate::{
    output::{file::Destination, terminal},
    setup::{self, ConfigArguments},
};

#[derive(clap::Subcommand)]
pub enum EdgeCommand {
    /// Pack an adapter as a wasi:http component, or as an ES module
    Build(Build),
}

#[derive(clap::Args)]
pub struct Build {
    /// A bundled type, a component's file, or a provider or adapter of the configuration
    adapter: String,
    /// The component to write, or with --js the folder
    #[arg(short, long, value_name = "PATH")]
    output: PathBuf,
    /// Make an ES module for Workers, Deno, Node.js and browsers (needs npx)
    #[arg(long)]
    js: bool,
    /// Grant a route for `text` or `models`, such as 'text=POST /chat'
    #[arg(long, value_name = "JOB=ROUTE", value_parser = route)]
    allow: Vec<(JobKind, AllowRule)>,
    /// Grant a request header
    #[arg(long, value_name = "NAME")]
    header: Vec<String>,
    /// How the key is sent: bearer, none, header=NAME or query=NAME
    #[arg(long, value_parser = auth)]
    auth: Option<Auth>,
    #[command(flatten)]
    config: ConfigArguments,
}

impl EdgeCommand {
    pub async fn run(self) -> Result<()> {
        let Self::Build(build) = self;
        let mut config = build.config.file()?.draft();
        let name = build.name_in(&mut config)?;
        let mut config = config.implying(&name);
        let provider = config.providers.entry(name.clone()).or_insert_with(|| ProviderConfig::new(&name));
        for (job, route) in build.allow {
            provider.allow.entry(job).or_default().push(route);
        }
        provider.headers.extend(build.header);
        provider.auth = build.auth.or(provider.auth.take());
        if let Ok(host) = setup::builder()?.lazy().build(config.clone()).await {
            crate::local::prepare(&host, Some(&name)).await?;
        }
        let unpacked = setup::builder()?.unpack(&config, &name).await?;
        check_granted(&unpacked)?;

        let Unpacked { component, settings, files, .. } = unpacked;
        if build.js {
            let written = tolmach_authoring::edge::javascript(&component, &settings, &files, &build.output);
            written.with_context(|| format!("can't make {}", build.output.display()))?;
        } else {
            ensure!(files.is_empty(), "the adapter reads files, which only a module can carry: add --js");
            let file = Destination::create(&build.output)?;
            file.save(&tolmach_authoring::edge::proxy(&component, &settings)?).await?;
        }
        let needs = match (build.js, settings.grant.allow.is_empty()) {
            (true, true) => "`createProvider()`",
            (true, false) => "`createProvider({ api_key })`",
            (false, _) => "TOLMACH_API_KEY and TOLMACH_CLIENT_KEY",
        };
        terminal::tell(
            "note",
            format_args!("wrote {}, which holds no key: run it with {needs}", build.output.display()),
        );
        Ok(())
    }
}

impl Build {
    /// The adapter's name in the configuration. A file that has no entry there gets one, with no grant.
    fn name_in(&self, config: &mut Config) -> Result<String> {
        let path = Path::new(&self.adapter);
        if path.extension().is_none_or(|extension| extension != "wasm") && path.components().count() < 2 {
            return Ok(self.adapter.clone());
        }
        let file = path.canonicalize().with_context(|| format!("can't read {}", path.display()))?;
        let is_file = |path: &PathBuf| path.canonicalize().is_ok_and(|path| path == file);
        if let Some((name, _)) = config.adapters.iter().find(|(_, it)| it.path.as_ref().is_some_and(is_file)) {
            return Ok(name.clone());
        }
        // It must not inherit the settings of whatever else has its name.
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        *config = Config::default().adapter(&name, AdapterConfig::file(file));
        Ok(name)
    }
}

/// An adapter with no routes would be deployed only to fail every call.
fn check_granted(Unpacked { settings, description, .. }: &Unpacked) -> Result<()> {
    let asks = &description.asks;
    if settings.grant.allow.contains_key(&JobKind::Text) || !asks.routes.contains_key(&JobKind::Text) {
        return Ok(());
    }
    let routes = asks.routes.iter().filter(|(job, _)| matches!(job, JobKind::Text | JobKind::Models));
    let routes = routes.flat_map(|(job, routes)| routes.iter().map(move |route| ("allow", format!("{job}={route}"))));
    let headers = asks.headers.iter().map(|name| ("header", name.clone()));
    let auth = asks.auth.iter().map(|auth| match &auth.name {
        Some(name) => ("auth", format!("{}={name}", auth.scheme)),
        None => ("auth", auth.scheme.clone()),
    });
    // The line is likely to be pasted into a shell.
    let flag = |(flag, value): (&str, String)| format!(" --{flag} '{}'", value.replace('\'', r"'\''"));
    let flags: String = routes.chain(headers).chain(auth).map(flag).collect();
    bail!("the adapter has no grant; if you trust it with what it asks for, add{flags}")
}

fn route(text: &str) -> Result<(JobKind, AllowRule)> {
    let (job, route) = text.split_once('=').context("write a job and a route, as in 'text=POST /chat'")?;
    ensure!(matches!(job, "text" | "models"), "the jobs at the edge are `text` and `models`");
    Ok((serde_json::from_value(json!(job))?, route.parse()?))
}

fn auth(text: &str) -> Result<Auth> {
    let value = text.split_once('=').map_or(json!(text), |(place, name)| json!({ place: name }));
    serde_json::from_value(value).ok().context("write bearer, none, header=NAME or query=NAME")
}
