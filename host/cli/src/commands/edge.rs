//! `tolmach edge`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::json;
use tolmach::{AdapterConfig, AllowRule, Auth, Config, JobKind, ProviderConfig, server::ServerConfig};
use tolmach_authoring::edge::{self, Bundle, Feature, Selection, variables};

use crate::{
    output::{file::Destination, terminal},
    setup::{self, ConfigArguments},
};

#[derive(clap::Subcommand)]
pub enum EdgeCommand {
    /// Pack an adapter, a route or the whole configuration as a wasi:http component, or as an ES module
    Build(Build),
}

#[derive(clap::Args)]
pub struct Build {
    /// A bundled type, a component's file, or a provider, adapter or route [default: the whole configuration]
    name: Option<String>,
    /// The component to write, or with --js the folder
    #[arg(short, long, value_name = "PATH")]
    output: PathBuf,
    /// Make an ES module for Workers, Deno, Node.js and browsers
    #[arg(long)]
    js: bool,
    /// The client APIs to serve [default: openai for one provider, else all]
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = one_of(&Feature::DIALECTS))]
    dialects: Vec<Feature>,
    /// The jobs to do [default: text for one provider that does it, else all]
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = one_of(&Feature::JOBS))]
    jobs: Vec<Feature>,
    /// Grant one provider a route, such as 'text=POST /chat'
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
        let file = build.config.file()?;
        let mut config = file.draft();
        let name = build.name.as_deref().map(|name| name_in(&mut config, name)).transpose()?;
        let selection = Selection { name, dialects: build.dialects.clone(), jobs: build.jobs.clone() };
        let mut server = ServerConfig::default();
        match selection.name.as_deref().filter(|_| !selection.is_routed(&config)) {
            Some(name) => config = build.granting(config, name),
            None => {
                let grants = !build.allow.is_empty() || !build.header.is_empty() || build.auth.is_some();
                ensure!(
                    !grants,
                    "--allow, --header and --auth are for one provider; grant the others in the configuration"
                );
                server = file.section("server")?;
            }
        }
        let builder = setup::builder()?;
        if let Ok(host) = builder.clone().lazy().build(config.clone()).await {
            crate::local::prepare(&host, selection.name.as_deref()).await?;
        }
        let bundle = selection.bundle(&builder, &config, &server).await?;

        let output = build.output.display();
        if build.js {
            edge::javascript(&bundle, &build.output).with_context(|| format!("can't make {output}"))?;
        } else {
            let has_files = bundle.slots.iter().any(|slot| !slot.files.is_empty());
            ensure!(!has_files, "an adapter reads files, which only a module can carry: add --js");
            let file = Destination::create(&build.output)?;
            file.save(&edge::proxy(&bundle)?).await?;
        }
        let features = bundle.features.iter().map(|feature| feature.as_str()).collect::<Vec<_>>().join(", ");
        let needs = needs(&bundle, &server, build.js);
        terminal::tell("note", format_args!("wrote {output} ({features}), which holds no key: run it with {needs}"));
        Ok(())
    }
}

impl Build {
    /// The configuration with a provider of this name, which has what the flags grant.
    fn granting(&self, config: Config, name: &str) -> Config {
        let mut config = config.implying(name);
        let provider = config.providers.entry(name.into()).or_insert_with(|| ProviderConfig::new(name));
        for (job, route) in &self.allow {
            provider.allow.entry(*job).or_default().push(route.clone());
        }
        provider.headers.extend(self.header.iter().cloned());
        provider.auth = self.auth.clone().or(provider.auth.take());
        config
    }
}

/// What a build must be given where it runs.
fn needs(bundle: &Bundle, server: &ServerConfig, is_module: bool) -> String {
    let keyed = bundle.providers.iter().filter(|provider| provider.needs_key && provider.wire_of.is_none());
    if is_module && !bundle.is_routed {
        return if keyed.count() == 0 { "`createProvider()`" } else { "`createProvider({ api_key })`" }.into();
    }
    let prefix = |name: &str| if bundle.is_routed { variables::prefix(name) } else { variables::PREFIX.into() };
    let client = if server.keys.is_empty() { variables::CLIENT_KEY } else { "the clients' keys of `server.keys`" };
    keyed.map(|provider| prefix(&provider.name) + "API_KEY").chain([client.into()]).collect::<Vec<_>>().join(" and ")
}

/// The name in the configuration. A file that has no entry there gets one, with no grant.
fn name_in(config: &mut Config, given: &str) -> Result<String> {
    let path = Path::new(given);
    let is_path = path.extension().is_some_and(|extension| extension == "wasm") || path.components().count() > 1;
    if !is_path || config.routes.contains_key(given) {
        return Ok(given.into());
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

fn one_of(features: &'static [Feature]) -> impl TypedValueParser<Value = Feature> {
    let named = |name: String| features.iter().copied().find(|feature| feature.as_str() == name).context("unknown");
    PossibleValuesParser::new(features.iter().map(|feature| feature.as_str())).try_map(named)
}

fn route(text: &str) -> Result<(JobKind, AllowRule)> {
    let (job, route) = text.split_once('=').context("write a job and a route, as in 'text=POST /chat'")?;
    Ok((serde_json::from_value(json!(job))?, route.parse()?))
}

fn auth(text: &str) -> Result<Auth> {
    let value = text.split_once('=').map_or(json!(text), |(place, name)| json!({ place: name }));
    serde_json::from_value(value).ok().context("write bearer, none, header=NAME or query=NAME")
}
