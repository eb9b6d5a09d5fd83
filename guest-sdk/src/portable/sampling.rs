//! The tuning values that only some vendors have.

use std::{collections::BTreeMap, str::FromStr};

use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

/// The one list of these values. It gives them to another macro, after that one's own arguments.
#[doc(hidden)]
#[macro_export]
macro_rules! sampling_values {
    ($then:path { $($arguments:tt)* }) => {
        $then! {
            { $($arguments)* }
            /// The number of likeliest tokens to sample from, or 0 for all.
            top_k: u32,
            /// The least probability of a token, as a share of the likeliest one's.
            min_p: f64,
            /// What is taken from the logit of a token that has appeared.
            presence_penalty: f64,
            /// What is taken from a token's logit for each time that it has appeared.
            frequency_penalty: f64,
            /// The factor against tokens that have appeared, or 1 for none.
            repetition_penalty: f64,
            /// What is added to the logits of single tokens, by their ids.
            logit_bias: $crate::LogitBias,
            /// Asks for the log probability of each token, and of this many of the likeliest in its place.
            logprobs: u32,
        }
    };
}

/// Declares a struct with its own fields and those of [`Sampling`], each of which gets the attribute in `each`.
#[doc(hidden)]
#[macro_export]
macro_rules! with_sampling {
    (
        { #[each($each:meta)] $(#[$meta:meta])* $visibility:vis struct $name:ident { $($own:tt)* } }
        $($(#[$doc:meta])* $field:ident: $type:ty,)*
    ) => {
        $(#[$meta])*
        $visibility struct $name {
            $($own)*
            $($(#[$doc])* #[$each] pub $field: Option<$type>,)*
        }

        impl $name {
            /// The tuning values that only some vendors have.
            pub fn sampling(&self) -> $crate::Sampling {
                let mut sampling = $crate::Sampling::default();
                $(sampling.$field.clone_from(&self.$field);)*
                sampling
            }

            /// Replaces all of those values.
            pub fn set_sampling(&mut self, sampling: $crate::Sampling) {
                $(self.$field = sampling.$field;)*
            }
        }
    };
    ($($declaration:tt)*) => {
        $crate::sampling_values!($crate::with_sampling { $($declaration)* });
    };
}

macro_rules! declare {
    ({} $($(#[$doc:meta])* $field:ident: $type:ty,)*) => {
        /// The tuning values that only some vendors have. An adapter gets those whose capabilities it declares, and
        /// the host warns of the rest. A capability is the field's name with hyphens, such as `top-k`.
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct Sampling {
            $($(#[$doc])* pub $field: Option<$type>,)*
        }

        impl Sampling {
            /// The name of each field.
            pub const NAMES: &[&str] = &[$(stringify!($field)),*];

            /// The name and the JSON text of each value that is set.
            pub fn values(&self) -> Vec<(&'static str, String)> {
                let mut values = Vec::new();
                $(if let Some(value) = &self.$field {
                    values.push((stringify!($field), serde_json::to_string(value).unwrap_or_default()));
                })*
                values
            }

            /// Sets a value from its JSON text, or unsets it with `null`. Says whether there is one of that name.
            pub fn set(&mut self, name: &str, json: &str) -> serde_json::Result<bool> {
                match name {
                    $(stringify!($field) => self.$field = serde_json::from_str(json)?,)*
                    _ => return Ok(false),
                }
                Ok(true)
            }

            /// These values, with those that are not set taken from `other`.
            #[must_use]
            pub fn or(self, other: Self) -> Self {
                Self { $($field: self.$field.or(other.$field),)* }
            }
        }
    };
}

sampling_values!(declare {});

impl Sampling {
    /// Unsets the value of this name.
    pub fn unset(&mut self, name: &str) {
        self.set(name, "null").ok();
    }

    /// Whether JSON can carry every number.
    pub fn is_finite(&self) -> bool {
        // Any other is written as `null`, so it doesn't come back.
        let mut copy = Self::default();
        self.values().iter().all(|(name, json)| json != "null" && copy.set(name, json).is_ok())
    }

    /// The capability for the value of this name.
    pub fn capability(name: &str) -> String {
        name.replace('_', "-")
    }

    /// The key in `extra` and the JSON text of each value that is set.
    pub fn to_extra(&self) -> impl Iterator<Item = (String, String)> + use<> {
        self.values().into_iter().map(|(name, json)| (format!("tolmach/{}", Self::capability(name)), json))
    }

    /// The name of the value that crosses under this key.
    pub fn name_of_key(key: &str) -> Option<&'static str> {
        let capability = key.strip_prefix("tolmach/")?;
        let spelled = |name: &str| name.split('_').eq(capability.split('-'));
        Self::NAMES.iter().copied().find(|name| spelled(name))
    }
}

/// What is added to the logits of single tokens. A key is a token's id in decimal, which only one tokenizer knows.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(transparent)]
pub struct LogitBias(pub BTreeMap<String, f64>);

/// OpenAI's API has integers here, so a whole number is written as one.
impl Serialize for LogitBias {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let number = |bias: f64| if f64::from(bias as i32) == bias { Value::from(bias as i32) } else { bias.into() };
        serializer.collect_map(self.0.iter().map(|(id, bias)| (id, number(*bias))))
    }
}

impl<const N: usize> From<[(u32, f64); N]> for LogitBias {
    fn from(biases: [(u32, f64); N]) -> Self {
        Self(biases.into_iter().map(|(id, bias)| (id.to_string(), bias)).collect())
    }
}

/// Reads a JSON object, or pairs such as `50256=-100,13=2`.
impl FromStr for LogitBias {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let pair = |pair: &str| {
            let (id, bias) = pair.split_once('=')?;
            Some((id.trim().parse::<u32>().ok()?.to_string(), bias.trim().parse().ok()?))
        };
        let biases = serde_json::from_str(text).ok().or_else(|| text.split(',').map(pair).collect());
        biases.map(Self).ok_or("expected tokens' ids with their biases, such as `50256=-100,13=2`")
    }
}
