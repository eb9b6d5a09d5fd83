//! Tools. Coding agents also use free-form tools and namespaces, which other wires get as plain functions.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::json;
use tolmach_core::{Function, Result, Tool, ToolKind};

use crate::{
    call::Target,
    read::{self, Fields, Text, check_name_length},
};

/// The tools that the model knows by another name or form than the client does, by the model's name.
pub type Aliases = HashMap<String, Alias>;

/// A tool as the client knows it.
pub struct Alias {
    pub namespace: Option<String>,
    pub name: String,
    /// Whether it takes one text and not JSON.
    pub free_form: bool,
}

pub fn read(definitions: Vec<Fields>, aliases: &mut Aliases, target: &mut Target) -> Result<Vec<Tool>> {
    let mut tools = Vec::new();
    for mut fields in definitions {
        if !target.is_native() && fields.peek::<Text>("type")?.as_deref() == Some("namespace") {
            let namespace: String = fields.need("name")?;
            check_name_length(&namespace, "tools[].name")?;
            for member in fields.need::<Vec<Fields>>("tools")? {
                tools.push(tool(member, Some(&namespace), aliases, target)?);
            }
            fields.skip(&["type"]);
            target.discard("tools[].", &fields);
        } else {
            tools.push(tool(fields, None, aliases, target)?);
        }
    }
    Ok(tools)
}

/// The name by which the model knows a tool.
pub fn flat_name(namespace: Option<&str>, name: String) -> String {
    match namespace {
        Some(namespace) => format!("{}__{name}", namespace.trim_end_matches('_')),
        None => name,
    }
}

/// A free-form call's text as a function's arguments.
pub fn wrap(input: &str) -> String {
    json!({"input": input}).to_string()
}

/// The reverse of [`wrap`]. A model that wrote something else has it passed on as it is.
pub fn unwrap(arguments: &str) -> String {
    #[derive(Deserialize)]
    struct Wrapped {
        input: String,
    }
    serde_json::from_str::<Wrapped>(arguments).map_or_else(|_| arguments.into(), |wrapped| wrapped.input)
}

fn tool(mut fields: Fields, namespace: Option<&str>, aliases: &mut Aliases, target: &mut Target) -> Result<Tool> {
    let (mut function, free_form) = match &*fields.need::<Text>("type")? {
        "function" => (read::function(&mut fields, "parameters")?, false),
        "custom" if !target.is_native() => (free_form(&mut fields, target)?, true),
        _ => return Ok(ToolKind::Custom(target.custom("tool", fields.whole_json()?)).into()),
    };
    if free_form || namespace.is_some() {
        let alias = Alias { namespace: namespace.map(Into::into), name: function.name.clone(), free_form };
        function.name = flat_name(namespace, function.name);
        aliases.insert(function.name.clone(), alias);
    }
    Ok(Tool { extra: target.forward("tools[].", &fields)?, ..ToolKind::Function(function).into() })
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
