//! The voice for a request that names none. The vendor requires one, and retires its stock voices.

use serde::Deserialize;
use tolmach_sdk::{ErrorCode, Events, Job, Result, http::Io, json};

use crate::Speaking;

/// The stock voice that the vendor's own examples use.
const DEFAULT_VOICE: &str = "JBFqnCBsd6RMkjVDRZzb";

#[derive(Deserialize)]
struct Voices {
    voices: Vec<Voice>,
}

#[derive(Deserialize)]
struct Voice {
    voice_id: String,
}

/// Speaks with the default voice, or with another stock voice if the account lacks that one.
pub fn with_default(speaking: Speaking) -> Result<Job> {
    let mut job = speaking.with(DEFAULT_VOICE)?;
    let mut spare = Some(speaking);
    Ok(Job::task(move |io: &mut Io, out: &mut Events| {
        let Err(mut error) = job.step(io, out) else { return Ok(()) };
        let is_gone = error.vendor_code.as_deref() == Some("voice_not_found");
        let Some(speaking) = spare.take().filter(|_| is_gone) else { return Err(error) };
        let Some(voice) = stock_voice(&speaking, io)? else {
            error.message = "the account lacks the default voice: name one, or set the option `voice`".into();
            return Err(error);
        };
        out.warn("changed-setting", format!("the account lacks the default voice, so `{voice}` speaks"));
        job = speaking.with(&voice)?;
        Ok(())
    }))
}

/// Never one of the account's own, which may be a clone of a person's.
fn stock_voice(speaking: &Speaking, io: &mut Io) -> Result<Option<String>> {
    let list = match io.fetch(speaking.config.get("/v2/voices").query("voice_type", Some("default"))) {
        // A key may be good for speech alone.
        Err(error) if error.code == ErrorCode::Auth => return Ok(None),
        list => list?,
    };
    Ok(json::parse::<Voices>(&list)?.voices.into_iter().next().map(|voice| voice.voice_id))
}
