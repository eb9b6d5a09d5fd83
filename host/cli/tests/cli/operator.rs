use serde_json::json;
use tolmach_mock::{Reply, openai};

use crate::{Desk, run};

fn two_providers() -> Desk {
    let desk = Desk::new(|request| match request.target.as_str() {
        "/models" => Reply::json(200, json!({"object": "list", "data": [{"id": "big"}, {"id": "small"}]})),
        _ => openai::error(401, "invalid_api_key", "wrong key"),
    });
    desk.write(
        "config.yaml",
        "providers:
           up: { type: openai, base_url: '${URL}', models: { big: { context_tokens: 9000 } } }
           down: { type: openai, base_url: '${URL}/down' }
           off: { type: openai, enabled: false }",
    );
    desk
}

#[test]
fn the_configuration_is_found_in_order_and_never_in_the_current_folder() {
    let desk = Desk::offline();
    for (path, name) in [
        ("flag.yaml", "flag"),
        ("variable.yaml", "variable"),
        ("xdg/tolmach/tolmach.yaml", "usual"),
        ("tolmach.yaml", "nearby"),
    ] {
        desk.write(path, format!("providers: {{ {name}: {{ type: echo }} }}"));
    }
    let variables = [("TOLMACH_CONFIG", desk.path("variable.yaml")), ("XDG_CONFIG_HOME", desk.path("xdg"))];
    let check = |arguments: &[&str], from: usize| run(desk.bare(arguments).envs(variables[from..].to_vec())).ok();
    assert!(check(&["check", "--config", "flag.yaml"], 0).out.starts_with("flag  ok"));
    assert!(check(&["check"], 0).out.starts_with("variable  ok"));
    assert!(check(&["check"], 1).out.starts_with("usual  ok"));
    let none = check(&["check"], 2);
    assert!(none.out.starts_with("There are no providers") && none.err.contains("--config tolmach.yaml"), "{none:?}");
    run(&mut desk.bare(&["check", "--config", "nothing.yaml"])).failed("error: nothing.yaml: No such file");
}

#[test]
fn check_is_offline_and_lists_every_problem() {
    let desk = two_providers();
    assert!(desk.run(&["check"]).ok().out.ends_with("config.yaml is valid.\n"));
    assert_eq!(desk.vendor.connections(), 0);

    desk.write("config.yaml", "providers:\n  p:\n    type: openai\n    api_key: ${UNSET}\n    timout: 1\n");
    assert_eq!(
        desk.run(&["check"]).failed("").err,
        "error: config.yaml:4: providers.p.api_key: the variable UNSET is not set, or is empty\n\
         error: config.yaml:5: providers.p.timout: unknown key; did you mean `timeout`?\n"
    );
}

#[test]
fn models_lists_what_it_can_and_tells_of_the_rest() {
    let desk = two_providers();
    assert_eq!(desk.run(&["models"]).failed("error: down: auth").out, "up/big    9000 tokens\nup/small\n");
    let models = desk.run(&["models", "up", "--json"]).ok().json();
    assert_eq!(
        json!([models[0]["provider"], models[0]["id"], models[0]["context_tokens"]]),
        json!(["up", "big", 9000])
    );
    desk.run(&["models", "off"]).failed("provider-not-found");
}

#[test]
fn health_probes_each_provider_once() {
    let desk = two_providers();
    let probes = desk.run(&["health", "--json"]).failed("auth").json();
    assert_eq!([&probes[0]["status"], &probes[1]["status"], &probes[1]["error"]["code"]], ["ok", "failed", "auth"]);
    assert!(probes[0]["latency_ms"].is_u64());
    assert_eq!(desk.vendor.received().len(), 2);
    assert!(desk.run(&["health", "up"]).ok().out.ends_with(" ms  2 models\n"));
}
