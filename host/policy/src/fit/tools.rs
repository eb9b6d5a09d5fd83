//! The schemas of tools.

use std::collections::BTreeSet;

use tolmach_core::{Error, Function, Request, Result, ToolKind};

use super::{
    Fitted,
    schema::{self, Obstacle, Rewritten, Subset},
};

pub fn fit(request: &mut Request, subset: &Subset, fitted: &mut Fitted) -> Result<()> {
    let mut loosened = Loosened::default();
    for tool in &mut request.tools {
        let ToolKind::Function(function) = &mut tool.kind else { continue };
        let rewritten = rewrite(function, subset, fitted).map_err(|obstacle| of_tool(&function.name, &obstacle))?;
        let Some(Rewritten { schema, cut, forms }) = rewritten else { continue };
        function.parameters = schema;
        loosened.add(cut);
        if let Some(forms) = forms.filter(|_| subset.ignores_root_description) {
            let description = function.description.get_or_insert_default();
            description.push_str(if description.is_empty() { "" } else { "\n\n" });
            description.push_str(&forms);
        }
    }
    loosened.report(fitted);
    Ok(())
}

fn rewrite(function: &mut Function, subset: &Subset, fitted: &mut Fitted) -> Result<Option<Rewritten>, Obstacle> {
    if let Some(rules) = subset.strict_tools.filter(|_| function.strict == Some(true)) {
        match schema::fit(function.parameters.as_str(), &rules) {
            Err(Obstacle::Inexpressible(what)) => {
                function.strict = None;
                let name = &function.name;
                fitted.changed(format!("the schema of `{name}` is not enforced: the provider can't enforce {what}"));
            }
            outcome => return outcome,
        }
    }
    schema::fit(function.parameters.as_str(), &subset.tools)
}

fn of_tool(name: &str, obstacle: &Obstacle) -> Error {
    obstacle.to_error(&format!("the schema of the tool `{name}`"))
}

/// The keywords that were cut from any of a request's tools, for one warning.
#[derive(Default)]
pub struct Loosened(BTreeSet<String>);

impl Loosened {
    pub fn add(&mut self, keywords: BTreeSet<String>) {
        self.0.extend(keywords);
    }

    pub fn report(self, fitted: &mut Fitted) {
        if !self.0.is_empty() {
            let keywords = Vec::from_iter(self.0).join("`, `");
            fitted.changed(format!("tools' schemas were loosened where the provider doesn't take their `{keywords}`"));
        }
    }
}
