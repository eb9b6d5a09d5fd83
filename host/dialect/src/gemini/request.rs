//! The body of a request for text.

use tolmach_core::{Request, Result};

use super::{
    WIRE,
    history::{self, Content},
    proto::{List, Proto},
    settings, tools,
};
use crate::{
    Context,
    call::Target,
    read::{self, Fields, Text, object, required, unsupported},
};

/// The fields that refer to what Google holds.
const HELD_STATE: [&str; 2] = ["cachedContent", "continuationToken"];

object! {
    struct Body<'a> {
        contents: List<Content<'a>>,
        tools: List<Fields<'a>>,
    }
}

pub struct Prompt {
    pub request: Request,
    pub target: Target,
    /// Whether the client asked to see the model's reasoning.
    pub shows_thoughts: bool,
}

pub fn read(body: &[u8], model: &str, context: &Context) -> Result<Prompt> {
    let body = read::body(body)?;
    prompt(body, Target::new(context, WIRE, Some(model.into()))?)
}

/// A count takes the contents alone, or a whole request.
pub fn read_count(body: &[u8], model: &str, context: &Context) -> Result<Prompt> {
    let mut body: Body = read::body(body)?;
    let mut target = Target::new(context, WIRE, Some(model.into()))?;
    let Some(whole) = body.rest.field("generateContentRequest")? else { return prompt(body, target) };
    for (name, is_given) in [("contents", body.contents.is_some()), ("tools", body.tools.is_some())] {
        if is_given {
            target.ignore(name, "`generateContentRequest` takes its place");
        }
    }
    body.rest.skip(&["model"]);
    target.discard("", &body.rest);
    prompt(whole, target)
}

fn prompt(mut body: Body, mut target: Target) -> Result<Prompt> {
    // The path names the model.
    body.rest.skip(&["model"]);
    if !target.is_native() {
        refuse_held_state(&mut body.rest)?;
    }
    let contents = read::non_empty(required(body.contents, "contents")?.0, "contents")?;
    let system = body.rest.field("systemInstruction")?;
    let mut request = Request::new(history::messages(system, contents, &mut target)?);
    if let Some(groups) = body.tools {
        request.tools = tools::read(groups.0, &mut target)?;
    }
    if let Some(config) = body.rest.field("toolConfig")? {
        tools::read_config(config, &mut request, &mut target)?;
    }
    let mut config: Fields = body.rest.field("generationConfig")?.unwrap_or_default();
    let shows_thoughts = settings::read_thinking(&mut config, &mut request, &mut target)?;
    settings::read(config, &mut request, &mut target)?;
    request.extra = target.forward(&mut body.rest)?;
    Ok(Prompt { request, target, shows_thoughts })
}

fn refuse_held_state(body: &mut Fields) -> Result<()> {
    for name in HELD_STATE {
        if body.field::<Text>(name)?.is_some_and(|value| !value.is_empty()) {
            return Err(unsupported(format_args!("`{name}` needs the Gemini provider that holds it")));
        }
    }
    Ok(())
}
