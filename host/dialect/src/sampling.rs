//! The values of [`Sampling`], which have the same names wherever a dialect or its usual servers have them.

use serde_json::value::RawValue;
use tolmach_core::{Result, Sampling};

use crate::{
    call::Target,
    gemini::camel_case,
    read::{self, Fields},
};

/// Takes all of them but `logprobs`, which each dialect asks for in its own way.
pub fn read(fields: &mut Fields, target: &Target) -> Result<Sampling> {
    let mut sampling = Sampling::default();
    for &name in Sampling::NAMES.iter().filter(|name| **name != "logprobs") {
        let is_named = |(given, _): &(&str, _)| *given == name || camel_case(name).eq(given.chars());
        let Some((given, json)) = fields.unread().filter(is_named).last() else { continue };
        // A server of the client's own wire may know more than its adapter does, so it gets the field as it is.
        if target.is_native() && !target.profile.declares(&Sampling::capability(name)) {
            continue;
        }
        let given = given.to_owned();
        // It is vLLM's way to say that there is no limit.
        let json = if name == "top_k" && json.get() == "-1" { "0" } else { json.get() };
        match sampling.set(name, json) {
            Ok(_) => fields.skip(&[&given]),
            Err(_) if target.is_native() => {}
            Err(error) => return Err(read::unreadable(&given, &error)),
        }
    }
    Ok(sampling)
}

/// Takes all of them from a body of OpenAI's. `logprobs` is a switch in Chat Completions, and a count in Completions.
pub fn read_with_logprobs(fields: &mut Fields, target: &Target) -> Result<Sampling> {
    let top = fields.take::<u32>("top_logprobs")?;
    let logprobs = match fields.take::<&RawValue>("logprobs")?.map(RawValue::get) {
        None | Some("false") => top.filter(|count| *count > 0),
        Some("true") => top.or(Some(0)),
        Some(count) => Some(read::value("logprobs", count)?),
    };
    Ok(Sampling { logprobs, ..read(fields, target)? })
}
