//! The tools on offer, and the choice among them.

use std::collections::HashSet;

use serde_json::json;
use tolmach_core::{Request, Result, Tool, ToolChoice, ToolKind};

use crate::{
    cache,
    call::Target,
    read::{self, Fields, Text, brief, invalid, unsupported},
};

/// How the types start of tools that the client runs and that only Claude knows how to use.
const CLAUDE_ONLY: [&str; 3] = ["browser_", "computer_", "memory_"];

#[derive(Default)]
pub struct Tools {
    offered: Vec<Tool>,
    /// The names of those that only Anthropic runs.
    left_out: Vec<String>,
    has_additions: bool,
}

impl Tools {
    pub fn add(&mut self, mut fields: Fields, target: &mut Target) -> Result<()> {
        let kind = fields.take::<Text>("type")?;
        let tool = match kind.as_deref() {
            None | Some("custom") => ToolKind::Function(read::function(&mut fields, "input_schema")?).into(),
            Some(_) if target.is_native() => {
                self.offered.push(ToolKind::Custom(target.custom("tool", fields.whole_json()?)).into());
                return Ok(());
            }
            Some(kind) if kind.starts_with("bash_") => bash(fields.need("name")?),
            Some(kind) if kind.starts_with("text_editor_") => text_editor(fields.need("name")?),
            Some(kind) if CLAUDE_ONLY.iter().any(|start| kind.starts_with(start)) => {
                return Err(unsupported(format_args!("the tool `{kind}` needs a provider of Anthropic's API")));
            }
            Some(kind) => {
                target.leave_out_tool(kind);
                self.left_out.push(fields.take("name")?.unwrap_or_default());
                let hint = cache::take_mark(&mut fields, target)?;
                if let Some(before) = self.offered.last_mut() {
                    before.cache = before.cache.or(hint);
                }
                return Ok(());
            }
        };
        // Tools lead the prompt, so offering one only once it is found would change the prefix.
        if fields.take("defer_loading")? == Some(true) {
            target.ignore("tools[].defer_loading", "the tool is offered from the start");
        }
        let cache = cache::take_mark(&mut fields, target)?;
        target.discard("tools[].", &fields);
        self.offered.push(Tool { cache, ..tool });
        Ok(())
    }

    /// Puts the tools and the choice among them into a request.
    pub fn offer(mut self, choice: Option<Fields>, request: &mut Request, target: &mut Target) -> Result<()> {
        self.keep_latest_definitions();
        request.tools = self.offered;
        let Some(mut choice) = choice else { return Ok(()) };
        let parallel = choice.take::<bool>("disable_parallel_tool_use")?.map(|disable| !disable);
        let chosen = match &*choice.need::<Text>("type")? {
            "auto" => ToolChoice::Auto,
            "none" => ToolChoice::None,
            "any" => ToolChoice::Required,
            "tool" => ToolChoice::Named(choice.need("name")?),
            _ => return Err(invalid("`tool_choice.type` must be `auto`, `none`, `any` or `tool`")),
        };
        target.discard("tool_choice.", &choice);
        let none_is_left = request.tools.is_empty() && !self.left_out.is_empty();
        match &chosen {
            ToolChoice::Named(name) if self.left_out.contains(name) => {
                Err(unsupported(format_args!("`tool_choice` forces `{}`, which only Anthropic runs", brief(name))))
            }
            ToolChoice::Required if none_is_left => {
                Err(unsupported("`tool_choice` forces a tool, and only Anthropic runs those on offer"))
            }
            _ if none_is_left => Ok(()),
            _ => {
                request.tool_choice = Some(chosen);
                request.parallel_tool_calls = parallel;
                Ok(())
            }
        }
    }

    /// A message can define a tool again, and vendors refuse two of one name.
    fn keep_latest_definitions(&mut self) {
        if !self.has_additions {
            return;
        }
        let mut names = HashSet::new();
        self.offered.reverse();
        self.offered.retain(|tool| match &tool.kind {
            ToolKind::Function(function) => names.insert(function.name.clone()),
            _ => true,
        });
        self.offered.reverse();
    }

    /// Takes in a `tool_addition` block's `tool`, and gives its name if the model can call it.
    pub fn add_later(&mut self, mut tool: Fields, target: &mut Target) -> Result<Option<String>> {
        let Some(definition) = tool.take::<Fields>("definition")? else { return tool.take("name") };
        let name = definition.peek("name")?;
        let count = self.offered.len();
        self.add(definition, target)?;
        self.has_additions = true;
        Ok(name.filter(|_| self.offered.len() > count))
    }
}

/// Claude knows the arguments of this tool and the next by heart. Other models need a schema.
fn bash(name: String) -> Tool {
    let properties = json!({
        "command": {"type": "string", "description": "The command to run. Required unless `restart` is set."},
        "restart": {"type": "boolean", "description": "Starts a fresh shell."},
    });
    let description = "Runs a command in a Bash shell that keeps its state between calls.";
    Tool::function(name, description, json!({"type": "object", "properties": properties}))
}

fn text_editor(name: String) -> Tool {
    let text = |description| json!({"type": "string", "description": description});
    let lines = "For `view`: the first and last line, counted from 1. A last line of -1 is the end.";
    let properties = json!({
        "command": {"type": "string", "enum": ["view", "create", "str_replace", "insert"]},
        "path": text("The file, or for `view` also a folder."),
        "view_range": {"type": "array", "items": {"type": "integer"}, "description": lines},
        "file_text": text("For `create`: all of the file."),
        "old_str": text("For `str_replace`: a text that occurs exactly once in the file."),
        "new_str": text("For `str_replace`: what takes its place."),
        "insert_line": {"type": "integer", "description": "For `insert`: the line to insert after; 0 for the start."},
        "insert_text": text("For `insert`: the text."),
    });
    let schema = json!({"type": "object", "properties": properties, "required": ["command", "path"]});
    Tool::function(name, "Views, creates and edits text files.", schema)
}
