//! The kinds of tool that a client runs, and how each spells a call's arguments.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{json, value::RawValue};
use tolmach_core::Result;

use crate::{
    read::{Fields, Text, keep},
    write::{Record, raw, record},
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Form {
    Function,
    /// Takes one text and not JSON.
    Text,
    /// Finds more tools.
    Search,
    Shell,
    LocalShell,
    Patch,
}

#[derive(Deserialize)]
struct FreeForm {
    input: String,
}

#[derive(Deserialize, Serialize)]
struct Shell {
    commands: Vec<String>,
    timeout_ms: Option<u64>,
    max_output_length: Option<u64>,
}

#[derive(Deserialize)]
struct LocalShell {
    command: Vec<String>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    working_directory: Option<String>,
    timeout_ms: Option<u64>,
}

#[derive(Deserialize, Serialize)]
#[serde(tag = "type")]
enum Patch {
    #[serde(rename = "create_file")]
    Create { path: String, diff: String },
    #[serde(rename = "update_file")]
    Update { path: String, diff: String },
    #[serde(rename = "delete_file")]
    Delete { path: String },
}

impl Form {
    pub const ALL: [Self; 6] = [Self::Function, Self::Text, Self::Search, Self::Shell, Self::LocalShell, Self::Patch];

    pub fn of_tool(kind: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|form| form.tool_type() == kind)
    }

    pub fn tool_type(self) -> &'static str {
        match self {
            Self::Function => "function",
            Self::Text => "custom",
            Self::Search => "tool_search",
            Self::Shell => "shell",
            Self::LocalShell => "local_shell",
            Self::Patch => "apply_patch",
        }
    }

    pub fn call_type(self) -> &'static str {
        match self {
            Self::Function => "function_call",
            Self::Text => "custom_tool_call",
            Self::Search => "tool_search_call",
            Self::Shell => "shell_call",
            Self::LocalShell => "local_shell_call",
            Self::Patch => "apply_patch_call",
        }
    }

    pub fn result_type(self) -> &'static str {
        match self {
            Self::Function => "function_call_output",
            Self::Text => "custom_tool_call_output",
            Self::Search => "tool_search_output",
            Self::Shell => "shell_call_output",
            Self::LocalShell => "local_shell_call_output",
            Self::Patch => "apply_patch_call_output",
        }
    }

    /// How the id of a call's item starts.
    pub fn id_prefix(self) -> &'static str {
        match self {
            Self::Function => "fc_",
            Self::Text => "ctc_",
            Self::Search => "tsc_",
            Self::Shell => "sh_",
            Self::LocalShell => "lsh_",
            Self::Patch => "apc_",
        }
    }

    /// The name of a tool that the client does not name.
    pub fn fixed_name(self) -> Option<&'static str> {
        (!matches!(self, Self::Function | Self::Text)).then(|| self.tool_type())
    }

    /// Takes a function's arguments from a call's item.
    pub fn read_arguments(self, item: &mut Fields) -> Result<String> {
        let name = match self {
            Self::Function => return item.need("arguments"),
            Self::Text => return Ok(json!({"input": &*item.need::<Text>("input")?}).to_string()),
            Self::Search => "arguments",
            Self::Shell | Self::LocalShell => "action",
            Self::Patch => "operation",
        };
        // As a record, it leaves out the nulls, which the function's schema does not allow.
        let object: Fields = item.need(name)?;
        Ok(keep(&Record(&object))?.as_str().into())
    }

    /// A function's arguments as a call's item holds them, unless they don't fit this form.
    pub fn write_arguments(self, arguments: &str) -> Option<Box<RawValue>> {
        Some(match self {
            Self::Function => raw(&arguments),
            // A model that wrote something else has it passed on as it is.
            Self::Text => parse::<FreeForm>(arguments).map_or_else(|| raw(&arguments), |text| raw(&text.input)),
            Self::Search => raw(&parse::<Fields>(arguments)?),
            Self::Shell => raw(&parse::<Shell>(arguments)?),
            Self::LocalShell => {
                let action: LocalShell = parse(arguments)?;
                raw(&record! {
                    "type": "exec",
                    "command": action.command,
                    "env": action.env,
                    "working_directory"?: action.working_directory,
                    "timeout_ms"?: action.timeout_ms,
                })
            }
            Self::Patch => raw(&parse::<Patch>(arguments)?),
        })
    }
}

fn parse<'a, T: Deserialize<'a>>(arguments: &'a str) -> Option<T> {
    serde_json::from_str(arguments).ok()
}
