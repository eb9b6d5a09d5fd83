//! `tolmach check`

use anyhow::Result;
use tolmach::{Config, ConfigError, ConfigFile, Host};

use crate::{
    output::Output,
    setup::{self, ConfigArguments},
};

/// The host of a file's draft, or all that is wrong with the file.
pub async fn host(file: &ConfigFile, draft: Config) -> Result<Result<Host, ConfigError>> {
    let host = setup::builder()?.models_on_demand().build(draft).await;
    let sections: [Option<ConfigError>; _] = [
        #[cfg(feature = "server")]
        super::serve::configuration(file).err(),
        #[cfg(feature = "agent")]
        super::agent::configuration(file).err(),
    ];
    let errors = sections.iter().flatten().chain(host.as_ref().err());
    let problems: Vec<_> = errors.flat_map(|error| error.problems.clone()).collect();
    Ok(host.ok().filter(|_| problems.is_empty()).ok_or_else(|| file.error(problems)))
}

pub async fn run(arguments: ConfigArguments) -> Result<()> {
    let file = arguments.file()?;
    let config = file.draft();
    let host = host(&file, config.clone()).await??;

    let mut rows = Vec::new();
    for (name, provider) in &config.providers {
        let (state, jobs) = if provider.routing.enabled {
            let profile = host.provider(name).await?.profile(None)?;
            ("ok", profile.jobs.iter().map(|job| job.as_str()).collect::<Vec<_>>().join(", "))
        } else {
            ("disabled", String::new())
        };
        let base_url = provider.base_url.as_ref().map(ToString::to_string).unwrap_or_default();
        rows.push([name.clone(), state.into(), provider.type_or(name).into(), base_url, jobs]);
    }
    let verdict = match (file.path(), rows.is_empty()) {
        (Some(path), false) => format!("{} is valid.", path.display()),
        (Some(path), true) => format!("{} is valid, but has no providers.", path.display()),
        (None, false) => "There is no configuration file. These providers come from the environment.".into(),
        (None, true) => format!("There are no providers: {}.", setup::how_to_add_a_provider()),
    };
    Output::new().table(&rows).line(&verdict).flush().await
}
