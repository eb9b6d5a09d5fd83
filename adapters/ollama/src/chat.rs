//! The steps of an answer: choosing a model, and asking it.

use tolmach_sdk::{http::Io, *};

use crate::{Ollama, models, reply::Reply, request::Think};

struct Chat {
    adapter: Ollama,
    config: Config,
    request: TextRequest,
    think: Option<Think>,
    exchange: Option<Job>,
}

impl Text for Ollama {
    fn generate(self, config: Config, mut request: TextRequest, out: &mut Events) -> Result<Job> {
        let is_strict = |tool: &Tool| matches!(&tool.kind, ToolKind::Function(it) if it.strict == Some(true));
        out.ignore([
            ("reasoning_budget", request.reasoning_budget.is_some_and(|tokens| tokens > 0)),
            ("parallel_tool_calls", request.parallel_tool_calls == Some(false)),
            ("strict", request.tools.iter().any(is_strict)),
        ]);
        request.ignore_schema_description(out);
        match request.tool_choice {
            None | Some(ToolChoice::Auto) => {}
            Some(ToolChoice::None) => request.tools.clear(),
            Some(_) => return Err(Error::unsupported("Ollama can't make a model call a tool")),
        }
        for media in request.messages.iter().flat_map(|message| &message.parts).flat_map(Part::media) {
            if media.family() != "image" || !matches!(media.source, MediaSource::Bytes(_)) {
                return Err(Error::unsupported("Ollama takes no media but the bytes of images"));
            }
        }
        request.retain_parts(|_, part| {
            let Body::Custom(custom) = &part.body else { return true };
            out.warn("dropped-history", format!("this wire can't send back `{}`", custom.kind));
            false
        });
        // The server gathers all system messages at the top for many models.
        request.place_system(LaterSystem::Nowhere);
        out.split_think_tags(&request);
        let think = Think::of(&request);
        if let (Some(asked), Some(Think::Level(sent))) = (&request.reasoning_effort, think)
            && asked != sent
        {
            out.warn("changed-setting", format!("this vendor has no reasoning effort `{asked}`, so it got `{sent}`"));
        }
        Ok(Job::task(Chat { adapter: self, config, request, think, exchange: None }))
    }
}

impl Task for Chat {
    fn step(&mut self, io: &mut Io, out: &mut Events) -> Result<()> {
        if let Some(exchange) = &mut self.exchange {
            return exchange.step(io, out).or_else(|error| self.recover(error, out));
        }
        self.request.model = Some(models::choose(&self.config, &self.request, io)?);
        self.ask()
    }
}

impl Chat {
    fn ask(&mut self) -> Result<()> {
        self.exchange = Some(Job::exchange(self.adapter.request(&self.config, &self.request, self.think)?, Reply));
        Ok(())
    }

    /// An effort is only tuning, so a model that refuses it is asked again with what it does take.
    fn recover(&mut self, mut error: Error, out: &mut Events) -> Result<()> {
        let says = |words| error.http_status == Some(400) && error.message.contains(words);
        if self.think.is_some() && says("does not support thinking") {
            out.warn("ignored-setting", "this model doesn't reason, so the effort was left out");
            self.think = None;
        } else if matches!(self.think, Some(Think::Level(_))) && says("think value") {
            out.warn("changed-setting", "this model has no such effort, so it reasons as it usually does");
            self.think = Some(Think::Switch(true));
        } else {
            if (!self.request.tools.is_empty() && says("does not support tools")) || says("does not support insert") {
                error.code = ErrorCode::Unsupported;
            }
            return Err(error);
        }
        self.ask()
    }
}
