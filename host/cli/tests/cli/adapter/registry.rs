//! Against the real registry that `DOCKER_REGISTRY` names.

use std::{
    env, fs,
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    thread,
};

use serde_json::{Value, json};
use tolmach::Digest;

use super::{bundled, config, desk};
use crate::{Desk, run};

/// The user `ann`, whose password is `open-sesame`.
const PASSWORDS: &str = "ann:$2b$04$pVBwb1Ty2GLbWn6WqqV2OuSg36NjNS8HKoihdkX2lhE.QrIEgu7x6";
const LOGIN: &str = "YW5uOm9wZW4tc2VzYW1l";

/// A registry on loopback that demands a password.
pub struct Registry {
    process: Child,
    pub address: String,
}

impl Registry {
    pub fn start(desk: &Desk) -> Self {
        desk.write("passwords", PASSWORDS);
        let settings = json!({
            "version": "0.1",
            "storage": {"filesystem": {"rootdirectory": desk.path("storage")}},
            "auth": {"htpasswd": {"realm": "tests", "path": desk.path("passwords")}},
            "http": {"addr": "127.0.0.1:0"},
        });
        desk.write("registry.yaml", settings.to_string());
        let mut command = Command::new(env::var_os("DOCKER_REGISTRY").expect("DOCKER_REGISTRY names the program"));
        command.arg("serve").arg(desk.path("registry.yaml")).env_clear().stdout(Stdio::null()).stderr(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let mut log = BufReader::new(process.stderr.take().unwrap()).lines().map_while(Result::ok);
        let address = log.find_map(|line| Some(line.split_once("listening on ")?.1.split('"').next()?.to_owned()));
        thread::spawn(|| log.count());
        Self { process, address: address.expect("the registry listens") }
    }

    /// Leaves what `docker login` would, and gives the folder for `DOCKER_CONFIG`.
    pub fn log_in(&self, desk: &Desk) -> std::path::PathBuf {
        desk.write("docker/config.json", json!({"auths": {&self.address: {"auth": LOGIN}}}).to_string());
        desk.path("docker")
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

fn blob(desk: &Desk, digest: &str) -> std::path::PathBuf {
    let digest = digest.trim().rsplit(':').next().unwrap();
    desk.path(&format!("storage/docker/registry/v2/blobs/sha256/{}/{digest}/data", &digest[..2]))
}

#[test]
#[ignore = "needs a registry"]
fn an_artifact_has_the_standard_layout_and_needs_the_login() {
    let desk = desk();
    let registry = Registry::start(&desk);
    let reference = format!("{}/team/acme:1", registry.address);
    let push = || desk.bare(&["adapter", "push", "some.wasm", &reference]);
    run(&mut push()).failed("docker login");
    let pinned = run(push().env("DOCKER_CONFIG", registry.log_in(&desk))).ok().out;

    let stored = |digest: &str| serde_json::from_slice::<Value>(&fs::read(blob(&desk, digest)).unwrap()).unwrap();
    let manifest = stored(&pinned);
    let digest = format!("sha256:{}", Digest::of(bundled("openai")));
    assert_eq!(manifest["mediaType"], "application/vnd.oci.image.manifest.v1+json");
    assert_eq!(manifest["config"]["mediaType"], "application/vnd.wasm.config.v0+json");
    assert_eq!(
        (&manifest["layers"][0]["mediaType"], &manifest["layers"][0]["digest"]),
        (&json!("application/wasm"), &json!(digest))
    );
    let config = stored(manifest["config"]["digest"].as_str().unwrap());
    assert_eq!((&config["os"], &config["layerDigests"]), (&json!("wasip2"), &json!([digest])));
    assert!(config["component"]["exports"].as_array().unwrap().contains(&json!("tolmach:adapter/text@0.1.0")));

    let inspect = || desk.bare(&["adapter", "inspect", pinned.trim()]);
    run(&mut inspect()).failed("docker login");
    run(inspect().env("DOCKER_CONFIG", desk.path("docker"))).ok();
    fs::write(blob(&desk, &digest), vec![0; bundled("openai").len()]).unwrap();
    run(inspect().env("DOCKER_CONFIG", desk.path("docker"))).failed("igest");
}

#[test]
#[ignore = "needs a registry"]
fn an_upgrade_that_asks_for_more_asks_again_and_then_runs_offline() {
    let desk = desk();
    let registry = Registry::start(&desk);
    let login = registry.log_in(&desk);
    let reference = format!("{}/acme:latest", registry.address);
    let push = |file| run(desk.bare(&["adapter", "push", file, &reference]).env("DOCKER_CONFIG", &login)).ok();
    let add = |more: &[&str]| run(desk.command(&[&["adapter", "add"], more].concat()).env("DOCKER_CONFIG", &login));
    desk.write("first.wasm", bundled("echo"));
    push("first.wasm");
    add(&[&reference, "--name", "acme", "--yes"]).ok();

    // A machine that has only the configuration gets what was pinned, though the tag has moved.
    push("some.wasm");
    let before = config(&desk);
    fs::remove_dir_all(desk.path("adapters")).unwrap();
    desk.run(&["chat", "-m", "acme", "Hi"]).failed("run `tolmach adapter add acme`");
    add(&["acme"]).ok();
    assert_eq!(desk.run(&["chat", "-m", "acme", "Hi"]).ok().out.trim(), "Hi");

    let upgrade = [&reference, "--name", "acme", "--base-url", &desk.vendor.url(), "--yes"];
    add(&upgrade[..3]).failed("it needs a `base_url`");
    let asked = add(&upgrade[..5]).failed("add --yes").out;
    assert!(asked.contains("- adapters.acme.auth: \"none\"\n+ adapters.acme.auth: \"bearer\""), "{asked}");
    assert_eq!(config(&desk), before);
    add(&upgrade).ok();
    drop(registry);
    assert_eq!(desk.run(&["chat", "-m", "acme/m", "Hi"]).ok().out.trim(), "Hello there");
}
