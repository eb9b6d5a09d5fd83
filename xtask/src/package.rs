//! The crates to publish.
//!
//! A published crate holds only what is inside its folder. So they are packed from a copy of the repository, in which
//! each has been given the files that it takes from elsewhere, and `tolmach` has its adapters ready made.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What a registry takes.
const MAX_CRATE_BYTES: u64 = 10 << 20;

/// Checking these alone would build wasmtime again for each.
const WITH_WASMTIME: [&str; 4] = ["tolmach", "tolmach-authoring", "tolmach-cli", "tolmach-sandbox"];

/// Each crate that takes files from outside its folder, its way to the repository's root, and those files.
const OUTSIDE_FILES: [(&str, &str, &[&str]); 4] = [
    ("host/core", "../../", &["guest-sdk/src/portable"]),
    ("guest-sdk", "../", &["wit"]),
    ("host/policy", "../../", &["wit"]),
    ("host/authoring", "../../", &["edge/js", "guest-sdk/README.md", "guest-sdk/derive/src", "guest-sdk/src", "wit"]),
];

#[derive(clap::Args)]
pub struct Package {
    /// The built components, as `NAME.wasm` [default: those of the last release build]
    #[arg(long, env = "TOLMACH_PREBUILT_ADAPTERS")]
    adapters: Option<PathBuf>,
    /// Also check alone each crate that needs wasmtime
    #[arg(long)]
    each: bool,
}

impl Package {
    pub fn run(self, shell: &Shell, target: &Path) -> Result<()> {
        let out = target.join("package");
        shell.remove_path(&out)?;
        shell.set_var("CARGO_TARGET_DIR", target);
        shell.set_var("TOLMACH_PREBUILT_ADAPTERS", "");

        let crates = crates(shell)?;
        let staged = shell.create_temp_dir()?;
        stage(shell, staged.path())?;
        let components = self.adapters.unwrap_or_else(|| target.join("adapters/wasm32-wasip2/guest"));
        add_components(shell, &components, &staged.path().join("host/tolmach/prebuilt"))?;
        pack(shell, &crates, staged.path())?;

        unpack(shell, &crates, &out)?;
        shell.change_dir(out.join("unpacked"));
        // Alone, a crate has only the features that it asks for itself.
        for name in crates.iter().filter(|name| self.each || !WITH_WASMTIME.contains(&name.as_str())) {
            cmd!(shell, "cargo check --package {name}").run()?;
        }
        Ok(cmd!(shell, "cargo run --bin tolmach -- chat -m echo 'The packaged program answers.'").stdin("").run()?)
    }
}

fn crates(shell: &Shell) -> Result<Vec<String>> {
    let folders = cmd!(shell, "git ls-tree -d --name-only HEAD:host").read()?;
    let name = |folder: &str| if folder == "tolmach" { folder.into() } else { format!("tolmach-{folder}") };
    Ok(folders.lines().chain(["sdk", "sdk-derive"]).map(name).collect())
}

fn stage(shell: &Shell, staged: &Path) -> Result<()> {
    copy_sources(shell, &["."], staged)?;
    for (package, root, paths) in OUTSIDE_FILES {
        copy_sources(shell, paths, &staged.join(package).join("repository"))?;
        for path in paths {
            let outside = format!("{root}{path}");
            for file in cmd!(shell, "git grep -lF {outside} -- {package}").read()?.lines() {
                let text = shell.read_file(staged.join(file))?;
                shell.write_file(staged.join(file), text.replace(&outside, &format!("repository/{path}")))?;
            }
        }
    }
    Ok(())
}

/// Copies the repository's files under these paths into a folder, each to the same path there.
fn copy_sources(shell: &Shell, paths: &[&str], to: &Path) -> Result<()> {
    let listed = cmd!(shell, "git ls-files -z --cached --others --exclude-standard {paths...}").read()?;
    for file in listed.split_terminator('\0').filter(|file| shell.path_exists(file)) {
        shell.write_file(to.join(file), shell.read_binary_file(file)?)?;
    }
    Ok(())
}

fn add_components(shell: &Shell, from: &Path, to: &Path) -> Result<()> {
    shell.create_dir(to)?;
    let is_component = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "wasm");
    for component in shell.read_dir(from)?.into_iter().filter(is_component) {
        let built = component.file_name().context("a component has no name")?.to_string_lossy();
        let name = built.trim_start_matches("tolmach_").trim_start_matches("adapter_").replace('_', "-");
        shell.copy_file(&component, to.join(name))?;
    }
    Ok(())
}

fn pack(shell: &Shell, crates: &[String], staged: &Path) -> Result<()> {
    let _inside = shell.push_dir(staged);
    // Outside a Git repository, Cargo would leave out the templates whose names begin with a dot.
    cmd!(shell, "git init --quiet").run()?;
    cmd!(shell, "git add --all").run()?;
    let packages = crates.iter().map(|name| format!("--package={name}"));
    Ok(cmd!(shell, "cargo package --locked --allow-dirty --no-verify {packages...}").run()?)
}

/// Makes one workspace of the archives, so that wasmtime is built once for all of them.
fn unpack(shell: &Shell, crates: &[String], archives: &Path) -> Result<()> {
    let to = &archives.join("unpacked");
    let mut manifest = String::from("[workspace]\nresolver = '3'\nmembers = ['tolmach*']\n");
    manifest += "[profile.dev]\ndebug = false\nincremental = false\n[patch.crates-io]\n";
    for name in crates {
        let archive = archives.join(format!("{name}-{VERSION}.crate"));
        ensure!(archive.metadata()?.len() <= MAX_CRATE_BYTES, "{name} is over the limit of 10 MiB");
        let folder = shell.create_dir(to.join(name))?;
        // With -m the files are new, so Cargo doesn't reuse what it built from an earlier run's.
        cmd!(shell, "tar -xzmf {archive} --strip-components 1 -C {folder}").quiet().run()?;
        manifest += &format!("{name}.path = '{name}'\n");
    }
    shell.copy_file("Cargo.lock", to)?;
    Ok(shell.write_file(to.join("Cargo.toml"), manifest)?)
}
