//! The tools that a model may call.

mod arguments;
mod mcp;
mod output;
mod process;
mod remote;
mod transport;

use std::{collections::BTreeMap, fmt::Display, panic::AssertUnwindSafe, sync::Arc, time::Duration};

use futures_util::{FutureExt, future::BoxFuture};
use jsonschema::Validator;
pub use mcp::McpConnection;
pub(crate) use mcp::SERVER_SEPARATOR;
pub(crate) use remote::Remote;
use schemars::{JsonSchema, generate::SchemaSettings};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use tolmach_core::{Function, ToolCall, ToolOutput, ToolResult, lenient};

use self::arguments::Arguments;
use crate::{AgentConfig, AgentSetupError};

/// The longest name that every vendor takes.
const MAX_NAME_BYTES: usize = 64;
/// How many of the faults in a call's arguments the model is told.
const MAX_FAULTS: usize = 5;

/// What a tool gave, or what it said of its failure.
type Reply = Result<Vec<ToolOutput>, Vec<ToolOutput>>;
/// Takes the arguments as JSON text, since a `Value` would round long numbers.
type Handler = Box<dyn Fn(String) -> BoxFuture<'static, Reply> + Send + Sync>;

/// The tools that a model may call.
#[derive(Default)]
pub struct Toolbox(BTreeMap<String, Entry>);

struct Entry {
    definition: Function,
    validator: Validator,
    handler: Handler,
}

/// A call of a known tool, with arguments that fit its schema.
pub(crate) struct Checked<'a> {
    /// With its arguments written as the tool will get them: a key that came twice can't hide a value from an approver.
    pub call: ToolCall,
    handler: &'a Handler,
}

impl Toolbox {
    /// Adds a function whose argument is a struct. A string that it returns goes to the model as it is, and any other
    /// value as JSON.
    pub fn function<A, R, E, F>(
        &mut self,
        name: &str,
        description: &str,
        function: impl Fn(A) -> F + Send + Sync + 'static,
    ) -> Result<(), AgentSetupError>
    where
        A: DeserializeOwned + JsonSchema + Send,
        R: Serialize,
        E: Display,
        F: Future<Output = Result<R, E>> + Send,
    {
        // Not every vendor follows references.
        let mut settings = SchemaSettings::default();
        settings.inline_subschemas = true;
        settings.meta_schema = None;
        let schema = settings.into_generator().into_root_schema_for::<A>().to_value();
        let function = Arc::new(function);
        let handler = move |arguments: String| {
            let function = function.clone();
            let reply = async move {
                let arguments: A = lenient::from_str(&arguments).map_err(failure)?;
                let json = serde_json::to_string(&function(arguments).await.map_err(failure)?).map_err(failure)?;
                Ok(vec![ToolOutput::Text(serde_json::from_str(&json).unwrap_or(json))])
            };
            reply.boxed()
        };
        self.add(name.to_owned(), Some(description.to_owned()), schema, Box::new(handler))
    }

    pub(crate) fn definitions(&self) -> impl Iterator<Item = &Function> {
        self.0.values().map(|entry| &entry.definition)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The call, ready to run, or what to tell the model instead.
    pub(crate) fn check(&self, call: &ToolCall) -> Result<Checked<'_>, String> {
        let entry = self.0.get(&call.name).ok_or_else(|| {
            let names: Vec<_> = self.0.keys().map(String::as_str).collect();
            format!("There is no such tool. The tools are: {}.", names.join(", "))
        })?;
        // Models write nothing at all for a tool that takes nothing.
        let text = if call.arguments.trim().is_empty() { "{}" } else { &call.arguments };
        let Arguments { value, json } =
            Arguments::read(text).map_err(|error| format!("The arguments are not a JSON object: {error}."))?;
        let faults = entry.validator.iter_errors(&value).take(MAX_FAULTS);
        let faults: Vec<_> =
            faults.map(|fault| format!("arguments{}: {}", fault.instance_path(), fault.masked())).collect();
        if !faults.is_empty() {
            return Err(format!("The arguments don't fit the tool's schema. {}.", faults.join("; ")));
        }
        let call = ToolCall { arguments: json, ..call.clone() };
        Ok(Checked { call, handler: &entry.handler })
    }

    fn add(
        &mut self,
        name: String,
        description: Option<String>,
        schema: Value,
        handler: Handler,
    ) -> Result<(), AgentSetupError> {
        let refuse = |problem: String| AgentSetupError::Tool { tool: name.clone(), problem };
        if name.is_empty() || name.len() > MAX_NAME_BYTES || !name.chars().all(suits_a_name) {
            return Err(refuse(format!("needs a name of at most {MAX_NAME_BYTES} letters, digits, `_` and `-`")));
        }
        if self.0.contains_key(&name) {
            return Err(refuse("is there twice".into()));
        }
        if schema.get("type").is_some_and(|kind| kind != "object") {
            return Err(refuse("must take an object".into()));
        }
        // The lighter `boon` refuses a pattern with a lookahead, as Zod writes for an email address, and with it the tool.
        // This validator limits backtracking, and without its default features it fetches no `$ref`.
        let validator = jsonschema::validator_for(&schema)
            .map_err(|error| AgentSetupError::Schema { tool: name.clone(), source: error.into() })?;
        let definition = Function { name: name.clone(), description, parameters: schema.into(), strict: None };
        self.0.insert(name, Entry { definition, validator, handler });
        Ok(())
    }
}

impl Checked<'_> {
    /// Runs the tool. Whatever becomes of it is a result.
    pub async fn run(self, config: &AgentConfig) -> ToolResult {
        let seconds = config.tool_timeout;
        let running = AssertUnwindSafe((self.handler)(self.call.arguments)).catch_unwind();
        let reply = match tokio::time::timeout(Duration::from_secs(seconds.into()), running).await {
            Ok(Ok(reply)) => reply,
            Ok(Err(_panic)) => Err(failure("The tool crashed.")),
            Err(_) => Err(failure(format_args!("The tool timed out after {seconds} s. It may have taken effect."))),
        };
        let is_error = reply.is_err();
        let (Ok(whole) | Err(whole)) = reply;
        let output = output::limit(whole, config.max_tool_output);
        ToolResult { call_id: self.call.id, name: self.call.name, output, is_error }
    }
}

fn failure(error: impl Display) -> Vec<ToolOutput> {
    vec![ToolOutput::Text(error.to_string())]
}

fn suits_a_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-')
}
