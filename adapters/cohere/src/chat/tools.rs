//! The tools on offer, and the choice among them.

use tolmach_sdk::{json::Object, *};

/// Leaves the tools that the model may call, and gives the `tool_choice`.
pub fn choose(request: &mut TextRequest, facts: &ModelFacts, out: &mut Events) -> Result<Option<&'static str>> {
    request.rewrite_tool_names(ToolNames { punctuation: "", starts_with_letter: true, ..ToolNames::USUAL }, out);
    out.ignore([("parallel_tool_calls", request.parallel_tool_calls == Some(false))]);
    Ok(match &request.tool_choice {
        _ if request.tools.is_empty() => None,
        None | Some(ToolChoice::Auto) => None,
        // Such a model refuses the field, whatever it holds.
        Some(ToolChoice::None) if facts.always_refuses("forced_tool") => {
            request.tools.clear();
            None
        }
        Some(ToolChoice::None) => Some("NONE"),
        Some(ToolChoice::Required) => Some("REQUIRED"),
        // The wire can't name a tool, so that one is offered alone.
        Some(ToolChoice::Named(name)) => {
            request.tools.retain(|tool| function(tool).is_some_and(|function| function.name == *name));
            if request.tools.is_empty() {
                return Err(Error::invalid_request("`tool_choice` names a tool that is not on offer"));
            }
            Some("REQUIRED")
        }
        Some(ToolChoice::Custom(custom)) => return Err(Error::unsupported(format!("Cohere has no `{}`", custom.kind))),
    })
}

pub fn write(body: &mut Object, request: &TextRequest, config: &Config, out: &mut Events) {
    if request.tools.is_empty() {
        return;
    }
    body.field("strict_tools", are_strict(&request.tools, out).then_some(true));
    let mut tools = body.array("tools");
    for tool in &request.tools {
        let mut entry = tools.object();
        entry.merge_extra(&tool.extra, config);
        match &tool.kind {
            ToolKind::Function(function) => {
                let mut inner = entry.field("type", "function").object("function");
                inner.field("name", &function.name).field("description", &function.description);
                inner.field("parameters", function.object_schema());
            }
            ToolKind::Custom(custom) => _ = entry.merge(&custom.data),
        }
    }
}

/// One switch holds for all tools, and it refuses a tool that has no required parameter.
fn are_strict(tools: &[Tool], out: &mut Events) -> bool {
    let functions = || tools.iter().filter_map(function);
    let is_strict = |function: &Function| function.strict == Some(true);
    let requires_any = |function: &Function| {
        json::field::<Vec<String>>(&function.parameters, "required").is_ok_and(|names| !names.is_empty())
    };
    if !functions().any(is_strict) {
        return false;
    }
    let can_be = functions().all(|function| is_strict(function) && requires_any(function));
    if !can_be {
        out.warn("ignored-setting", "`strict` was left out: here every tool must have it, and a required parameter");
    }
    can_be
}

fn function(tool: &Tool) -> Option<&Function> {
    if let ToolKind::Function(function) = &tool.kind { Some(function) } else { None }
}
