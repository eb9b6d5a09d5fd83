//! The function that stands for each kind of tool that a client runs.

use serde_json::{Value, json};
use tolmach_core::{Function, Result};

use super::Form;
use crate::{
    call::Target,
    read::{self, Fields, Text},
};

const SEARCH: &str = "Finds more tools. Those that it finds can then be called.";
const SHELL: &str = "Runs shell commands in order, and gives the output and the outcome of each.";
const LOCAL_SHELL: &str = "Runs a program and gives its output.";
const PATCH: &str = "Creates, changes or deletes one file.";
const DIFF: &str = "For create_file, every line of the file, each after a `+`. For update_file, hunks: a line `@@`, \
    then lines that start with a space (context), `-` (removed) or `+` (added). Give about three lines of context on \
    each side, and no file headers or line numbers. Leave it out for delete_file.";

/// Reads a tool's definition, unless it is one that the vendor runs.
pub fn read(kind: &str, fields: &mut Fields, target: &mut Target) -> Result<Option<(Form, Function)>> {
    let Some(form) = Form::of_tool(kind) else { return Ok(None) };
    let function = match form {
        Form::Function => Some(read::function(fields, "parameters")?),
        Form::Text => Some(free_form(fields, target)?),
        Form::Search => search(fields)?,
        Form::Shell => shell(fields)?,
        Form::LocalShell => Some(local_shell()),
        Form::Patch => Some(patch()),
    };
    Ok(function.map(|function| (form, function)))
}

fn free_form(fields: &mut Fields, target: &mut Target) -> Result<Function> {
    let mut about = "The tool's whole input, as plain text.".to_owned();
    if let Some(grammar) = fields.take::<Fields>("format")?.unwrap_or_default().peek::<Text>("definition")? {
        about = format!("{about} It must follow this grammar:\n{}", &*grammar);
        target.warn("changed-setting", "a custom tool's grammar is shown to the model, but not enforced".into());
    }
    let input = json!({"type": "string", "description": about});
    let parameters = json!({"type": "object", "properties": {"input": input}, "required": ["input"]}).into();
    Ok(Function { name: fields.need("name")?, description: fields.take("description")?, parameters, strict: None })
}

fn search(fields: &mut Fields) -> Result<Option<Function>> {
    if fields.take::<Text>("execution")?.as_deref() != Some("client") {
        return Ok(None);
    }
    let description = fields.take::<Text>("description")?;
    let properties = json!({"query": {"type": "string"}});
    let mut function = fixed(Form::Search, description.as_deref().unwrap_or(SEARCH), &properties, &["query"]);
    if let Some(parameters) = fields.take_json("parameters")? {
        function.parameters = parameters;
    }
    Ok(Some(function))
}

fn shell(fields: &mut Fields) -> Result<Option<Function>> {
    let mut environment = fields.take::<Fields>("environment")?.unwrap_or_default();
    if environment.take::<Text>("type")?.is_some_and(|kind| &*kind != "local") {
        return Ok(None);
    }
    let mut description = SHELL.to_owned();
    for mut skill in environment.take::<Vec<Fields>>("skills")?.unwrap_or_default() {
        let name: String = skill.need("name")?;
        let path: String = skill.need("path")?;
        let about: String = skill.need("description")?;
        description += &format!("\nThe skill `{name}` has its instructions in {path}: {about}");
    }
    let properties = json!({
        "commands": {"type": "array", "items": {"type": "string"}},
        "timeout_ms": {"type": "integer"},
        "max_output_length": {"type": "integer", "description": "The most characters of output to give."},
    });
    Ok(Some(fixed(Form::Shell, &description, &properties, &["commands"])))
}

fn local_shell() -> Function {
    let properties = json!({
        "command": {"type": "array", "items": {"type": "string"}, "description": "The program and its arguments."},
        "working_directory": {"type": "string"},
        "timeout_ms": {"type": "integer"},
    });
    fixed(Form::LocalShell, LOCAL_SHELL, &properties, &["command"])
}

fn patch() -> Function {
    let properties = json!({
        "type": {"type": "string", "enum": ["create_file", "update_file", "delete_file"]},
        "path": {"type": "string"},
        "diff": {"type": "string", "description": DIFF},
    });
    fixed(Form::Patch, PATCH, &properties, &["type", "path"])
}

fn fixed(form: Form, description: &str, properties: &Value, required: &[&str]) -> Function {
    Function {
        name: form.tool_type().into(),
        description: Some(description.into()),
        parameters: json!({"type": "object", "properties": properties, "required": required}).into(),
        strict: None,
    }
}
