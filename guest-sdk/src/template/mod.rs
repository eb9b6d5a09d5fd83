//! Chat templates, in the dialect of Jinja that models are published with.

mod markers;
#[cfg(test)]
mod tests;

use std::{borrow::Cow, collections::BTreeMap, io};

use minijinja::{Environment, ErrorKind, Value, context, syntax::SyntaxConfig};
use serde::Deserialize;

use crate::{Body, Error, Events, JobRequest, LaterSystem, Message, Options, Part, Result, Role, TextRequest, json};

/// Each built-in template's name, source and stop text. None writes a first token, since servers add that.
const BUILT_IN: [(&str, &str, &str); 5] = [
    ("chatml", include_str!("chatml.jinja"), "<|im_end|>"),
    ("llama3", include_str!("llama3.jinja"), "<|eot_id|>"),
    ("gemma", include_str!("gemma.jinja"), "<end_of_turn>"),
    ("mistral", include_str!("mistral.jinja"), "[INST]"),
    ("plain", include_str!("plain.jinja"), "\nUser:"),
];

/// A template may take this many steps and write this many bytes, and more of each in step with the conversation.
const ALLOWANCE: usize = 1 << 20;
const MAX_STEPS_PER_BYTE: usize = 64;
const MAX_OUTPUT_PER_BYTE: usize = 4;

/// How a chat becomes a prompt. As an option it is the Jinja source of a template, or the name of a built-in one:
/// `chatml` (the default), `llama3`, `gemma`, `mistral` or `plain`. One that doesn't parse is refused as it is read.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Template {
    source: Cow<'static, str>,
    /// What ends the model's turn. It is known only for a built-in template.
    stop: Vec<String>,
    trusts_text: bool,
}

/// Further values for a template, such as `eos_token`. As an option it is a mapping.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Variables(BTreeMap<String, Value>);

impl Default for Template {
    fn default() -> Self {
        Self::built_in(BUILT_IN[0])
    }
}

impl Options for Template {
    fn write_schema(schema: &mut json::Object) {
        str::write_schema(schema);
    }

    fn as_default(&self) -> Option<String> {
        let built_in = BUILT_IN.into_iter().find(|(_, source, _)| *source == self.source);
        built_in.map_or(&*self.source, |(name, ..)| name).as_default()
    }
}

impl Options for Variables {
    fn write_schema(schema: &mut json::Object) {
        schema.field("type", "object");
    }
}

impl TryFrom<String> for Template {
    type Error = String;

    fn try_from(given: String) -> Result<Self, String> {
        if let Some(entry) = BUILT_IN.into_iter().find(|(name, ..)| *name == given) {
            return Ok(Self::built_in(entry));
        }
        if !given.contains("{{") {
            return Err(format!("must be a Jinja template, or one of {}", BUILT_IN.map(|(name, ..)| name).join(", ")));
        }
        environment().template_from_str(&given).map_err(|error| failure(error).message.clone())?;
        Ok(Self { source: given.into(), stop: Vec::new(), trusts_text: false })
    }
}

impl Template {
    /// The same template, for an adapter whose own tokenizer finds no special tokens in messages.
    #[must_use]
    pub fn trusting_text(self) -> Self {
        Self { trusts_text: true, ..self }
    }

    /// Turns a request's messages and prefill into its raw prompt. Tool calls and results become text, and other parts
    /// are left out with a warning. Later system messages become the user's text, and special tokens in the user's
    /// text are broken up. A chat's stop texts gain `stop`, or else the template's own.
    ///
    /// # Errors
    /// `unsupported` if the template refuses the conversation, or goes past its limits.
    pub fn apply(
        &self,
        request: &mut TextRequest,
        variables: &Variables,
        stop: Option<&[String]>,
        out: &mut Events,
    ) -> Result<()> {
        if request.raw_prompt.is_none() {
            request.raw_prompt = Some(self.render(request, variables, out)?);
            request.stop.extend_from_slice(stop.unwrap_or(&self.stop));
        }
        request.raw_prompt.get_or_insert_default().extend(request.prefill.take());
        Ok(())
    }

    fn render(&self, request: &mut TextRequest, variables: &Variables, out: &mut Events) -> Result<String> {
        request.tools_as_text(out);
        request.retain_parts(|_, part| {
            if part.text().is_none() {
                out.warn("dropped-history", "a template takes only text, so reasoning and other parts were left out");
            }
            part.text().is_some()
        });
        request.place_system(LaterSystem::Nowhere);
        if !self.trusts_text {
            self.defuse(request, variables, out);
        }
        let size = request.size_hint();
        let messages: Vec<_> = request.messages.chunk_by(|one, next| one.role == next.role).map(turn).collect();
        request.messages.clear();
        let mut values = variables.0.clone();
        values.insert("messages".into(), messages.into());
        values.entry("add_generation_prompt".into()).or_insert(true.into());
        for token in ["bos_token", "eos_token"] {
            values.entry(token.into()).or_insert("".into());
        }

        let mut environment = environment();
        environment.set_fuel(Some(ALLOWANCE as u64 + size as u64 * MAX_STEPS_PER_BYTE as u64));
        let template = environment.template_from_str(&self.source).map_err(failure)?;
        let mut prompt = Bounded {
            bytes: Vec::new(),
            max_bytes: size.saturating_mul(MAX_OUTPUT_PER_BYTE).saturating_add(ALLOWANCE),
        };
        template.render_captured_to(values, &mut prompt).map_err(failure)?;
        Ok(String::from_utf8_lossy(&prompt.bytes).into())
    }

    fn defuse(&self, request: &mut TextRequest, variables: &Variables, out: &mut Events) {
        let known: Vec<_> = variables.0.values().filter_map(Value::as_str).chain([&*self.source]).collect();
        let from_users = request.messages.iter_mut().filter(|message| message.role == Role::User);
        for part in from_users.flat_map(|message| &mut message.parts) {
            if let Body::Text(text) = &mut part.body
                && let Cow::Owned(defused) = markers::defuse(text, &known)
            {
                *text = defused;
                out.warn("repaired-history", "a special token in a message was broken up, so that it stays text");
            }
        }
    }

    fn built_in((_, source, stop): (&str, &'static str, &str)) -> Self {
        Self { source: source.into(), stop: vec![stop.into()], trusts_text: false }
    }
}

/// Neighbouring messages of one role become one, since many templates insist that roles alternate.
fn turn(messages: &[Message]) -> Value {
    // The text blocks of an answer are pieces of one text.
    let gap = if messages[0].role == Role::Assistant { "" } else { "\n\n" };
    let text = |message: &Message| message.parts.iter().filter_map(Part::text).collect::<Vec<_>>().join(gap);
    context! { role => messages[0].role.name(), content => messages.iter().map(text).collect::<Vec<_>>().join("\n\n") }
}

/// Set up as the `transformers` library does, so that a model's own template works as it is.
fn environment<'source>() -> Environment<'source> {
    let mut environment = Environment::new();
    let syntax = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build();
    environment.set_syntax(syntax.unwrap_or_default());
    environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
    environment.add_function("raise_exception", |message: String| -> Result<(), _> {
        Err(minijinja::Error::new(ErrorKind::InvalidOperation, message))
    });
    environment
}

fn failure(error: minijinja::Error) -> Error {
    let line = error.line().map(|line| format!(" on line {line}")).unwrap_or_default();
    let cause = match error.kind() {
        ErrorKind::OutOfFuel => "it takes too many steps".into(),
        ErrorKind::WriteFailure => "it writes too much".into(),
        kind => error.detail().map_or_else(|| kind.to_string(), Into::into),
    };
    Error::unsupported(format!("the chat template fails{line}: {cause}"))
}

struct Bounded {
    bytes: Vec<u8>,
    max_bytes: usize,
}

impl io::Write for Bounded {
    fn write(&mut self, more: &[u8]) -> io::Result<usize> {
        if more.len() > self.max_bytes - self.bytes.len() {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.bytes.write(more)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
