//! What the end-to-end tests share: hosts that are quick to make, and a way to run the program.
//!
//! In a configuration given to these functions, `${URL}` is the mock vendor's base URL and `${KEY}` is
//! [`CANARY_KEY`]. No other variable is set, and no proxy is used.

mod build;
mod described;
mod handmade;

use std::{env, path::PathBuf, process::Command, sync::LazyLock};

pub use build::{build_component, build_example, rogue_component};
pub use described::Described;
pub use handmade::Handmade;
use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};
use tolmach::{Config, ConfigFile, Environment, Host, HostBuilder, NetworkOptions, Proxies};
use tolmach_mock::{CANARY_KEY, MockVendor, Received, Reply};

/// The folder of this build's profile, such as `target/debug`.
fn profile_folder() -> PathBuf {
    let test = env::current_exe().expect("a test knows its own path");
    let build = test.ancestors().find(|folder| folder.join(".cargo-lock").exists());
    build.expect("tests run from Cargo's target folder").into()
}

fn nowhere() -> PathBuf {
    profile_folder().join("empty-home")
}

/// Where all tests keep compiled adapters, so that each is compiled once.
pub fn cache_folder() -> PathBuf {
    profile_folder().join("adapter-cache")
}

/// Makes a folder into a cache with no models, and with the adapters that have been compiled so far.
#[cfg(unix)]
pub fn own_cache(folder: &std::path::Path) {
    let entries = std::fs::read_dir(cache_folder()).expect("a cache").flatten();
    for entry in entries.filter(|entry| entry.path().extension().is_some_and(|end| end == "compiled")) {
        std::os::unix::fs::symlink(entry.path(), folder.join(entry.file_name())).expect("a link");
    }
}

/// The start of a host that uses the shared cache and no proxy, and downloads no model.
pub fn builder() -> HostBuilder {
    let network = NetworkOptions { proxies: Proxies::None, ..NetworkOptions::default() };
    let builder = Host::builder().sandbox(|options| options.cache = Some(cache_folder())).network(network);
    builder.allow_unbounded_compile().hub(|hub| {
        hub.offline = true;
        hub.cache = Some(nowhere());
        hub.token = None;
        hub.token_file = None;
    })
}

/// A configuration from YAML text or a JSON value. Whatever is wrong with it shows when a host is built.
pub fn config(text: impl ToString, url: &str) -> Config {
    let file = ConfigFile::parse(&text.to_string()).unwrap_or_else(|error| panic!("{error}"));
    file.environment(Environment::from_iter([("URL", url), ("KEY", CANARY_KEY)])).draft()
}

/// A host for a configuration in YAML text or a JSON value. It panics if anything is wrong.
pub async fn host(text: impl ToString, url: &str) -> Host {
    builder().build(config(text, url)).await.unwrap_or_else(|error| panic!("{error}"))
}

/// A provider's entry: this type at the mock, with the canary key, the default model `m` and no retries.
pub fn provider(provider_type: &str) -> Value {
    json!({"type": provider_type, "base_url": "${URL}", "api_key": "${KEY}", "default_model": "m", "max_retries": 0})
}

/// A host whose one provider, `p`, is a [`provider`] with these further settings (a JSON object).
pub async fn host_with(provider_type: &str, url: &str, settings: Value) -> Host {
    let mut entry = provider(provider_type);
    for (key, value) in settings.as_object().expect("the settings are an object") {
        entry[key] = value.clone();
    }
    host(json!({"providers": {"p": entry}}), url).await
}

/// A host whose one provider, `p`, is a [`provider`].
pub async fn host_of(provider_type: &str, url: &str) -> Host {
    host_with(provider_type, url, json!({})).await
}

/// A mock vendor that answers from a thread of its own, for tests that block.
pub fn vendor_on_a_thread(script: impl Fn(&Received) -> Reply + Send + Sync + 'static) -> MockVendor {
    on_a_thread(|| MockVendor::start(script))
}

/// Starts any mock so.
pub fn on_a_thread(start: impl FnOnce() -> MockVendor) -> MockVendor {
    static RUNTIME: LazyLock<Runtime> =
        LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).enable_all().build().expect("a runtime"));
    let _entered = RUNTIME.enter();
    start()
}

/// The `tolmach` program, with the shared cache and `KEY`, and with no hub, no other variable and no configuration.
///
/// Cargo builds it for `cargo test --workspace`, and for the tests of the crate `tolmach-cli`.
pub fn program() -> Command {
    let mut command = Command::new(profile_folder().join("tolmach"));
    command.env_clear().env("HOME", nowhere()).env("TOLMACH_CACHE", cache_folder()).env("KEY", CANARY_KEY);
    command.env("HF_HUB_OFFLINE", "1");
    command
}
