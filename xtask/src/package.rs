//! The crates to publish.
//!
//! A published crate holds only what is inside its folder. So they are packed from a copy of the repository, in which
//! each has been given the files that it takes from elsewhere, and `tolmach` has its adapters ready made.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::copy_sources;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What a registry takes.
const MAX_CRATE_BYTES: u64 = 10 << 20;

const WITHOUT_WASMTIME: &[&str] = &[
    "tolmach-agent",
    "tolmach-core",
    "tolmach-dialect",
    "tolmach-gguf",
    "tolmach-local",
    "tolmach-policy",
    "tolmach-router",
    "tolmach-sdk",
    "tolmach-server",
];
const WITH_WASMTIME: &[&str] = &["tolmach", "tolmach-authoring", "tolmach-cli", "tolmach-sandbox"];

/// Files that a crate takes from outside its folder.
struct Outside {
    package: &'static str,
    paths: &'static [&'static str],
    /// The crate's files that name those paths.
    named_in: &'static [&'static str],
    /// How the paths begin there, and how they begin once the files are in the crate's `repository` folder.
    prefix: (&'static str, &'static str),
}

const OUTSIDE: &[Outside] = &[
    Outside {
        package: "guest-sdk",
        paths: &["wit"],
        named_in: &["src/component/bindings.rs"],
        prefix: ("\"../", "\"repository/"),
    },
    Outside {
        package: "host/policy",
        paths: &["wit"],
        named_in: &["src/contract/wit.rs"],
        prefix: ("\"../../", "\"repository/"),
    },
    Outside {
        package: "host/authoring",
        paths: &["edge/js", "guest-sdk/README.md", "guest-sdk/src", "wit"],
        named_in: &["build.rs", "src/edge/javascript.rs", "src/scaffold/mod.rs"],
        prefix: ("/../../", "/repository/"),
    },
];

#[derive(clap::Args)]
pub struct Package {
    /// The built components, as `NAME.wasm` [default: those of the last release build]
    #[arg(long, env = "TOLMACH_PREBUILT_ADAPTERS")]
    adapters: Option<PathBuf>,
    /// Also check each crate that needs wasmtime alone, which builds wasmtime again for each
    #[arg(long)]
    each: bool,
}

impl Package {
    pub fn run(self, shell: &Shell, target: &Path) -> Result<()> {
        let out = target.join("package");
        shell.remove_path(&out)?;
        shell.set_var("CARGO_TARGET_DIR", target);
        shell.set_var("TOLMACH_PREBUILT_ADAPTERS", "");

        let staged = shell.create_temp_dir()?;
        stage(shell, staged.path())?;
        let components = self.adapters.unwrap_or_else(|| target.join("adapters/wasm32-wasip2/guest"));
        add_components(shell, &components, &staged.path().join("host/tolmach/prebuilt"))?;
        pack(shell, staged.path())?;

        let unpacked = out.join("unpacked");
        unpack(shell, &out, &unpacked)?;
        shell.change_dir(&unpacked);
        // Alone, a crate has only the features that it asks for itself.
        let alone = if self.each { crates() } else { WITHOUT_WASMTIME.to_vec() };
        for name in alone {
            cmd!(shell, "cargo check --package {name}").run()?;
        }
        Ok(cmd!(shell, "cargo run --bin tolmach -- chat -m echo 'The packaged program answers.'").stdin("").run()?)
    }
}

fn crates() -> Vec<&'static str> {
    [WITHOUT_WASMTIME, WITH_WASMTIME].concat()
}

fn stage(shell: &Shell, staged: &Path) -> Result<()> {
    copy_sources(shell, &["."], staged)?;
    for Outside { package, paths, named_in, prefix: (before, after) } in OUTSIDE {
        let package = staged.join(package);
        copy_sources(shell, paths, &package.join("repository"))?;
        for file in named_in.iter().map(|file| package.join(file)) {
            let text = shell.read_file(&file)?;
            ensure!(text.contains(before), "{} names no path with {before}", file.display());
            shell.write_file(&file, text.replace(before, after))?;
        }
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

fn pack(shell: &Shell, staged: &Path) -> Result<()> {
    let _inside = shell.push_dir(staged);
    // Outside a Git repository, Cargo would leave out the templates whose names begin with a dot.
    cmd!(shell, "git init --quiet").run()?;
    cmd!(shell, "git add --all").run()?;
    let packages = crates().into_iter().map(|name| format!("--package={name}"));
    Ok(cmd!(shell, "cargo package --locked --allow-dirty --no-verify {packages...}").run()?)
}

/// Makes one workspace of the archives, so that wasmtime is built once for all of them.
fn unpack(shell: &Shell, archives: &Path, to: &Path) -> Result<()> {
    let mut manifest = String::from("[workspace]\nresolver = '3'\nmembers = ['tolmach*']\n");
    manifest += "[profile.dev]\ndebug = false\nincremental = false\n[patch.crates-io]\n";
    for name in crates() {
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
