//! What the kit found.

use std::{collections::BTreeSet, fmt};

use super::answer::quoted;

/// In [`Report::shown`] if a case has an error inside a response whose status is 200.
pub const ERROR_IN_A_200: &str = "an error inside a 200";
/// In [`Report::shown`] if a case has a block, or a kind of block, that goes on after another has come between.
pub const INTERLEAVED_BLOCKS: &str = "interleaved blocks";

/// What the kit found. It displays as a line for each check, and one for each failure.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// Offline validation, each case, the settings, and the adapter's claims.
    pub checks: Vec<Check>,
    /// The jobs and capabilities that the adapter declares, under any case's settings.
    pub declared: BTreeSet<String>,
    /// The jobs, capabilities and hazards that the cases show.
    pub shown: BTreeSet<String>,
}

/// One case with its variants, or one check of the adapter as a whole.
#[derive(Clone, Debug, Default)]
pub struct Check {
    /// What was checked.
    pub name: String,
    /// How many calls it took.
    pub runs: usize,
    /// What is wrong. Of the variants of one kind, only the first that fails is here.
    pub failures: Vec<String>,
    /// What the adapter printed while a case passed as written. A failure has the output of its own call.
    pub output: String,
}

impl Report {
    /// Whether the adapter conforms.
    pub fn passed(&self) -> bool {
        self.checks.iter().all(|check| check.failures.is_empty())
    }
}

impl Check {
    pub(crate) fn new(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Check { name, runs, failures, output } in &self.checks {
            let runs = if *runs > 1 { format!(" ({runs} runs)") } else { String::new() };
            writeln!(formatter, "{} {name}{runs}", if failures.is_empty() { "ok  " } else { "FAIL" })?;
            let output = quoted(output);
            for line in output.lines().skip(1).chain(failures.iter().flat_map(|failure| failure.lines())) {
                writeln!(formatter, "       {line}")?;
            }
        }
        let shown: Vec<_> = self.shown.iter().map(String::as_str).collect();
        writeln!(formatter, "\nShown: {}.", if shown.is_empty() { "nothing".into() } else { shown.join(", ") })?;
        match self.checks.iter().filter(|check| !check.failures.is_empty()).count() {
            0 => write!(formatter, "The adapter conforms."),
            failed => write!(formatter, "{failed} of {} checks failed.", self.checks.len()),
        }
    }
}
