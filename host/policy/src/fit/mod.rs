//! Brings a request into the form that its vendor takes, and says what the answer then owes the caller.

mod answer;
mod forced;
mod lessons;
mod media;
mod other_wire;
mod owed;
mod relayed;
mod response;
mod schema;
mod stop;
mod tools;
mod tuning;
mod undeclared;

use tolmach_core::{Error, ErrorCode, ModelFacts, Request, Result, Warning, capability};

pub use self::lessons::{Lesson, Lessons};
pub(crate) use self::{media::label_media, owed::Owed};
use self::{schema::Subset, tuning::Tuning};
use crate::{Defaults, Terms, printable};

/// The capabilities whose meaning is kept by other means for a model that lacks them.
const REPLACEABLE: [&str; 3] = [capability::TOOL_CHOICE, capability::JSON_SCHEMA, capability::JSON_OBJECT];

/// What fitting a request leaves for its answer.
#[derive(Debug, Default)]
pub struct Fitted {
    /// What was changed.
    pub warnings: Vec<Warning>,
    /// For a relayed request, the operator's defaults if they had to change.
    pub defaults: Option<Defaults>,
    pub(crate) owed: Owed,
}

impl Fitted {
    fn changed(&mut self, message: String) {
        self.warnings.push(Warning::new("changed-setting", printable(&message)));
    }

    fn left_out(&mut self, name: &str, why: &str) {
        self.warnings.push(Warning::new("ignored-setting", format!("`{name}` was left out: {why}")));
    }
}

impl Terms {
    /// Fits a request that has been [admitted](Self::admit), by its model's facts and the `lessons` about that model.
    /// Each step changes only what the vendor would not take.
    pub fn fit(&self, request: &mut Request, lessons: &[Lesson]) -> Result<Fitted> {
        let facts = self.profile.facts(request.model.as_deref()).unwrap_or_default();
        refuse_unsupported(request, &facts)?;
        let mut fitted = Fitted::default();
        undeclared::leave_out(request, &self.profile, &mut fitted);
        let asked = Tuning::of_request(request, &self.profile);
        let sent = asked.fitted(&facts, lessons, &mut fitted)?;
        if sent != asked {
            sent.write_request(&asked, request, &self.profile, &facts);
            stop::cut_in_host(asked.stop.get(sent.stop.len()..).unwrap_or_default(), &mut fitted);
        }
        if asked.is_forced && !sent.is_forced {
            forced::ask_in_words(request, &mut fitted)?;
        }
        let subset = Subset::of(&self.profile, request.model.as_deref());
        if let Some(subset) = &subset {
            tools::fit(request, subset, &mut fitted)?;
        }
        response::fit(request, subset, &self.profile, &facts, &mut fitted)?;
        fitted.owed.awaits_logprobs = request.logprobs.is_some();
        Ok(fitted)
    }
}

fn lacks(facts: &ModelFacts, capability: &str) -> bool {
    facts.can(capability) == Some(false)
}

fn refuse_unsupported(request: &mut Request, facts: &ModelFacts) -> Result<()> {
    if facts.supports.values().all(|is_supported| *is_supported) {
        return Ok(());
    }
    request.prefill.take_if(|prefill| prefill.is_empty());
    match request.needs().into_iter().find(|need| lacks(facts, need) && !REPLACEABLE.contains(need)) {
        Some(need) => {
            let model = request.model.as_deref().unwrap_or("the model");
            let message = format!("{model} does not have the capability `{need}`");
            Err(Error::new(ErrorCode::Unsupported, printable(&message)))
        }
        None => Ok(()),
    }
}
