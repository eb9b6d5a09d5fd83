//! New projects for tolmach adapters, in Rust, JavaScript and Python.
//!
//! The templates, the SDK and the contract are inside this crate, so a project needs nothing of tolmach's from a registry.

use std::{
    fs, io,
    path::{Path, PathBuf},
    str::FromStr,
};

use include_dir::{Dir, include_dir};

static TEMPLATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates");
static SDK_SOURCE: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../guest-sdk/src");
static SDK_DERIVE: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../guest-sdk/derive/src");
static SDK_README: &str = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../../guest-sdk/README.md"));
static CONTRACT: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../wit");

/// Keeps Cargo and Git from acting on a template's `Cargo.toml` and `.gitignore` while they are in this crate.
const TEMPLATE_SUFFIX: &str = ".in";

/// What an adapter is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// `rust`, on the SDK.
    Rust,
    /// `js`, built by jco.
    JavaScript,
    /// `python`, built by componentize-py.
    Python,
}

/// Why a project can't be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say it")]
pub enum ScaffoldError {
    #[error("the languages are rust, js and python")]
    Language,
    #[error("a name is at most 63 lower-case letters, digits and hyphens, and starts with a letter, as in `acme-ai`")]
    Name,
    #[error("{} exists already", .0.display())]
    Exists(PathBuf),
    #[error("can't write {}", path.display())]
    Write { path: PathBuf, source: io::Error },
}

/// A working adapter with a sample case.
#[derive(Clone, Debug)]
pub struct Project {
    name: String,
    language: Language,
}

impl FromStr for Language {
    type Err = ScaffoldError;

    fn from_str(text: &str) -> Result<Self, ScaffoldError> {
        match text {
            "rust" => Ok(Self::Rust),
            "js" => Ok(Self::JavaScript),
            "python" => Ok(Self::Python),
            _ => Err(ScaffoldError::Language),
        }
    }
}

impl Project {
    /// The name also stands in package manifests, code and a host name, so it has few letters to choose from.
    pub fn new(name: &str, language: Language) -> Result<Self, ScaffoldError> {
        let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
        let is_valid = name.len() < 64 && name.starts_with(char::is_lowercase) && name.bytes().all(is_allowed);
        is_valid.then(|| Self { name: name.into(), language }).ok_or(ScaffoldError::Name)
    }

    /// The commands that build it, in its folder.
    pub fn build_commands(&self) -> Vec<String> {
        match self.language {
            Language::Rust => {
                vec!["rustup target add wasm32-wasip2".into(), "cargo build --release --target wasm32-wasip2".into()]
            }
            Language::JavaScript => vec!["npm install".into(), "npm run build".into()],
            Language::Python => vec![
                "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt".into(),
                format!(".venv/bin/componentize-py -d wit -w adapter componentize adapter -o {}", self.component()),
            ],
        }
    }

    /// Where those commands leave the component.
    pub fn component(&self) -> String {
        match self.language {
            Language::Rust => format!("target/wasm32-wasip2/release/{}.wasm", self.name.replace('-', "_")),
            Language::JavaScript | Language::Python => format!("{}.wasm", self.name),
        }
    }

    /// Writes it to a folder that is new or empty.
    pub fn write(&self, folder: &Path) -> Result<(), ScaffoldError> {
        if folder.exists() && !fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none()) {
            return Err(ScaffoldError::Exists(folder.into()));
        }
        let (template, source, contract) = match self.language {
            Language::Rust => ("rust", "src/lib.rs", "vendor/tolmach-sdk/wit"),
            Language::JavaScript => ("js", "adapter.js", "wit/deps/tolmach"),
            Language::Python => ("python", "adapter.py", "wit/deps/tolmach"),
        };
        let placeholders = [
            ("__NAME__", &*self.name),
            ("__SOURCE__", source),
            ("__CONTRACT__", contract),
            ("__BUILD__", &self.build_commands().join("\n")),
            ("__COMPONENT__", &self.component()),
        ];
        for template in ["common", template].into_iter().filter_map(|name| TEMPLATES.get_dir(name)) {
            copy(template, folder, &placeholders)?;
        }
        if self.language == Language::Rust {
            vendor_sdk(&folder.join("vendor/tolmach-sdk"))?;
        }
        copy(&CONTRACT, &folder.join(contract), &[])
    }
}

fn vendor_sdk(to: &Path) -> Result<(), ScaffoldError> {
    write(&to.join("Cargo.toml"), include_str!("../../templates/sdk/Cargo.toml.in"))?;
    write(&to.join("README.md"), SDK_README)?;
    write(&to.join("derive/Cargo.toml"), include_str!("../../templates/sdk/derive.toml.in"))?;
    copy(&SDK_DERIVE, &to.join("derive/src"), &[])?;
    // In this repository the contract is beside the SDK, and in a project it is inside it.
    copy(&SDK_SOURCE, &to.join("src"), &[(r#"path: "../wit""#, r#"path: "wit""#)])
}

fn write(path: &Path, text: &str) -> Result<(), ScaffoldError> {
    let failed = |source| ScaffoldError::Write { path: path.into(), source };
    path.parent().map_or(Ok(()), fs::create_dir_all).map_err(failed)?;
    fs::write(path, text).map_err(failed)
}

fn copy(from: &Dir, to: &Path, placeholders: &[(&str, &str)]) -> Result<(), ScaffoldError> {
    let name = |path: &Path| {
        path.file_name().unwrap_or_default().to_string_lossy().trim_end_matches(TEMPLATE_SUFFIX).to_owned()
    };
    for file in from.files() {
        let text = String::from_utf8_lossy(file.contents()).into_owned();
        let text = placeholders.iter().fold(text, |text, (placeholder, value)| text.replace(placeholder, value));
        write(&to.join(name(file.path())), &text)?;
    }
    from.dirs().try_for_each(|inner| copy(inner, &to.join(name(inner.path())), placeholders))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_vendored_manifests_have_the_sdks_own_dependencies() {
        assert_vendored("../../guest-sdk/Cargo.toml", "templates/sdk/Cargo.toml.in");
        assert_vendored("../../guest-sdk/derive/Cargo.toml", "templates/sdk/derive.toml.in");
    }

    fn assert_vendored(manifest: &str, template: &str) {
        let read = |path: &str| fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap();
        let workspace = read("../../Cargo.toml");
        let sdk = read(manifest);
        let vendored = read(template);
        let inherited =
            |name: &str| workspace.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(" = ")).unwrap();

        let own = sdk.lines().take_while(|line| !matches!(*line, "[dev-dependencies]" | "[lints]"));
        for line in own.filter(|line| !line.starts_with(['#']) && !line.starts_with("description")) {
            let expected = match (line.strip_suffix(".workspace = true"), line.split_once(" = { workspace = true")) {
                (Some(name), _) => format!("{name} = {}", inherited(name)),
                (_, Some((name, more))) => format!("{name} = {}{more}", inherited(name).trim_end_matches(" }")),
                _ => line.into(),
            };
            assert!(vendored.lines().any(|line| line == expected), "{template} lacks `{expected}`");
        }
    }

    #[test]
    fn a_name_can_stand_anywhere() {
        for name in ["", "Acme", "1st", "a/b", "../a", "a\"b", "é", "a_b", &"a".repeat(64)] {
            assert!(Project::new(name, Language::Rust).is_err(), "{name}");
        }
        let project = Project::new("acme-ai2", Language::Rust).unwrap();
        assert!(project.component().ends_with("/acme_ai2.wasm"));
    }
}
