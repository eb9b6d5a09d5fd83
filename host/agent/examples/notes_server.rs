//! A small MCP server for the weekly report in the manual. It reads the folder `notes`, and writes `report.md`.

use std::{fs, io};

use rmcp::{ServiceExt, handler::server::wrapper::Parameters, tool, tool_router, transport::stdio};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
struct Note {
    /// A name that `list` gave.
    name: String,
}

#[derive(Deserialize, JsonSchema)]
struct Report {
    /// The whole report, in Markdown.
    text: String,
}

#[derive(Clone)]
struct Notes;

#[tool_router(server_handler)]
impl Notes {
    #[tool(description = "Lists the names of this week's notes")]
    fn list(&self) -> Result<String, String> {
        Ok(names().map_err(|error| error.to_string())?.join("\n"))
    }

    #[tool(description = "Reads one note")]
    fn read(&self, Parameters(Note { name }): Parameters<Note>) -> Result<String, String> {
        // The name comes from a model, so it must not be able to lead out of the folder.
        if !names().is_ok_and(|names| names.contains(&name)) {
            return Err("there is no such note".into());
        }
        fs::read_to_string(format!("notes/{name}")).map_err(|error| error.to_string())
    }

    #[tool(description = "Saves the finished report")]
    fn save_report(&self, Parameters(Report { text }): Parameters<Report>) -> Result<String, String> {
        fs::write("report.md", text).map(|()| "saved as report.md".into()).map_err(|error| error.to_string())
    }
}

fn names() -> io::Result<Vec<String>> {
    let names = fs::read_dir("notes")?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let mut names = names.collect::<io::Result<Vec<_>>>()?;
    names.sort();
    Ok(names)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    Notes.serve(stdio()).await?.waiting().await?;
    Ok(())
}
