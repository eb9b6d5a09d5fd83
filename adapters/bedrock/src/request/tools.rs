//! The tools on offer, and the choice among them.

use tolmach_sdk::{
    json::{Object, Raw},
    *,
};

use super::Converse;

/// Converse has no way to forbid calls but to offer no tools, and it then rejects a history that has any.
pub fn fit(request: &mut TextRequest, out: &mut Events) {
    if request.tool_choice == Some(ToolChoice::None) {
        request.tools.clear();
    }
    if !request.tools.is_empty() {
        return;
    }
    request.tools_as_text(out);
    request.retain_parts(|_, part| {
        let Body::Custom(block) = &part.body else { return true };
        let fields = json::fields(&block.data).unwrap_or_default();
        let is_tool = fields.iter().any(|(name, _)| matches!(&**name, "toolUse" | "toolResult"));
        if is_tool {
            out.warn("dropped-history", "no tools are on offer, so those that the vendor ran earlier were left out");
        }
        !is_tool
    });
}

impl Converse {
    pub(super) fn tools(&self, body: &mut Object) {
        if self.request.tools.is_empty() {
            return;
        }
        let mut config = body.object("toolConfig");
        match &self.request.tool_choice {
            // Many models reject any choice, even the default.
            None | Some(ToolChoice::Auto | ToolChoice::None) => {}
            Some(ToolChoice::Required) => _ = config.object("toolChoice").object("any"),
            Some(ToolChoice::Named(name)) => _ = config.object("toolChoice").object("tool").field("name", name),
            Some(ToolChoice::Custom(custom)) => _ = config.field("toolChoice", Raw(&custom.data)),
        }
        let mut tools = config.array("tools");
        for tool in &self.request.tools {
            match &tool.kind {
                ToolKind::Function(function) => {
                    define(tools.object().object("toolSpec").merge_extra(&tool.extra, &self.config), function);
                }
                ToolKind::Custom(custom) => _ = tools.item(Raw(&custom.data)),
            }
            Self::cache_point(&mut tools, tool.cache);
        }
    }
}

fn define(spec: &mut Object, function: &Function) {
    spec.field("name", &function.name).field("description", function.description.as_ref().filter(|it| !it.is_empty()));
    spec.field("strict", function.strict.filter(|&strict| strict));
    spec.object("inputSchema").field("json", function.object_schema());
}
