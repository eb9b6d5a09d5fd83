//! Signs of life from long work, on a terminal only.

use std::{sync::LazyLock, time::Duration};

use indicatif::{HumanBytes, MultiProgress, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use tolmach::{Event, sandbox::CompileObserver};

use super::terminal;

/// Gives each spinner a line of its own. They would draw over the lines of a verbose log.
static SPINNERS: LazyLock<MultiProgress> = LazyLock::new(|| {
    let target = if crate::is_verbose() { ProgressDrawTarget::hidden() } else { ProgressDrawTarget::stderr() };
    MultiProgress::with_draw_target(target)
});

/// A spinner on standard error, which leaves no trace when it is dropped.
pub struct Progress {
    spinner: ProgressBar,
    bytes: u64,
    vectors: u64,
}

impl Progress {
    pub fn start(label: &'static str) -> Self {
        let style = ProgressStyle::with_template("{spinner} {prefix} {elapsed} {wide_msg}").expect("a valid template");
        let spinner = SPINNERS.add(ProgressBar::new_spinner().with_style(style).with_prefix(label));
        if !spinner.is_hidden() {
            spinner.enable_steady_tick(Duration::from_millis(120));
        }
        Self { spinner: spinner.with_finish(ProgressFinish::AndClear), bytes: 0, vectors: 0 }
    }

    pub fn update(&mut self, event: &Event) {
        let message = match event {
            Event::Accepted { .. } => "queued".into(),
            Event::Progress(progress) => {
                let percent = progress.fraction.map(|fraction| format!("{:.0}% ", fraction * 100.0));
                percent.unwrap_or_default() + progress.message.as_deref().unwrap_or_default()
            }
            Event::Bytes { bytes, .. } => {
                self.bytes += bytes.len() as u64;
                HumanBytes(self.bytes).to_string()
            }
            Event::Embedding { .. } => {
                self.vectors += 1;
                format!("{} done", self.vectors)
            }
            _ => return,
        };
        self.spinner.set_message(terminal::escape_controls(&message).replace('\n', " "));
    }

    pub fn show_bytes(&self, done: u64, whole: Option<u64>) {
        let whole = whole.map(|whole| format!(" of {}", HumanBytes(whole))).unwrap_or_default();
        self.spinner.set_message(format!("{}{whole}", HumanBytes(done)));
    }

    /// Writes to standard error, and hides the spinner meanwhile if there is one.
    pub fn tell(progress: Option<&Self>, text: &str) {
        match progress {
            Some(progress) => progress.spinner.suspend(|| terminal::aside(text)),
            None => terminal::aside(text),
        }
    }
}

/// Shows a spinner while an adapter compiles.
#[derive(Debug)]
pub struct CompileProgress;

impl CompileObserver for CompileProgress {
    fn compiling(&self, bytes: usize) -> Box<dyn Send> {
        let progress = Progress::start("compiling");
        progress.spinner.set_message(format!("an adapter of {}, for its first use", HumanBytes(bytes as u64)));
        Box::new(progress)
    }
}
