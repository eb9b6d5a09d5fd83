//! Which run to work on, and where its state is kept.

use std::{fs, path::PathBuf};

use anyhow::{Context, Result, bail};
use tolmach::{
    ConfigFile,
    agent::{State, StateFile},
};

use crate::{input, setup};

#[derive(clap::Args)]
pub struct RunArguments {
    /// What to do [default: what is piped in]
    #[arg(value_name = "TASK", conflicts_with = "resume")]
    task: Vec<String>,
    /// Keep the run's state here [default: in tolmach/runs in your state folder, until the run has answered]
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    /// Go on with the run in FILE, else the one in --state, else the latest that is unfinished
    #[arg(long, value_name = "FILE")]
    resume: Option<Option<PathBuf>>,
}

impl RunArguments {
    /// The state to start from, and its file if it has one already.
    pub fn state(&self, config: &ConfigFile, config_was_named: bool) -> Result<(State, Option<StateFile>)> {
        let config = config.path().map(std::path::absolute).transpose()?;
        let Some(named) = &self.resume else {
            let mut state = State::new(input::words_or_pipe(&self.task, "task")?);
            state.config = config;
            return Ok((state, None));
        };
        let (file, mut state) = StateFile::open(named.clone().or(self.state.clone()).map_or_else(latest, Ok)?)?;
        // Other providers must not get the conversation by an oversight.
        if let Some(earlier) = state.config.as_ref().filter(|_| state.config != config && !config_was_named) {
            bail!("the run began with {}; name that or another configuration with --config", earlier.display());
        }
        state.config = config;
        Ok((state, Some(file)))
    }

    /// The file for a new run.
    pub fn create(&self, state: &State) -> Result<StateFile> {
        if let Some(path) = &self.state {
            return Ok(StateFile::create(path)?);
        }
        let folder = folder()?;
        fs::create_dir_all(&folder).with_context(|| format!("can't make {}; use --state", folder.display()))?;
        Ok(StateFile::create(folder.join(&state.id).with_extension("json"))?)
    }
}

/// Deletes a finished run's state, unless the user chose its place.
pub fn forget_if_ours(file: StateFile) {
    if folder().is_ok_and(|folder| file.path().starts_with(folder)) {
        file.remove().ok();
    }
}

fn folder() -> Result<PathBuf> {
    Ok(setup::state_folder().context("the run needs --state")?.join("runs"))
}

fn latest() -> Result<PathBuf> {
    let folder = folder()?;
    let paths = fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let states = paths.filter(|path| path.extension().is_some_and(|extension| extension == "json"));
    let latest = states.max_by_key(|path| path.metadata().and_then(|file| file.modified()).ok());
    latest.with_context(|| format!("there is no unfinished run in {}", folder.display()))
}
