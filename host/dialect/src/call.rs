//! What reading a request needs, and what it gives.

use std::sync::Arc;

use tolmach_core::{Custom, Extra, Job, Json, Profile, Result, Warning};

use crate::{
    Reply, anthropic, cache, extra,
    read::{Fields, brief, check_name_length},
    reply::{Form, Turn},
    seal,
};

/// The most warnings about one request's fields.
const MAX_WARNINGS: usize = 16;

const FOREIGN: &str = "the provider speaks another protocol";

/// A client's request, understood.
#[non_exhaustive]
pub struct Call {
    /// What to ask of the provider.
    pub job: Job,
    /// The conversation that it belongs to, if the body says.
    pub session: Option<String>,
    /// Turns the provider's events into the response.
    pub reply: Reply,
}

/// What reading a request needs from the outside.
pub struct Context<'a> {
    /// Identifies the response.
    pub stamp: Stamp,
    /// Gives the profile of the first choice of provider for a model's name.
    pub profile: &'a dyn Fn(Option<&str>) -> Result<Arc<Profile>>,
}

/// The random number and the time that a response's ids and dates are made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    /// Different for each request. It need not be secret.
    pub random: u128,
    /// When the request came.
    pub unix_seconds: u64,
}

impl Stamp {
    /// An id such as `msg_4f2a…`.
    pub fn id(self, prefix: &str) -> String {
        format!("{prefix}{:032x}", self.random)
    }
}

/// The provider that a request is translated for, and what could not be said to it.
pub(crate) struct Target {
    pub profile: Arc<Profile>,
    pub model: Option<String>,
    wire: &'static str,
    stamp: Stamp,
    pub warnings: Vec<Warning>,
    /// Whether the client expects its prompt to be cached though it marks nothing.
    pub expects_caching: bool,
}

impl Target {
    /// `wire` is the kind of the adapter that speaks as the client does.
    pub fn new(context: &Context, wire: &'static str, model: Option<String>) -> Result<Self> {
        let model = model.filter(|model| !model.is_empty());
        check_name_length(model.as_deref().unwrap_or_default(), "model")?;
        let profile = (context.profile)(model.as_deref())?;
        let expects_caching = wire != anthropic::WIRE;
        Ok(Self { profile, model, wire, stamp: context.stamp, warnings: Vec::new(), expects_caching })
    }

    /// The same, for a request that the vendors of several kinds of adapter take.
    pub fn among(context: &Context, wires: [&'static str; 2], model: Option<String>) -> Result<Self> {
        let target = Self::new(context, wires[0], model)?;
        let wire = wires.into_iter().find(|wire| *wire == target.profile.kind).unwrap_or(target.wire);
        Ok(Self { wire, ..target })
    }

    /// Whether the provider speaks the client's wire.
    pub fn is_native(&self) -> bool {
        self.profile.kind == self.wire
    }

    /// Something that only providers of the client's wire understand.
    pub fn custom(&self, name: &str, data: Json) -> Custom {
        Custom { kind: format!("{}/{name}", self.wire), data }
    }

    /// Takes the body's `extra`, and adds its unread fields if the provider can be expected to know them.
    pub fn forward(&mut self, fields: &mut Fields) -> Result<Extra> {
        let mut extra = extra::take(fields)?;
        if self.is_native() {
            extra::fill(&mut extra, &self.profile.provider_type, fields.unread())?;
            return Ok(extra);
        }
        if fields.has(extra::FIELD) {
            fields.skip(&[extra::FIELD]);
            self.ignore(extra::FIELD, "it must hold an object for each provider type");
        }
        self.ignore_each("", fields, FOREIGN);
        Ok(extra)
    }

    /// Warns of the unread fields of an object that has nowhere to carry them.
    pub fn discard(&mut self, place: &str, fields: &Fields) {
        self.ignore_each(place, fields, "it is not supported");
    }

    pub fn ignore(&mut self, name: &str, reason: &str) {
        self.warn("ignored-setting", format!("`{}` was ignored: {reason}", brief(name)));
    }

    /// Warns of a tool that the client's own vendor would run.
    pub fn leave_out_tool(&mut self, kind: &str) {
        self.warn("ignored-setting", format!("the tool `{}` was left out: {FOREIGN}", brief(kind)));
    }

    /// Warns if the field of this name holds a vendor's own signature, which translation can't pass on.
    pub fn check_signature(&mut self, signature: &str, name: &str) {
        if seal::is_foreign(signature) {
            self.warn("dropped-history", format!("another issuer's `{name}` was left out"));
        }
    }

    pub fn warn(&mut self, code: &str, message: String) {
        if self.warnings.len() < MAX_WARNINGS && self.warnings.iter().all(|warning| warning.message != message) {
            self.warnings.push(Warning::new(code, message));
        } else if self.warnings.len() == MAX_WARNINGS {
            self.warnings.push(Warning::new(code, "further warnings are left out"));
        }
    }

    pub fn call(mut self, mut job: Job, session: Option<String>, form: Form) -> Call {
        if let Job::Text(request) = &mut job {
            cache::fit(request, &mut self);
        }
        let asked = self.model.as_ref().or(self.profile.default_model.as_ref()).unwrap_or(&self.profile.name);
        let mut turn = Turn::new(self.stamp, asked.clone());
        turn.answer.warnings = self.warnings;
        *job.model_mut() = self.model;
        Call { job, session, reply: Reply::new(form, turn) }
    }

    fn ignore_each(&mut self, place: &str, fields: &Fields, reason: &str) {
        for (name, _) in fields.unread().take(MAX_WARNINGS + 1) {
            self.ignore(&format!("{place}{name}"), reason);
        }
    }
}
