//! The tuning values of a request in the data model, and the operator's defaults for a relayed one.

use tolmach_core::{Json, ModelFacts, Profile, Request, ToolChoice};

use super::{Fields, Object, Sample, Thinking, Tuning, Wire, sampling::SAMPLING};
use crate::Defaults;

impl Tuning {
    /// What the adapter would send. The vendor's own fields in `extra` win, as they do in its body.
    pub fn of_request(request: &Request, profile: &Profile) -> Self {
        let wire = Wire::of_adapter(profile);
        let fields = request.extra.get(&profile.provider_type).map(|fields| Object::parse(fields.as_str()));
        // Most wires that are not known spell these fields as Chat does.
        let own = fields.map(|fields| wire.unwrap_or(Wire::Chat).read(&fields)).unwrap_or_default();
        let mut tuning = own.or(Self::of_typed(request));
        if tuning.thinking.is_none() && request.extra.contains_key(&adaptive_key(profile)) {
            tuning.thinking = Some(Thinking::Adaptive);
        }
        Self {
            wire,
            has_tools: !request.tools.is_empty(),
            is_forced: matches!(request.tool_choice, Some(ToolChoice::Required | ToolChoice::Named(_))),
            ..tuning
        }
    }

    /// Changes in a request what differs from the `old` tuning that it had.
    pub fn write_request(&self, old: &Self, request: &mut Request, profile: &Profile, facts: &ModelFacts) {
        self.write_typed(old, request);
        if self.thinking != old.thinking {
            request.extra.remove(&adaptive_key(profile));
        }
        let Some(extra) = request.extra.get_mut(&profile.provider_type) else { return };
        let members = Object::parse(extra.as_str()).0;
        let given: Vec<(String, String)> = members.into_iter().map(|(name, json)| (name.into(), json.into())).collect();
        let mut fields = given.clone();
        self.wire.unwrap_or(Wire::Chat).write(&mut Fields(&mut fields), old, self, facts, false);
        // The names are still as they were written, with their escapes.
        let members: Vec<_> = fields.iter().map(|(name, json)| format!("\"{name}\":{json}")).collect();
        if fields != given
            && let Ok(edited) = Json::try_from(format!("{{{}}}", members.join(",")))
        {
            *extra = edited;
        }
    }

    /// This tuning as a relaying adapter completes it.
    pub fn with_defaults(self, defaults: &Defaults) -> Self {
        let mut defaults = Self::of_typed(&defaults.to_request());
        // They are two ways to say one thing, so a default for either must not contradict the client.
        if self.mentions_reasoning() {
            defaults.effort = None;
            defaults.thinking = None;
        }
        Self { is_verbatim: !defaults.mentions_reasoning(), ..self.or(defaults) }
    }

    /// The defaults, changed in what differs from the `old` tuning that they completed.
    pub fn write_defaults(&self, old: &Self, defaults: &Defaults) -> Defaults {
        let mut request = defaults.to_request();
        self.write_typed(old, &mut request);
        // The client's own reasoning may be gone, and a default must not take its place.
        let has_reasoning = !self.is_verbatim;
        Defaults {
            max_output_tokens: request.max_output_tokens,
            temperature: request.temperature,
            top_p: request.top_p,
            stop: request.stop,
            seed: request.seed,
            reasoning_effort: request.reasoning_effort.filter(|_| has_reasoning),
            reasoning_budget: request.reasoning_budget.filter(|_| has_reasoning),
            ..defaults.clone()
        }
    }

    fn mentions_reasoning(&self) -> bool {
        self.effort.is_some() || self.thinking.is_some()
    }

    fn of_typed(request: &Request) -> Self {
        let portable = request.sampling().values();
        let sample = |(name, setting)| {
            let json = match name {
                "temperature" => request.temperature?.to_string(),
                "top_p" => request.top_p?.to_string(),
                "seed" => request.seed?.to_string(),
                "parallel_tool_calls" => request.parallel_tool_calls?.to_string(),
                _ => portable.iter().find(|(known, _)| *known == name)?.1.clone(),
            };
            Some(Sample { name, setting, json })
        };
        let thinking = |budget| if budget == 0 { Thinking::Off } else { Thinking::Budget(budget) };
        Self {
            effort: request.reasoning_effort.clone(),
            thinking: request.reasoning_budget.map(thinking),
            limit: request.max_output_tokens,
            sampling: SAMPLING.into_iter().filter_map(sample).collect(),
            stop: request.stop.clone(),
            ..Self::default()
        }
    }

    fn write_typed(&self, old: &Self, request: &mut Request) {
        for Sample { name, .. } in old.sampling.iter().filter(|sample| self.sample(sample.name) != Some(sample)) {
            match *name {
                "temperature" => request.temperature = self.sample(name).and_then(Sample::number),
                "top_p" => request.top_p = None,
                "seed" => request.seed = None,
                "parallel_tool_calls" => request.parallel_tool_calls = None,
                name => {
                    let mut sampling = request.sampling();
                    sampling.unset(name);
                    request.set_sampling(sampling);
                }
            }
        }
        if self.limit != old.limit {
            request.max_output_tokens = self.limit;
        }
        if self.stop != old.stop {
            request.stop.clone_from(&self.stop);
        }
        if self.effort != old.effort {
            request.reasoning_effort.clone_from(&self.effort);
        }
        match self.thinking {
            thinking if thinking == old.thinking => {}
            Some(Thinking::Budget(tokens)) => request.reasoning_budget = Some(tokens),
            Some(Thinking::Off) => request.reasoning_budget = Some(0),
            Some(Thinking::Adaptive) | None => request.reasoning_budget = None,
        }
    }

    fn or(mut self, other: Self) -> Self {
        let missing: Vec<_> = other.sampling.into_iter().filter(|sample| self.sample(sample.name).is_none()).collect();
        self.sampling.extend(missing);
        Self {
            effort: self.effort.or(other.effort),
            thinking: self.thinking.or(other.thinking),
            limit: self.limit.or(other.limit),
            stop: if self.stop.is_empty() { other.stop } else { self.stop },
            ..self
        }
    }
}

/// The key in `extra` with which Messages' adaptive thinking reaches Converse.
fn adaptive_key(profile: &Profile) -> String {
    format!("{}/thinking", profile.provider_type)
}
