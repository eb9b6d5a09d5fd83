//! What the host must know of a relayed answer.

use serde::Deserialize;
use tolmach_sdk::{
    Decoder, Error, Events, FinishReason, Frame, Result, VendorError,
    json::{self, RawValue, Str},
    openai,
    relay::{Status, Watcher},
};

use crate::answer::{Answer, finished_status};

pub struct Response {
    is_stored: bool,
    provider_type: String,
}

/// An event, a response or an item.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Summary<'a> {
    #[serde(rename = "type")]
    kind: Option<Str<'a>>,
    id: Option<Str<'a>>,
    #[serde(deserialize_with = "json::lenient")]
    model: Option<Str<'a>>,
    #[serde(deserialize_with = "json::lenient")]
    status: Option<Str<'a>>,
    usage: Option<&'a RawValue>,
    error: Option<&'a RawValue>,
    output: Option<&'a RawValue>,
    #[serde(alias = "item")]
    response: Option<Box<Summary<'a>>>,
}

impl Response {
    pub fn new(is_stored: bool, provider_type: String) -> Self {
        Self { is_stored, provider_type }
    }

    /// Reads the finished response out of the `text` of an event or a body. `implied` is its status if it states none.
    fn conclude(&self, response: &Summary, text: &str, implied: Option<&str>, out: &mut Events) -> Result<()> {
        out.usage(response.usage.map(openai::usage).unwrap_or_default());
        let status = response.status.as_deref().or(implied).or(response.output.map(|_| "completed"));
        let status = finished_status(status, response.error.is_some(), text)?;
        out.start(response.model.as_deref(), response.id.as_deref());
        let finish =
            out.finish(if status == "completed" { FinishReason::Stop } else { FinishReason::Other }, Some(status));
        if self.is_stored {
            let items: Vec<Summary> = response.output.and_then(|list| json::parse(list.get()).ok()).unwrap_or_default();
            let ids: Vec<_> = [response].into_iter().chain(&items).filter_map(|it| it.id.as_deref()).collect();
            finish.extra.push(("tolmach/stored".into(), json::to_string(ids)));
        }
        Ok(())
    }
}

impl Watcher for Response {
    fn frame(&mut self, frame: Frame, status: &mut Status, out: &mut Events) -> Result<()> {
        if frame.data == "[DONE]" {
            return out.done();
        }
        // Some gateways leave the events unnamed.
        let unnamed = if matches!(frame.name, "" | "message") { frame.json()? } else { Summary::default() };
        let name = unnamed.kind.as_deref().unwrap_or(frame.name);
        let subject = || Ok::<_, Error>(frame.json::<Summary>()?.response.unwrap_or_default());
        match name.strip_prefix("response.").unwrap_or(name) {
            "output_item.added" => {
                let kind = subject()?.kind.unwrap_or_default();
                status.is_reasoning = &*kind == "reasoning";
                status.has_content |= !matches!(&*kind, "message" | "reasoning");
            }
            // These repeat the request's tools, so they are not read. The host knows the model that it asked for.
            "created" | "queued" | "in_progress" => {}
            "content_part.added" | "reasoning_summary_part.added" | "output_item.done" | "keepalive" | "ping" => {}
            word @ ("completed" | "incomplete" | "failed" | "cancelled" | "done") => {
                self.conclude(&*subject()?, frame.data, Some(word).filter(|word| *word != "done"), out)?;
                status.is_complete = true;
            }
            "error" => return Err(VendorError::parse(frame.data).into()),
            "" => VendorError::check(frame.data)?,
            _ => status.has_content |= name.starts_with("response."),
        }
        Ok(())
    }

    fn whole(&mut self, body: &str, out: &mut Events) -> Result<()> {
        self.conclude(&json::parse(body)?, body, None, out)
    }

    fn translator(&self) -> Option<Box<dyn Decoder>> {
        Some(Box::new(Answer::new(self.is_stored, self.provider_type.clone(), None)))
    }
}
