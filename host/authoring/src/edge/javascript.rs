//! Writes the ES module: the files of `edge/js`, and under `generated` what they load.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use include_dir::{Dir, include_dir};
use serde_json::{Value, json};

use super::{Bundle, PackError, Slot, compose, linker::Cores, variables};

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../edge/js");

const BUILD_TYPE: &str = r#"import("../gateway.js").Build"#;

pub fn write(bundle: &Bundle, folder: &Path) -> Result<(), PackError> {
    check_is_ours(folder)?;
    let mut cores = Cores::default();
    let gateway = cores.link(&compose::gateway(bundle)?)?;
    let mut sandboxes: Vec<(&Slot, _)> = Vec::new();
    let mut files = Files::default();
    let mut providers = Vec::new();
    for slot in &bundle.slots {
        let is_same = |(known, _): &(&Slot, _)| known.component == slot.component && known.signs == slot.signs;
        let sandbox = sandboxes.iter().position(is_same).unwrap_or(sandboxes.len());
        if sandbox == sandboxes.len() {
            sandboxes.push((slot, cores.link(&compose::sandbox(bundle, slot)?)?));
        }
        let granted = slot.files.iter().map(|(name, path)| Ok(json!({ "name": name, "path": files.add(name, path)? })));
        providers.push(json!({ "sandbox": sandbox, "files": granted.collect::<io::Result<Vec<_>>>()? }));
    }
    let sandboxes: Vec<_> = sandboxes.into_iter().map(|(_, linkage)| linkage).collect();
    let modules: Vec<_> = (0..cores.0.len()).map(|number| format!("core{number}.wasm")).collect();
    let build = json!({
        "plan": bundle.plan,
        "variables": variables::all(bundle.providers.iter().map(|provider| provider.name.as_str())),
        "modules": modules,
        "gateway": gateway,
        "sandboxes": sandboxes,
        "providers": providers,
    });

    let generated = folder.join("generated");
    if generated.exists() {
        fs::remove_dir_all(&generated)?;
    }
    fs::create_dir_all(&generated)?;
    // As a string it is read by the JSON parser, which is faster, and for which no name is special.
    let text = Value::from(build.to_string());
    let script = format!("/** @type {{{BUILD_TYPE}}} */\nconst build = JSON.parse({text});\nexport default build;\n");
    fs::write(generated.join("build.js"), script)?;
    fs::write(generated.join("modules.js"), imports(&modules))?;
    modules.iter().zip(&cores.0).try_for_each(|(name, core)| fs::write(generated.join(name), core))?;
    files.copy_to(&generated)?;
    Ok(FILES.files().try_for_each(|file| fs::write(folder.join(file.path()), file.contents()))?)
}

/// The files that adapters are granted: where each is, where it goes, and its content.
#[derive(Default)]
struct Files<'a>(Vec<(&'a Path, String, File)>);

impl<'a> Files<'a> {
    /// Gives its path under `generated`. It is opened now, since it may be one of the last build, which is about to go.
    fn add(&mut self, name: &str, source: &'a PathBuf) -> io::Result<String> {
        if let Some((_, path, _)) = self.0.iter().find(|(known, ..)| known == source) {
            return Ok(path.clone());
        }
        let unreadable = |error: io::Error| io::Error::new(error.kind(), format!("{}: {error}", source.display()));
        let file = File::open(source).map_err(unreadable)?;
        let mut path = format!("files/{name}");
        if self.0.iter().any(|(_, taken, _)| *taken == path) {
            path = format!("files{}/{name}", self.0.len());
        }
        self.0.push((source, path.clone(), file));
        Ok(path)
    }

    fn copy_to(self, generated: &Path) -> io::Result<()> {
        for (_, path, mut file) in self.0 {
            let path = generated.join(path);
            fs::create_dir_all(path.parent().unwrap_or(generated))?;
            io::copy(&mut file, &mut File::create(path)?)?;
        }
        Ok(())
    }
}

/// `-o .` must not replace a project's own `index.js` and `package.json`.
fn check_is_ours(folder: &Path) -> io::Result<()> {
    let is_taken = |name: &&str| folder.join(name).exists();
    match FILES.files().filter_map(|file| file.path().to_str()).chain(["generated"]).find(is_taken) {
        Some(name) if !folder.join("generated/modules.js").exists() => {
            let message = format!("it has its own `{name}`; name a new folder, or one that this command made");
            Err(io::Error::new(io::ErrorKind::AlreadyExists, message))
        }
        _ => Ok(()),
    }
}

/// workerd compiles no WebAssembly while it runs: each core module must be imported.
fn imports(names: &[String]) -> String {
    let bindings: Vec<_> = names.iter().map(|name| name.trim_end_matches(".wasm")).collect();
    let imports: String = bindings.iter().map(|core| format!("import {core} from \"./{core}.wasm\";\n")).collect();
    format!("{imports}\nexport default [{}];\n", bindings.join(", "))
}
