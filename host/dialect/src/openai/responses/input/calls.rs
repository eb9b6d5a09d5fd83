//! Calls to the tools that the client runs, and their results.

use tolmach_core::{Part, Result, Role, ToolCall};

use super::{Conversation, content};
use crate::{
    openai::responses::tools::{Alias, Form},
    read::{Fields, Text, required, tool_result},
};

impl Conversation<'_> {
    /// Takes in an item if it is a call or a result, and gives whether it was.
    pub(super) fn call_or_result(&mut self, kind: &str, item: &mut Fields) -> Result<bool> {
        let call = Form::ALL.into_iter().find(|form| form.call_type() == kind);
        let Some(form) = call.or_else(|| Form::ALL.into_iter().find(|form| form.result_type() == kind)) else {
            return Ok(false);
        };
        if form == Form::Search && !is_run_by_client(item)? {
            // The tools that the vendor found stay callable.
            self.declare(item.peek("tools")?.unwrap_or_default())?;
            return Ok(false);
        }
        skip_defaults(item)?;
        let mut part = if call.is_some() { self.call(form, item)? } else { self.result(form, item)? };
        part.cache = part.cache.or(content::cache_mark(item)?);
        self.turn(if call.is_some() { Role::Assistant } else { Role::User }).push(part);
        Ok(true)
    }

    fn call(&mut self, form: Form, item: &mut Fields) -> Result<Part> {
        let name = self.toolbox.names.of_call(Alias::read(form, item)?);
        Ok(ToolCall { id: item.need("call_id")?, name, arguments: form.read_arguments(item)? }.into())
    }

    fn result(&mut self, form: Form, item: &mut Fields) -> Result<Part> {
        let call_id = match (item.take("call_id")?, form) {
            (Some(call_id), _) => call_id,
            (None, Form::LocalShell) => required(item.peek("id")?, "call_id")?,
            (None, Form::Function) if item.has("name") => return self.unprompted(item),
            (None, _) => required(None, "call_id")?,
        };
        // They repeat what the call says.
        item.skip(&["name", "namespace", "max_output_length"]);
        let status = item.peek::<Text>("status")?;
        let failed = status.as_deref() == Some("failed");
        let output = match form {
            Form::Function | Form::Text | Form::LocalShell => content::parts(item.need("output")?, self.target)?,
            Form::Search => vec![found(&self.declare(item.need("tools")?)?).into()],
            Form::Shell => vec![required(item.take_json("output")?, "output")?.as_str().into()],
            Form::Patch => {
                let log = item.take::<String>("output")?.filter(|log| !log.is_empty());
                vec![log.as_deref().or(status.as_deref()).unwrap_or("completed").into()]
            }
        };
        tool_result(call_id, String::new(), failed, output)
    }

    /// What a tool says with no call to answer. Other wires have only the user's turn for it.
    fn unprompted(&mut self, item: &mut Fields) -> Result<Part> {
        let name = self.toolbox.names.of_call(Alias::read(Form::Function, item)?);
        let mut parts = vec![format!("The tool `{name}` reports:").into()];
        parts.extend(content::parts(item.need("output")?, self.target)?);
        let last = parts.remove(parts.len() - 1);
        self.turn(Role::User).extend(parts);
        Ok(last)
    }
}

fn is_run_by_client(item: &Fields) -> Result<bool> {
    Ok(item.peek::<Text>("execution")?.map_or_else(|| item.has("call_id"), |execution| &*execution == "client"))
}

/// Counts as read the fields that only say that this is an ordinary call.
fn skip_defaults(item: &mut Fields) -> Result<()> {
    item.skip(&["execution"]);
    for (name, ordinary) in [("caller", "direct"), ("environment", "local")] {
        if item.peek::<Fields>(name)?.unwrap_or_default().peek::<Text>("type")?.as_deref() == Some(ordinary) {
            item.skip(&[name]);
        }
    }
    content::skip_if_empty(item, "encrypted_function_args")
}

/// The result of a search. The tools' definitions are with the request's other tools.
fn found(names: &[String]) -> String {
    if names.is_empty() {
        return "No tools were found.".into();
    }
    format!("These tools can now be called: {}", names.join(", "))
}
