//! How to sample, as the operator and the caller set it.

use std::{collections::BTreeMap, ops::RangeInclusive};

use tolmach_sdk::{Config, Error, ErrorCode, Events, Result, TextRequest, json::RawValue};

const NAMES: [&str; 8] = [
    "temperature",
    "top_k",
    "top_p",
    "min_p",
    "repeat_penalty",
    "repeat_last_n",
    "presence_penalty",
    "frequency_penalty",
];

#[derive(Clone, Debug)]
pub struct Settings {
    /// At 0 the likeliest token always wins.
    pub temperature: f32,
    /// 0 keeps every token.
    pub top_k: usize,
    pub top_p: f32,
    pub min_p: f32,
    /// Divides the logit of each of the last `repeat_last_n` tokens, those of the prompt included.
    pub repeat_penalty: f32,
    pub repeat_last_n: usize,
    /// Taken from the logit of each token that is in the answer.
    pub presence_penalty: f32,
    /// The same, for each time that it is there.
    pub frequency_penalty: f32,
}

impl Default for Settings {
    /// Small models lose the thread when they are much warmer, and with no penalty often repeat a line without end.
    fn default() -> Self {
        Self {
            temperature: 0.4,
            top_k: 0,
            top_p: 1.0,
            min_p: 0.05,
            repeat_penalty: 1.15,
            repeat_last_n: 64,
            presence_penalty: 0.0,
            frequency_penalty: 0.0,
        }
    }
}

impl Settings {
    /// The operator's settings, and over them the request's.
    pub fn for_request(
        options: &BTreeMap<String, Box<RawValue>>,
        config: &Config,
        request: &TextRequest,
        out: &mut Events,
    ) -> Result<Self> {
        let mut settings = Self::default();
        let refused = |code, name: &str, cause| Error::new(code, format!("`{name}` {cause}"));
        for (name, value) in options {
            settings.set(name, value.get()).map_err(|cause| refused(ErrorCode::InvalidConfig, name, cause))?;
        }
        let sampling = request.sampling();
        let named = [
            ("temperature", request.temperature),
            ("top_p", request.top_p),
            ("top_k", sampling.top_k.map(f64::from)),
            ("min_p", sampling.min_p),
            ("repeat_penalty", sampling.repetition_penalty),
            ("presence_penalty", sampling.presence_penalty),
            ("frequency_penalty", sampling.frequency_penalty),
        ];
        let named = named.into_iter().filter_map(|(name, value)| Some((name, value?.to_string())));
        let extra = config.vendor_fields(request)?;
        for (name, value) in named.chain(extra.iter().map(|(name, value)| (&**name, value.get().into()))) {
            match settings.set(name, &value) {
                Ok(()) => {}
                Err(_) if !NAMES.contains(&name) => out.ignore([(name, true)]),
                Err(cause) => return Err(refused(ErrorCode::InvalidRequest, name, cause)),
            }
        }
        Ok(settings)
    }

    /// Takes one setting from its JSON text. `null` leaves it as it is. The error completes a sentence about the name.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), String> {
        let count = || value.parse().map_err(|_| "must be a whole number, 0 or more");
        let within = |range: RangeInclusive<f32>| {
            let number = value.parse().ok().filter(|number| range.contains(number));
            number.ok_or_else(|| format!("must be a number from {} to {}", range.start(), range.end()))
        };
        match name {
            _ if value == "null" => {}
            "temperature" => self.temperature = within(0.0..=100.0)?,
            "top_k" => self.top_k = count()?,
            "top_p" => self.top_p = within(0.0..=1.0)?,
            "min_p" => self.min_p = within(0.0..=1.0)?,
            "repeat_penalty" => self.repeat_penalty = within(0.01..=100.0)?,
            "repeat_last_n" => self.repeat_last_n = count()?,
            "presence_penalty" => self.presence_penalty = within(-100.0..=100.0)?,
            "frequency_penalty" => self.frequency_penalty = within(-100.0..=100.0)?,
            _ => return Err(format!("is no sampler; there are {}", NAMES.join(", "))),
        }
        Ok(())
    }
}
