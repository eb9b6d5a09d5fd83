//! `tools` and `toolConfig`.

use std::collections::HashSet;

use serde_json::json;
use tolmach_core::{Function, Request, Result, Tool, ToolChoice, ToolKind};

use super::{proto::Proto, schema};
use crate::{
    call::Target,
    read::{Fields, invalid, keep, within},
    write::Record,
};

const CALLING: &str = "toolConfig.functionCallingConfig.";

pub fn read(groups: Vec<Fields>, target: &mut Target) -> Result<Vec<Tool>> {
    let mut tools = Vec::new();
    for mut group in groups {
        for (number, declaration) in group.list("functionDeclarations")?.into_iter().enumerate() {
            tools.push(function(declaration, target).map_err(|error| within("functionDeclarations", number, error))?);
        }
        // Every other field is a tool that Google runs.
        if !target.is_native() {
            for (name, _) in group.unread() {
                target.ignore(&format!("tools[].{name}"), "only a Gemini provider runs this tool");
            }
        } else if group.unread().next().is_some() {
            tools.push(ToolKind::Custom(target.custom("tool", keep(&Record(&group))?)).into());
        }
    }
    Ok(tools)
}

/// Comes after the tools, since it may narrow them.
pub fn read_config(mut config: Fields, request: &mut Request, target: &mut Target) -> Result<()> {
    let mut calling: Fields = config.field("functionCallingConfig")?.unwrap_or_default();
    let allowed: Vec<String> = calling.list("allowedFunctionNames")?;
    check_declared(&allowed, &request.tools)?;
    let choice = match (calling.variant("mode")?.as_deref(), &allowed[..]) {
        (None, _) => None,
        (Some("AUTO"), _) => Some(ToolChoice::Auto),
        (Some("NONE"), _) => Some(ToolChoice::None),
        (Some("ANY"), [name]) => Some(ToolChoice::Named(name.clone())),
        (Some("ANY"), _) => Some(ToolChoice::Required),
        // Other vendors enforce only schemas that were written for that, and refuse the rest.
        (Some("VALIDATED"), _) => {
            let message = format!("`{CALLING}mode` is `AUTO`, not `VALIDATED`: the provider may not enforce schemas");
            target.warn("changed-setting", message);
            Some(ToolChoice::Auto)
        }
        _ => return Err(invalid(format_args!("`{CALLING}mode` must be `AUTO`, `ANY`, `NONE` or `VALIDATED`"))),
    };
    // A choice can name only one tool. To allow several, the others are not offered.
    if !allowed.is_empty() && !matches!(choice, Some(ToolChoice::Named(_) | ToolChoice::None)) {
        let allowed: HashSet<&str> = allowed.iter().map(String::as_str).collect();
        request.tools.retain(|tool| function_name(tool).is_none_or(|name| allowed.contains(name)));
    }
    if request.tools.iter().any(|tool| function_name(tool).is_some()) {
        request.tool_choice = choice;
    } else if choice == Some(ToolChoice::Required) {
        return Err(invalid(format_args!("`{CALLING}mode` is `ANY`, but no function is declared")));
    }
    target.discard(CALLING, &calling);
    target.discard("toolConfig.", &config);
    Ok(())
}

fn function(mut declaration: Fields, target: &mut Target) -> Result<Tool> {
    let parameters = schema::read(&mut declaration, "parametersJsonSchema", "parameters")?;
    let function = Function {
        name: declaration.required("name")?,
        description: declaration.field("description")?,
        parameters: parameters.unwrap_or_else(|| json!({"type": "object", "properties": {}}).into()),
        strict: None,
    };
    target.discard("tools[].functionDeclarations[].", &declaration);
    Ok(ToolKind::Function(function).into())
}

fn check_declared(allowed: &[String], tools: &[Tool]) -> Result<()> {
    let declared: HashSet<&str> = tools.iter().filter_map(function_name).collect();
    match allowed.iter().find(|name| !declared.contains(name.as_str())) {
        Some(name) => Err(invalid(format_args!("`allowedFunctionNames` has `{name}`, which is not declared"))),
        None => Ok(()),
    }
}

fn function_name(tool: &Tool) -> Option<&str> {
    if let ToolKind::Function(function) = &tool.kind { Some(&function.name) } else { None }
}
