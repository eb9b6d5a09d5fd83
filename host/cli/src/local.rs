//! Getting local models while the user watches.

use std::{
    path::PathBuf,
    sync::{Mutex, PoisonError},
};

use indicatif::{HumanBytes, ProgressBar, ProgressStyle};
use tolmach::{
    Host, LocalModel, Result,
    models::{FetchProgress, Stage},
};

use crate::output::terminal;

/// Smaller files come too quickly to be worth a line.
const WORTH_TELLING: u64 = 16 << 20;

/// Gets the local models that a call for this name may reach. A last resort can't wait until the network is down.
pub async fn prepare(host: &Host, name: Option<&str>) -> Result<()> {
    let targets = host.local_targets(name);
    for model in targets.iter().flatten() {
        match get(model).await {
            Err(error) if targets.len() > 1 => terminal::tell("warning", &error.message),
            outcome => drop(outcome?),
        }
    }
    Ok(())
}

/// Shows a bar on a terminal, and a line for each long step anywhere.
pub async fn get(model: &LocalModel) -> Result<PathBuf> {
    let template = "{msg} {wide_bar} {bytes} of {total_bytes}, {eta} left";
    let bar = Cleared(ProgressBar::no_length().with_style(ProgressStyle::with_template(template).expect("a template")));
    let (shown, name, latest) = (bar.0.clone(), model.to_string(), Mutex::new(None));
    let show = move |FetchProgress { stage, done, total }| {
        if latest.lock().unwrap_or_else(PoisonError::into_inner).replace(stage.clone()).as_ref() != Some(&stage) {
            let note = match stage {
                Stage::Waiting => Some(format!("{name}: {stage}")),
                _ => (total >= WORTH_TELLING).then(|| format!("{name}: {stage} ({}), once", HumanBytes(total))),
            };
            if let Some(note) = note {
                shown.suspend(|| terminal::tell("note", note));
            }
            shown.set_message(stage.to_string());
            shown.set_length(total);
            shown.set_position(done);
            shown.reset_eta();
        }
        shown.set_position(done);
    };
    model.get(show).await
}

/// A bar that leaves no trace, however the work ends.
struct Cleared(ProgressBar);

impl Drop for Cleared {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
