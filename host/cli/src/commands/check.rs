//! `tolmach check`

use anyhow::Result;
use tolmach::ConfigError;

use crate::{
    output::Output,
    setup::{self, ConfigArguments},
};

pub async fn run(arguments: ConfigArguments) -> Result<()> {
    let file = arguments.file()?;
    let config = file.draft();
    let host = setup::builder()?.models_on_demand().build(config.clone()).await;
    let sections: [Option<ConfigError>; _] = [
        #[cfg(feature = "server")]
        super::serve::configuration(&file).err(),
        #[cfg(feature = "agent")]
        super::agent::configuration(&file).err(),
    ];
    let errors = sections.iter().flatten().chain(host.as_ref().err());
    let problems: Vec<_> = errors.flat_map(|error| error.problems.clone()).collect();
    let host = host.ok().filter(|_| problems.is_empty()).ok_or_else(|| file.error(problems))?;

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
