//! `tolmach completions`

use clap::CommandFactory;
use clap_complete::Shell;

use crate::{Arguments, output::Output};

#[derive(clap::Args)]
pub struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub async fn run(self) -> anyhow::Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "tolmach", &mut script);
        Output::new().text(str::from_utf8(&script)?).flush().await
    }
}
