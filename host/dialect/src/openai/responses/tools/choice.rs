//! `tool_choice`, and the tools that it leaves.

use std::collections::HashSet;

use tolmach_core::{Request, Result, ToolChoice};

use super::{Entry, Names, Toolbox, switches::Selector};
use crate::{
    call::Target,
    read::{Fields, Text, TextOr, invalid, required, unsupported},
};

impl Toolbox {
    /// Gives a request its tools and its choice among them. What remains is needed to write the answer.
    pub fn offer(
        mut self,
        choice: Option<TextOr<Fields>>,
        request: &mut Request,
        target: &mut Target,
    ) -> Result<Names> {
        self.entries.retain(|entry| self.switches.is_on(&entry.selectors));
        let choice = match choice {
            Some(TextOr::Text(word)) => Some(mode(&word)?),
            Some(TextOr::Other(fields)) => Some(self.choose(fields, target)?),
            None => None,
        };
        request.tools = self.entries.into_iter().map(Entry::into_tool).collect();
        request.tool_choice = match choice {
            Some(ToolChoice::Auto | ToolChoice::None) if request.tools.is_empty() => None,
            Some(ToolChoice::Required) if request.tools.is_empty() && self.left_out => {
                return Err(unsupported("`tool_choice` requires a tool, and this provider can run none of these"));
            }
            choice => choice,
        };
        Ok(self.names)
    }

    fn choose(&mut self, mut fields: Fields, target: &mut Target) -> Result<ToolChoice> {
        let kind: Text = required(fields.peek("type")?, "tool_choice.type")?;
        let choice = if &*kind == "allowed_tools" {
            fields.skip(&["type"]);
            self.allow(fields.need("tools")?, target)?;
            mode(fields.take::<Text>("mode")?.as_deref().unwrap_or("auto"))?
        } else if let Some(Selector::Function(name)) = self.select(&mut fields)? {
            ToolChoice::Named(name)
        } else if target.is_native() {
            return Ok(ToolChoice::Custom(target.custom("tool-choice", fields.whole_json()?)));
        } else {
            return Err(unsupported(format_args!("`tool_choice` forces `{}`, which this provider can't run", &*kind)));
        };
        target.discard("tool_choice.", &fields);
        Ok(choice)
    }

    /// Other wires can't show a tool and forbid it, so the tools that are not allowed go.
    fn allow(&mut self, references: Vec<Fields>, target: &mut Target) -> Result<()> {
        let mut allowed = HashSet::new();
        for mut reference in references {
            if let Some(selector) = self.select(&mut reference)? {
                allowed.insert(selector);
            } else {
                self.left_out = true;
                target.warn("ignored-setting", "the vendor's tools in `tool_choice.tools` were left out".into());
            }
        }
        self.entries.retain(|entry| entry.selectors.iter().any(|selector| allowed.contains(selector)));
        Ok(())
    }
}

fn mode(word: &str) -> Result<ToolChoice> {
    match word {
        "auto" => Ok(ToolChoice::Auto),
        "none" => Ok(ToolChoice::None),
        "required" => Ok(ToolChoice::Required),
        _ => Err(invalid("`tool_choice` must be `auto`, `none`, `required` or an object")),
    }
}
