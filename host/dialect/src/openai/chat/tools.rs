//! The tools on offer, and the choice among them.

use tolmach_core::{Request, Result, Tool, ToolChoice, ToolKind};

use super::reply::FreeForm;
use crate::{
    cache,
    call::Target,
    read::{self, Fields, Text, object, required, unsupported},
};

object! {
    pub struct Definition<'a> {
        function: Fields<'a>,
    }
}

/// Adds the tools to a request that has its `tool_choice`.
pub fn offer(definitions: Vec<Definition>, request: &mut Request, target: &mut Target) -> Result<FreeForm> {
    let mut free_form = FreeForm::default();
    let count = definitions.len();
    for definition in definitions {
        request.tools.extend(tool(definition, &mut free_form, target)?);
    }
    if count > 0 && request.tools.is_empty() {
        if !matches!(request.tool_choice.take(), None | Some(ToolChoice::Auto | ToolChoice::None)) {
            return Err(unsupported("`tool_choice` forces a tool, and the provider runs none of those on offer"));
        }
        request.parallel_tool_calls = None;
    }
    Ok(free_form)
}

fn tool(mut definition: Definition, free_form: &mut FreeForm, target: &mut Target) -> Result<Option<Tool>> {
    let fields = &mut definition.rest;
    let mut cache = cache::take_mark(fields, target)?;
    let kind = match fields.take::<Text>("type")?.as_deref() {
        None | Some("function") => {
            let mut function = required(definition.function, "tools[].function")?;
            let kind = ToolKind::Function(read::function(&mut function, "parameters")?);
            cache = cache.or(cache::take_mark(&mut function, target)?);
            target.discard("tools[].function.", &function);
            target.discard("tools[].", fields);
            kind
        }
        Some(kind) if kind != "custom" && !target.is_native() => {
            target.leave_out_tool(kind);
            return Ok(None);
        }
        Some(_) => {
            free_form.extend(fields.peek::<Fields>("custom")?.unwrap_or_default().peek("name")?);
            ToolKind::Custom(target.custom("tool", fields.whole_json()?))
        }
    };
    Ok(Some(Tool { cache, ..kind.into() }))
}
