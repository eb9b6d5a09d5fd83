//! Getting local models while the user watches.

use std::{
    path::PathBuf,
    sync::{Mutex, PoisonError},
};

use indicatif::{HumanBytes, ProgressBar, ProgressFinish, ProgressStyle};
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
    let style = ProgressStyle::with_template(template).expect("a valid template");
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    // A conversion may outlive a cancelled call, and must not keep the bar on the screen.
    let weak_bar = bar.downgrade();
    let name = model.to_string();
    let latest = Mutex::new(None);
    let show = move |FetchProgress { stage, done, total }| {
        let Some(bar) = weak_bar.upgrade() else { return };
        if latest.lock().unwrap_or_else(PoisonError::into_inner).replace(stage.clone()).as_ref() != Some(&stage) {
            let note = match stage {
                Stage::Waiting => Some(format!("{name}: {stage}")),
                _ => (total >= MIN_ANNOUNCED_BYTES).then(|| format!("{name}: {stage} ({}), once", HumanBytes(total))),
            };
            if let Some(note) = note {
                bar.suspend(|| terminal::tell("note", note));
            }
            bar.set_message(stage.to_string());
            bar.set_length(total);
            bar.set_position(done);
            bar.reset_eta();
        }
        bar.set_position(done);
    };
    model.get(show).await
}
