//! Settings that cross only to an adapter that declares them, so that none can ignore one in silence.

use tolmach_core::{Job, Profile, Request, Sampling, Warning, capability};

use super::{
    Fitted,
    tuning::{Fields, Wire},
};
use crate::Terms;

const UNDECLARED: &str = "the provider doesn't take it";

impl Terms {
    /// What [`fit`](Self::fit) is to a request for text, for any other job.
    pub fn fit_other(&self, job: &mut Job) -> Vec<Warning> {
        let mut fitted = Fitted::default();
        if let Job::Transcription(request) = job
            && request.word_timestamps
            && !self.profile.declares(capability::WORD_TIMESTAMPS)
        {
            request.word_timestamps = false;
            fitted.left_out("word_timestamps", UNDECLARED);
        }
        fitted.warnings
    }

    /// Adds the operator's sampling values to a relayed body that lacks them.
    pub(super) fn fill_sampling(&self, wire: Wire, fields: &mut Fields, fitted: &mut Fitted) {
        // A client that reads log probabilities asks for them.
        let defaults = Sampling { logprobs: None, ..self.defaults.sampling() };
        for (name, json) in declared(defaults, &self.profile, fitted).values() {
            let path = wire.path(name);
            if !fields.has(&path) {
                fields.set(&path, Some(&json));
            }
        }
    }
}

pub fn leave_out(request: &mut Request, profile: &Profile, fitted: &mut Fitted) {
    request.set_sampling(declared(request.sampling(), profile, fitted));
}

fn declared(mut sampling: Sampling, profile: &Profile, fitted: &mut Fitted) -> Sampling {
    for (name, _) in sampling.values() {
        if !profile.declares(&Sampling::capability(name)) {
            sampling.unset(name);
            fitted.left_out(name, UNDECLARED);
        }
    }
    sampling
}
