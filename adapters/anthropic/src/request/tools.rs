//! The tools on offer, and the choice among them.

use tolmach_sdk::{json::Object, *};

pub fn write(body: &mut Object, request: &TextRequest, config: &Config) {
    if request.tools.is_empty() {
        return;
    }
    let mut tools = body.array("tools");
    for tool in &request.tools {
        let mut entry = tools.object();
        entry.merge_extra(&tool.extra, config);
        match &tool.kind {
            ToolKind::Function(function) => {
                entry.field("name", &function.name).field("description", &function.description);
                entry.field("input_schema", function.object_schema());
                entry.field("strict", function.strict.filter(|&on| on));
            }
            ToolKind::Custom(custom) => _ = entry.merge(&custom.data),
        }
        claude::cache_control(&mut entry, tool.cache);
    }
    drop(tools);
    choose(body, request);
}

fn choose(body: &mut Object, request: &TextRequest) {
    let may_call = request.tool_choice != Some(ToolChoice::None);
    let one_at_a_time = (may_call && request.parallel_tool_calls == Some(false)).then_some(true);
    if request.tool_choice.is_none() && one_at_a_time.is_none() {
        return;
    }
    let mut choice = body.object("tool_choice");
    match &request.tool_choice {
        None | Some(ToolChoice::Auto) => choice.field("type", "auto"),
        Some(ToolChoice::Required) => choice.field("type", "any"),
        Some(ToolChoice::Named(name)) => choice.field("type", "tool").field("name", name),
        Some(ToolChoice::Custom(custom)) => choice.merge(&custom.data),
        Some(ToolChoice::None) => choice.field("type", "none"),
    }
    .field("disable_parallel_tool_use", one_at_a_time);
}
