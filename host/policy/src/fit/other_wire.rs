//! Requests that a model takes only on another wire of its vendor.

use tolmach_core::{Error, ErrorCode, ModelFacts, Relay, Request, Result, WireCondition, WireNeed};

use super::{
    Fitted,
    tuning::{Object, Tuning, Wire, nearest_effort},
};
use crate::Terms;

impl Terms {
    /// Whether the model takes a request only through an adapter of this kind.
    pub fn needs_wire(&self, kind: &str, request: &Request) -> bool {
        let Some(facts) = self.profile.facts(request.model.as_deref()).filter(|facts| names(facts, kind)) else {
            return false;
        };
        needs(Tuning::of_request(request, &self.profile), self, &facts)
    }

    /// As [`needs_wire`](Self::needs_wire), for a request in any dialect that has not been translated.
    pub fn relay_needs_wire(&self, kind: &str, relay: &Relay) -> bool {
        let Some(wire) = Wire::of_endpoint(relay.request.endpoint()) else { return false };
        let Some(facts) = self.profile.facts(relay.model.as_deref()).filter(|facts| names(facts, kind)) else {
            return false;
        };
        // An earlier turn went that way, and only the vendor holds it.
        let continues = || wire == Wire::Responses && relay.request.stored_id().is_some();
        needs(wire.read(&Object(relay.request.fields())), self, &facts) || continues()
    }
}

fn names(facts: &ModelFacts, kind: &str) -> bool {
    facts.needs_wire.as_ref().is_some_and(|need| need.wire == kind && !need.when.is_empty())
}

fn needs(tuning: Tuning, terms: &Terms, facts: &ModelFacts) -> bool {
    let mut tuning = Tuning { is_verbatim: false, ..tuning.with_defaults(&terms.defaults) };
    tuning.fit_reasoning(facts, &mut Fitted::default());
    facts.needs_wire.iter().flat_map(|need| &need.when).any(|condition| holds(*condition, &tuning, facts))
}

fn holds(condition: WireCondition, tuning: &Tuning, facts: &ModelFacts) -> bool {
    match condition {
        WireCondition::Always => true,
        WireCondition::ToolsWhileReasoning => tuning.has_tools && tuning.reasons(facts),
        WireCondition::MaxEffort => tuning.effort.as_deref() == Some("max"),
        _ => false,
    }
}

/// Fits a request that has to stay on Chat, as it does at the edge or under a grant with no other route.
pub fn do_without(tuning: &mut Tuning, facts: &ModelFacts, fitted: &mut Fitted) -> Result<()> {
    let Some(WireNeed { wire, when }) = facts.needs_wire.as_ref().filter(|_| tuning.wire == Some(Wire::Chat)) else {
        return Ok(());
    };
    for &condition in when {
        if !holds(condition, tuning, facts) {
            continue;
        }
        let others: Vec<_> = facts.efforts.iter().flatten().filter(|effort| *effort != "max").collect();
        let effort = match condition {
            WireCondition::ToolsWhileReasoning if facts.can_stop_reasoning() == Some(true) => "none",
            WireCondition::MaxEffort => nearest_effort("max", &others).unwrap_or("high"),
            _ => {
                let message = format!("the model takes this request only from a provider of the type `{wire}`");
                return Err(Error::new(ErrorCode::Unsupported, message));
            }
        };
        fitted.changed(format!("the reasoning effort was set to `{effort}`: more needs the type `{wire}` here"));
        tuning.effort = Some(effort.into());
    }
    Ok(())
}
