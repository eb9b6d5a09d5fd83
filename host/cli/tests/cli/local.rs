//! `local` with no configuration, `tolmach download` and `make run`, against a mock hub.

use std::{path::Path, sync::Once};

use tolmach_mock::{hub, openai};
use tolmach_tiny_model::TinyModel;

use super::*;

const USUAL: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";

/// Its vendor is also a hub, on which the usual model says "Paris.".
fn desk() -> Desk {
    let files = TinyModel::saying("Paris.").to_folder("BF16", 1);
    let desk = Desk::new(move |request| match request.target.as_str() {
        "/chat/completions" => openai::streamed(&["Lyon."]),
        target => hub::reply(&files, &Received { target: target.replace(USUAL, hub::REPOSITORY), ..request.clone() }),
    });
    // This compiles the adapter into the cache that all tests share.
    static COMPILED: Once = Once::new();
    COMPILED.call_once(|| drop(desk.run(&["models", "local"]).ok()));
    tolmach_tests::own_cache(desk.folder.path());
    desk
}

/// The same command, with the desk's hub and caches.
fn online(desk: &Desk, mut command: Command) -> Command {
    command.env_remove("HF_HUB_OFFLINE").env("HF_ENDPOINT", desk.vendor.url()).env("HF_HOME", desk.path("hf"));
    command.env("TOLMACH_CACHE", desk.folder.path());
    command
}

#[test]
fn it_needs_no_configuration_and_downloads_once_and_only_when_named() {
    let desk = desk();
    let bare = |arguments: &[&str]| run(&mut online(&desk, desk.bare(arguments)));
    bare(&["chat", "-m", "echo", "Hi"]).ok();
    bare(&["chat", "Hi"]).failed("there are no providers");
    bare(&["download"]).failed("has no local model");
    bare(&["download", "echo"]).failed("leads to no local model");
    assert_eq!(bare(&["models", "local"]).ok().out.trim(), format!("local/{USUAL}"));
    assert!(desk.vendor.received().is_empty());

    let answer = bare(&["chat", "-m", "local", "--json", "What is the capital of France?"]).ok().json();
    assert_eq!([&answer["text"], &answer["model"]], ["Paris.", USUAL]);
    desk.vendor.forget();
    let path = bare(&["download", "local"]).ok().out;
    assert!(Path::new(path.trim()).is_file() && bare(&["chat", "-m", "local", "?"]).ok().out == "Paris.");
    assert!(desk.vendor.received().is_empty());

    bare(&["chat", "-m", "local/acme/absent", "?"]).failed("can't get the model acme/absent: the hub answered 401");
}

#[test]
fn a_path_is_relative_to_where_it_is_written() {
    let desk = desk();
    desk.write("mine.gguf", TinyModel::saying("Here.").to_gguf());
    TinyModel::saying("Beside.")
        .to_folder("F16", 2)
        .iter()
        .for_each(|(name, it)| desk.write(&format!("etc/mine/{name}"), it));
    desk.write("etc/tolmach.yaml", "providers: { local: { default_model: ./mine } }");
    let chat = |model| run(&mut online(&desk, desk.bare(&["chat", "-c", "etc/tolmach.yaml", "-m", model, "?"])));
    assert_eq!([chat("local").ok().out, chat("local/mine.gguf").ok().out], ["Beside.", "Here."]);
    chat("local/config.yaml").failed("it is not a GGUF file");
    chat("local/smollm").failed("smollm: No such file");

    desk.write("config.yaml", "providers:\n  local: { default_model: ./mine }");
    desk.run(&["check"]).failed("config.yaml:2: providers.local:");
    desk.write("mine", TinyModel::endless().with("general.architecture", "gemma").to_gguf());
    desk.run(&["check"]).failed("its architecture is \"gemma\"");
    assert!(desk.vendor.received().is_empty());
}

#[test]
fn a_routes_last_resort_is_got_while_its_vendors_are_up() {
    let desk = desk();
    let routes = json!({"default": {"providers": ["p"], "last_resort": "local"}});
    desk.write(
        "config.yaml",
        json!({"providers": {"p": tolmach_tests::provider("openai"), "local": {}}, "routes": routes}).to_string(),
    );
    let command = |arguments: &[&str]| online(&desk, desk.command(arguments));
    run(&mut command(&["check"])).ok();
    run(&mut command(&["chat", "-m", "p", "?"])).ok();
    assert_eq!(desk.vendor.received().len(), 1);

    let ran = run(command(&["chat", "?"]).env("HF_HUB_OFFLINE", "1")).ok();
    assert!(ran.out == "Lyon." && ran.err.starts_with("warning: can't get the model"), "{ran:?}");
    assert_eq!(run(&mut command(&["chat", "?"])).ok().out, "Lyon.");

    let down = tolmach_tests::vendor_on_a_thread(|_| Reply::reset());
    let ran = run(command(&["chat", "?"]).env("URL", down.url()).env("HF_ENDPOINT", down.url())).ok();
    assert!(ran.out == "Paris." && ran.err.contains("last resort"), "{ran:?}");
}

#[test]
fn make_run_names_it_and_falls_back_to_echo() {
    let desk = desk();
    let program = online(&desk, desk.bare(&[]));
    let make = |variables: &[(&str, &str)]| {
        let mut make = Command::new("make");
        make.args([
            "--silent",
            "--directory",
            concat!(env!("CARGO_MANIFEST_DIR"), "/../.."),
            "run",
            "PROMPT=It's $$HOME",
        ]);
        make.arg(format!("TOLMACH={}", program.get_program().display())).env_clear().env("PATH", env!("PATH"));
        make.envs(program.get_envs().filter_map(|(name, value)| Some((name, value?))));
        make.env("OLLAMA_HOST", desk.vendor.url()).envs(variables.iter().copied());
        run(make.stdout(Stdio::piped()).stderr(Stdio::piped())).ok()
    };
    let ran = make(&[("HF_HUB_OFFLINE", "1")]);
    assert!(
        ran.err.contains("HF_HUB_OFFLINE is set") && ran.out.contains("'echo'") && ran.out.contains("It's $HOME"),
        "{ran:?}"
    );
    assert!(make(&[]).out.ends_with("\nParis.\n"));

    let ollama = tolmach_tests::vendor_on_a_thread(|request| match request.target.as_str() {
        "/api/tags" => Reply::json(200, json!({"models": [{"name": "m", "model": "m"}]})),
        "/api/show" => Reply::json(200, json!({"capabilities": ["completion"]})),
        _ => Reply::json(
            200,
            json!({"message": {"role": "assistant", "content": "Oslo."}, "done": true, "done_reason": "stop"}),
        ),
    });
    assert!(make(&[("OLLAMA_HOST", &ollama.url())]).out.ends_with("\nOslo.\n"));
}
