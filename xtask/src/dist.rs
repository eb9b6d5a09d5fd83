//! An archive of the program.

use std::path::{Path, PathBuf};

use anyhow::Result;
use sha2::{Digest, Sha256};
use xshell::{Shell, cmd};

const COMPLETIONS: [(&str, &str); 3] = [("bash", "tolmach.bash"), ("zsh", "_tolmach"), ("fish", "tolmach.fish")];

#[derive(clap::Args)]
pub struct Dist {
    /// The built program
    program: PathBuf,
}

impl Dist {
    pub fn run(self, shell: &Shell, target: &Path) -> Result<()> {
        let program = shell.current_dir().join(self.program);
        let platform = cmd!(shell, "rustc --print host-tuple").read()?;
        let name = format!("tolmach-{}-{platform}", env!("CARGO_PKG_VERSION"));
        let out = target.join("dist");
        shell.remove_path(&out)?;

        let contents = shell.create_dir(out.join(&name))?;
        cmd!(shell, "cp -R {program} README.md CHANGELOG.md LICENSE-APACHE LICENSE-MIT docs {contents}").run()?;
        for (kind, file) in COMPLETIONS {
            let script = cmd!(shell, "{program} completions {kind}").output()?.stdout;
            shell.write_file(contents.join("completions").join(file), script)?;
        }

        shell.change_dir(&out);
        let archive = format!("{name}.tar.gz");
        cmd!(shell, "tar -czf {archive} {name}").run()?;
        shell.remove_path(&contents)?;
        let digest = hex::encode(Sha256::digest(shell.read_binary_file(&archive)?));
        Ok(shell.write_file("SHA256SUMS", format!("{digest}  {archive}\n"))?)
    }
}
