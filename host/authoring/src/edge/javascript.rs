//! Turns a composed component into an ES module.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    process::Command,
};

use include_dir::{Dir, include_dir};

use crate::edge::PackError;

/// The package that transpiles. `edge/js` is written against this version's output.
pub const JCO: &str = "@bytecodealliance/jco@1.42.0";

const FLAGS: &str = "--name component --quiet --minify --no-typescript --no-nodejs-compat --multi-memory \
                     --instantiation async --async-mode jspi --async-imports tolmach:edge/transport#wait \
                     --async-exports tolmach:edge/calls#generate tolmach:edge/calls#next tolmach:edge/calls#models";

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../edge/js");

pub fn write(component: &[u8], files: &BTreeMap<String, PathBuf>, folder: &Path) -> Result<(), PackError> {
    check_is_ours(folder)?;
    let scratch = tempfile::tempdir()?;
    let input = scratch.path().join("component.wasm");
    let output = scratch.path().join("generated");
    fs::write(&input, component)?;
    transpile(&input, &output)?;

    // They are opened first, since they may be those of the last build, which is about to go.
    let open = |(name, path): (_, &PathBuf)| {
        let unreadable = |error: io::Error| io::Error::new(error.kind(), format!("{}: {error}", path.display()));
        File::open(path).map(|file| (name, file)).map_err(unreadable)
    };
    let sources = files.iter().map(open).collect::<io::Result<Vec<_>>>()?;
    let generated = folder.join("generated");
    if generated.exists() {
        fs::remove_dir_all(&generated)?;
    }
    fs::create_dir_all(&generated)?;
    let mut names = Vec::new();
    for entry in fs::read_dir(&output)? {
        names.extend(entry?.file_name().into_string().ok().filter(|name| name.ends_with(".wasm")));
    }
    names.sort();
    for name in names.iter().map(String::as_str).chain(["component.js"]) {
        fs::copy(output.join(name), generated.join(name))?;
    }
    fs::write(generated.join("names.js"), format!("export default {names:?};\n"))?;
    for (name, mut source) in sources {
        fs::create_dir_all(generated.join("files"))?;
        io::copy(&mut source, &mut File::create(generated.join("files").join(name))?)?;
    }
    let list = format!("/** @type {{string[]}} */\nconst files = {:?};\nexport default files;\n", files.keys());
    fs::write(generated.join("files.js"), list)?;
    fs::write(generated.join("modules.js"), imports(&names))?;
    Ok(FILES.files().try_for_each(|file| fs::write(folder.join(file.path()), file.contents()))?)
}

/// `-o .` must not replace a project's own `index.js` and `package.json`.
fn check_is_ours(folder: &Path) -> io::Result<()> {
    let is_taken = |name: &&str| folder.join(name).exists();
    match FILES.files().filter_map(|file| file.path().to_str()).chain(["generated"]).find(is_taken) {
        Some(name) if !folder.join("generated/names.js").exists() => {
            let message = format!("it has its own `{name}`; name a new folder, or one that this command made");
            Err(io::Error::new(io::ErrorKind::AlreadyExists, message))
        }
        _ => Ok(()),
    }
}

fn transpile(component: &Path, folder: &Path) -> Result<(), PackError> {
    let mut npx = Command::new(if cfg!(windows) { "npx.cmd" } else { "npx" });
    npx.args(["--yes", JCO, "transpile"]).arg(component).arg("--out-dir").arg(folder).args(FLAGS.split_whitespace());
    let output = npx.output().map_err(PackError::Transpile)?;
    if output.status.success() {
        return Ok(());
    }
    Err(PackError::Transpile(io::Error::other(String::from_utf8_lossy(&output.stderr).trim())))
}

/// workerd compiles no WebAssembly while it runs: each core module must be imported.
fn imports(names: &[String]) -> String {
    let mut imports = String::new();
    let mut entries = String::new();
    for (number, name) in names.iter().enumerate() {
        imports += &format!("import core{number} from \"./{name}\";\n");
        entries += &format!("  {name:?}: core{number},\n");
    }
    format!("{imports}\nexport default {{\n{entries}}};\n")
}
