//! Tools. Whatever the client runs is a plain function to the provider, wherever and however it was declared.

mod choice;
mod definitions;
mod forms;
mod names;
mod switches;

use std::collections::{HashMap, HashSet};

pub use forms::Form;
pub use names::{Alias, Names};
use tolmach_core::{Result, Tool, ToolKind};

use self::switches::{Selector, Switches};
use super::input::cache_mark;
use crate::{
    call::Target,
    read::{Fields, Text, brief, invalid, unsupported},
};

/// The name is repeated for each of its tools.
const MAX_NAMESPACE_BYTES: usize = 256;

/// A request's tools, in the order in which they were first declared. So a later turn can only add to the end.
#[derive(Default)]
pub struct Toolbox {
    pub names: Names,
    entries: Vec<Entry>,
    /// Each function's place in `entries`, by the model's name for it.
    places: HashMap<String, usize>,
    described_namespaces: HashSet<String>,
    switches: Switches,
    /// Whether a tool that the vendor runs was left out.
    left_out: bool,
}

struct Entry {
    tool: Tool,
    /// What the tool's namespace is for. Only the first of its tools says.
    preface: Option<String>,
    selectors: Vec<Selector>,
}

impl Toolbox {
    /// Adds tools or redefines them, and gives the names by which the model knows them.
    pub fn declare(&mut self, definitions: Vec<Fields>, target: &mut Target) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for mut fields in definitions {
            if fields.peek::<Text>("type")?.as_deref() != Some("namespace") {
                names.extend(self.add(fields, None, &mut None, target)?);
                continue;
            }
            let namespace: String = fields.need("name")?;
            if namespace.len() > MAX_NAMESPACE_BYTES {
                return Err(invalid(format_args!("a namespace's `name` is over {MAX_NAMESPACE_BYTES} bytes")));
            }
            let about = fields.take::<String>("description")?.filter(|about| !about.is_empty());
            let about = about.filter(|_| !self.described_namespaces.contains(&namespace));
            let mut preface = about.map(|about| format!("About the `{namespace}` tools: {about}"));
            for member in fields.need::<Vec<Fields>>("tools")? {
                names.extend(self.add(member, Some(&namespace), &mut preface, target)?);
            }
            self.described_namespaces.insert(namespace);
            fields.skip(&["type"]);
            target.discard("tools[].", &fields);
        }
        Ok(names)
    }

    fn add(
        &mut self,
        mut fields: Fields,
        namespace: Option<&str>,
        preface: &mut Option<String>,
        target: &mut Target,
    ) -> Result<Option<String>> {
        let kind: Text = fields.need("type")?;
        let Some((form, mut function)) = definitions::read(&kind, &mut fields, target)? else {
            return self.add_vendor_tool(&kind, &fields, target).map(|()| None);
        };
        let name = self.names.of(Alias { namespace: namespace.map(Into::into), name: function.name, form });
        function.name = name.clone();
        self.names.note_parameters(&function);
        // Offering it from the start keeps the prefix of later turns the same.
        if fields.take("defer_loading")? == Some(true) {
            target.ignore("tools[].defer_loading", "the model is offered every tool that it has been told of");
        }
        let tool = Tool { cache: cache_mark(&mut fields)?, ..ToolKind::Function(function).into() };
        target.discard("tools[].", &fields);

        let own = Selector::Function(name.clone());
        self.switches.set(own.clone(), true);
        if let Some(&place) = self.places.get(&name) {
            self.entries[place].tool = tool;
        } else {
            let selectors = namespace.map(|name| Selector::Namespace(name.into())).into_iter().chain([own]).collect();
            self.places.insert(name.clone(), self.entries.len());
            self.entries.push(Entry { tool, preface: preface.take(), selectors });
        }
        Ok(Some(name))
    }

    fn add_vendor_tool(&mut self, kind: &str, fields: &Fields, target: &mut Target) -> Result<()> {
        // No tool is deferred, so the vendor's search has nothing to find.
        if target.is_native() && kind != "tool_search" {
            let own = Selector::VendorTool(self.entries.len());
            self.switches.set(own.clone(), true);
            let tool = ToolKind::Custom(target.custom("tool", fields.whole_json()?)).into();
            self.entries.push(Entry { tool, preface: None, selectors: vec![own] });
            return Ok(());
        }
        // The client runs it, and can do nothing without it.
        if kind.starts_with("computer") {
            return Err(unsupported(format_args!("this provider has no tool of type `{kind}`")));
        }
        self.left_out = true;
        target.warn("ignored-setting", format!("the tool `{}` was left out: this provider can't run it", brief(kind)));
        Ok(())
    }
}

impl Entry {
    fn into_tool(mut self) -> Tool {
        if let (Some(preface), ToolKind::Function(function)) = (self.preface, &mut self.tool.kind) {
            let own = function.description.take().map(|own| own + "\n\n").unwrap_or_default();
            function.description = Some(own + &preface);
        }
        self.tool
    }
}
