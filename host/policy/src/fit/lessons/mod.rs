//! What vendors' refusals have taught of models that the catalogue lags behind on.

mod memory;
mod reading;
mod sentence;

use tolmach_core::{Error, ErrorCode, Relay, Request, Setting};

pub use self::memory::Lessons;
use super::{
    Fitted,
    tuning::{Object, Thinking, Tuning, Wire},
};
use crate::Terms;

/// A tuning value that a vendor refused, and what to send in its place.
///
/// It holds only for requests that are like the refused one in all that vendors make such a refusal depend on.
#[derive(Clone, Debug, PartialEq)]
pub struct Lesson {
    subject: Subject,
    /// False if the vendor named a condition that the subject doesn't record. It is then for one request only.
    is_lasting: bool,
}

#[derive(Clone, Debug, PartialEq)]
enum Subject {
    Effort {
        refused: Reasoning,
        instead: Option<&'static str>,
    },
    Thinking {
        refused: Reasoning,
    },
    Limit {
        max: u32,
    },
    /// With no `json` any value is refused.
    Sample {
        name: &'static str,
        json: Option<String>,
        asks_to_reason: Option<bool>,
        has_temperature: bool,
    },
    /// With no `sequences` any are refused.
    Stop {
        sequences: Option<Vec<String>>,
    },
}

/// How a request asked for reasoning.
#[derive(Clone, Debug, PartialEq)]
struct Reasoning {
    effort: Option<String>,
    thinking: Option<Thinking>,
    has_tools: bool,
    is_forced: bool,
}

impl Reasoning {
    fn of(tuning: &Tuning) -> Self {
        let Tuning { thinking, has_tools, is_forced, .. } = *tuning;
        Self { effort: tuning.effort.clone(), thinking, has_tools, is_forced }
    }
}

impl Lesson {
    pub(super) fn max_limit(&self) -> Option<u32> {
        if let Subject::Limit { max } = self.subject { Some(max) } else { None }
    }

    pub(super) fn refuses_stop(&self, tuning: &Tuning) -> bool {
        matches!(&self.subject, Subject::Stop { sequences } if sequences.as_ref().is_none_or(|it| *it == tuning.stop))
    }

    pub(super) fn refuses_sample(&self, asked: &str, tuning: &Tuning) -> bool {
        let Subject::Sample { name, json, asks_to_reason, has_temperature } = &self.subject else { return false };
        *name == asked
            && json.as_ref().is_none_or(|json| tuning.sample(name).is_some_and(|sample| sample.json == *json))
            && *asks_to_reason == tuning.asks_to_reason()
            && (!has_temperature || tuning.has(Setting::Temperature))
    }

    pub(super) fn mend_reasoning(&self, tuning: &mut Tuning, fitted: &mut Fitted) {
        match &self.subject {
            Subject::Effort { refused, instead } if *refused == Reasoning::of(tuning) => {
                let asked = tuning.effort.take().unwrap_or_default();
                tuning.effort = instead.map(Into::into);
                match instead {
                    Some(sent) => {
                        fitted
                            .changed(format!("the vendor refused the reasoning effort `{asked}`, so it got `{sent}`"));
                    }
                    None => fitted.left_out("reasoning_effort", "the vendor refused it"),
                }
            }
            Subject::Thinking { refused } if *refused == Reasoning::of(tuning) => {
                // An adapter would spell the effort with the same switch.
                if !tuning.is_verbatim && tuning.effort.take().is_some() {
                    fitted.left_out("reasoning_effort", "the vendor refused it");
                }
                if tuning.thinking.take().is_some() {
                    fitted.left_out("reasoning_budget", "the vendor refused this way of thinking");
                }
            }
            _ => {}
        }
    }

    /// Whether the error of the mended request shows that the vendor got past this value, to refuse another thing.
    pub fn is_confirmed_by(&self, error: &Error) -> bool {
        is_refusal(error) && !reading::mentions(&self.subject, &error.message)
    }
}

impl Terms {
    /// Whether a request has a value that [`lessons`](Self::lessons) could mend.
    pub fn is_tuned(&self, request: &Request) -> bool {
        let Tuning { effort, thinking, limit, sampling, stop, .. } =
            Tuning::of_request(request, &self.profile).with_defaults(&self.defaults);
        effort.is_some() || thinking.is_some() || limit.is_some() || !sampling.is_empty() || !stop.is_empty()
    }

    /// What an error teaches of the request that was fitted with the `known` lessons. It is empty unless the vendor
    /// itself names a tuning value that it was sent.
    pub fn lessons(&self, request: &Request, known: &[Lesson], error: &Error) -> Vec<Lesson> {
        if !is_refusal(error) {
            return Vec::new();
        }
        let asked = Tuning::of_request(request, &self.profile).with_defaults(&self.defaults);
        let json = serde_json::to_string(request).unwrap_or_default();
        self.read_refusal(Tuning { is_verbatim: false, ..asked }, known, error, &[&json])
    }

    /// As [`lessons`](Self::lessons), for a request that was relayed.
    pub fn relay_lessons(&self, relay: &Relay, known: &[Lesson], error: &Error) -> Vec<Lesson> {
        let Some(wire) = Wire::of_endpoint(relay.request.endpoint()).filter(|_| is_refusal(error)) else {
            return Vec::new();
        };
        let body = Object(relay.request.fields());
        let names = serde_json::to_string(&Vec::from_iter(body.0.iter().map(|(name, _)| name))).unwrap_or_default();
        let texts: Vec<_> = body.0.iter().map(|(_, json)| *json).chain([names.as_str()]).collect();
        self.read_refusal(wire.read(&body).with_defaults(&self.defaults), known, error, &texts)
    }

    fn read_refusal(&self, asked: Tuning, known: &[Lesson], error: &Error, callers_json: &[&str]) -> Vec<Lesson> {
        let model = error.attempts.last().and_then(|attempt| attempt.model.as_deref());
        let facts = self.profile.facts(model).unwrap_or_default();
        let Ok(sent) = asked.fitted(&facts, known, &mut Fitted::default()) else { return Vec::new() };
        // Reasoning is mended before a forced tool is given up.
        let sent = Tuning { is_forced: asked.is_forced, ..sent };
        reading::read(&error.message, model, &sent, callers_json)
    }
}

fn is_refusal(error: &Error) -> bool {
    error.code == ErrorCode::InvalidRequest && matches!(error.http_status, Some(400 | 422))
}
