//! Checks a changed configuration before it is saved.
//!
//! What was wrong before doesn't stand in the way, or one broken adapter would stop the repair of another. Nor does a
//! variable that is unset, since the server's environment need not be this shell's.

use anyhow::{Result, anyhow};
use tolmach::{Config, ConfigFile, Problem, ProblemKind, Secret};

use super::component::Component;
use crate::{commands::check, failure::Reported, output::terminal, setup};

/// It has the two parts that a signature or a token exchange may need, and is never sent.
const STAND_IN_KEY: &str = "stand-in-id:stand-in-secret";

/// Refuses a change that `tolmach check` finds a new problem in. `draft` is that of the new file.
pub async fn change(old: &ConfigFile, new: &ConfigFile, draft: Config) -> Result<()> {
    let Err(found) = check::host(new, draft).await? else { return Ok(()) };
    let earlier = check::host(old, old.draft()).await?.err().map(|error| error.problems).unwrap_or_default();
    let unset = unset_variables(&found.problems);
    let is_excused = |problem: &Problem| {
        let is_same = |other: &Problem| other.setting == problem.setting && other.message == problem.message;
        earlier.iter().any(is_same) || unset.iter().any(|unset| problem.is_within(&unset.setting))
    };
    let (excused, caused): (Vec<_>, Vec<_>) = found.problems.iter().cloned().partition(is_excused);
    refuse(caused)?;
    for problem in excused {
        terminal::tell("warning", format_args!("`tolmach serve` needs this mended: {problem}"));
    }
    Ok(())
}

/// Refuses a file in which anything is wrong with this adapter or its providers, and gives its draft, with the
/// component in it. They are tried apart, since a host passes over a provider whose key is not at hand.
pub async fn adapter(file: &ConfigFile, name: &str, providers: &[String], component: &Component) -> Result<Config> {
    let own = Vec::from_iter(providers.iter().map(|it| format!("providers.{it}")).chain([format!("adapters.{name}")]));
    let mut problems = file.config().err().map(|error| error.problems).unwrap_or_default();
    problems.retain(|problem| own.iter().any(|setting| problem.is_within(setting)));
    let unset = unset_variables(&problems);
    let (unset_keys, unset_others): (Vec<_>, Vec<_>) = unset.iter().partition(|it| it.setting.ends_with(".api_key"));
    problems.retain(|problem| problem.kind != ProblemKind::UnsetVariable);

    let mut draft = file.draft();
    let mut apart = Config::default();
    if let Some(adapter) = draft.adapters.get_mut(name) {
        adapter.component = Some(component.fetched.component.clone());
        apart = apart.adapter(name, adapter.clone());
    }
    for (name, provider) in draft.providers.iter().filter(|(name, _)| providers.contains(name)) {
        let mut provider = provider.clone();
        let is_unset = unset_keys.iter().any(|problem| problem.is_within(&format!("providers.{name}")));
        if provider.api_key_file.take_if(|path| !path.exists()).is_some() || is_unset {
            provider.api_key = Some(Secret::new(STAND_IN_KEY)?);
        }
        apart = apart.provider(name, provider);
    }
    if problems.is_empty()
        && let Err(found) = setup::builder()?.models_on_demand().build(apart).await
    {
        let follows = |problem: &Problem| unset_others.iter().any(|unset| unset.is_within(&problem.setting));
        problems.extend(found.problems.into_iter().filter(|problem| !follows(problem)));
    }
    refuse(problems).map(|()| draft)
}

fn unset_variables(problems: &[Problem]) -> Vec<Problem> {
    problems.iter().filter(|problem| problem.kind == ProblemKind::UnsetVariable).cloned().collect()
}

/// Lines are left out: they would be those of a file that was never written.
fn refuse(problems: Vec<Problem>) -> Result<()> {
    if problems.is_empty() {
        return Ok(());
    }
    problems.iter().for_each(|problem| terminal::tell("error", problem));
    let is_about_options = problems.iter().any(|problem| problem.setting.split('.').any(|key| key == "options"));
    let hint = if is_about_options { "; options are set with --option NAME=VALUE" } else { "" };
    terminal::tell("error", format_args!("nothing was changed, since the configuration would not work{hint}"));
    Err(anyhow!(Reported))
}
