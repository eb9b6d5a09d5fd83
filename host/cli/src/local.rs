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
const MIN_ANNOUNCED_BYTES: u64 = 16 << 20;

/// Gets the local models that a call for this name may reach. A last resort can't wait until the network is down.
pub async fn prepare(host: &Host, name: Option<&str>) -> Result<()> {
    let targets = host.local_targets(name);
    for model in targets.iter().flatten() {
        match get(model).await {
            Ok(_) => {}
            Err(error) if targets.len() > 1 => terminal::tell("warning", &error.message),
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// Shows a bar on a terminal, and a line for each long step anywhere.
pub async fn get(model: &LocalModel) -> Result<PathBuf> {
    let template = "{msg} {wide_bar} {bytes} of {total_bytes}, {eta} left";
    let bar =
        BarGuard(ProgressBar::no_length().with_style(ProgressStyle::with_template(template).expect("a template")));
    let shown = bar.0.clone();
    let name = model.to_string();
    let latest = Mutex::new(None);
    let show = move |FetchProgress { stage, done, total }| {
        if latest.lock().unwrap_or_else(PoisonError::into_inner).replace(stage.clone()).as_ref() != Some(&stage) {
            let note = match stage {
                Stage::Waiting => Some(format!("{name}: {stage}")),
                _ => (total >= MIN_ANNOUNCED_BYTES).then(|| format!("{name}: {stage} ({}), once", HumanBytes(total))),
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
struct BarGuard(ProgressBar);

impl Drop for BarGuard {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
