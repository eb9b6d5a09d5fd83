//! MCP servers for the tests: this very program, run again as one of these "tests".

use std::{collections::BTreeMap, env, fs, io::Write, path::Path, time::Duration};

use rmcp::{
    ServiceExt, handler::server::wrapper::Parameters, model::ContentBlock, tool, tool_router, transport::stdio,
};
use serde_json::{Value, json};

/// An entry of `mcp_servers`. The client skips the lines that the test harness prints.
pub fn entry(test: &str) -> Value {
    let args = ["--ignored", "--exact", &format!("agent::server::{test}"), "--quiet"];
    json!({"command": env::current_exe().unwrap(), "args": args, "env": {"SERVE": "yes"}})
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Chore {
    name: String,
}

#[derive(Clone)]
struct Chores;

#[tool_router(server_handler)]
impl Chores {
    /// Adds a line to `done.txt`, and then waits for as long as the file `hold-NAME` is there.
    #[tool(name = "do")]
    async fn work(&self, Parameters(Chore { name }): Parameters<Chore>) -> String {
        let mut log = fs::File::options().create(true).append(true).open("done.txt").unwrap();
        log.write_all(format!("{name}\n").as_bytes()).unwrap();
        while Path::new(&format!("hold-{name}")).exists() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        format!("did {name}")
    }

    /// Gives its environment.
    #[tool(name = "show.environment")]
    fn environment(&self) -> String {
        json!(env::vars().collect::<BTreeMap<_, _>>()).to_string()
    }

    /// Gives a picture.
    #[tool]
    fn picture(&self) -> ContentBlock {
        ContentBlock::image("iVBORw0KGgo=", "image/png")
    }

    /// Ends the server.
    #[tool]
    fn die(&self) -> String {
        std::process::exit(1)
    }
}

#[tokio::test]
#[ignore = "a server that other tests start"]
async fn chores() {
    if env::var_os("SERVE").is_some() {
        Chores.serve(stdio()).await.unwrap().waiting().await.unwrap();
    }
}
