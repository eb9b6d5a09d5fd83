//! The options that an adapter's schema declares.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::IgnoredAny;
use serde_json::Value;

use super::{Description, SettingProblem};
use crate::printable;

/// One option, as a form would show it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeclaredOption {
    /// Its key under `options`.
    pub name: String,
    /// What it takes: a JSON type such as `string`, its values as in `eu | us`, or `any`.
    pub kind: String,
    /// Whether a provider must set it.
    pub required: bool,
    /// What the adapter uses if it is not set.
    pub default: Option<Value>,
    /// What it is for, in one line.
    pub title: Option<String>,
}

impl Description {
    /// The options of its schema, the required ones first.
    pub fn options(&self) -> Vec<DeclaredOption> {
        let Some(schema) = &self.options_schema else { return Vec::new() };
        let required = BTreeSet::from_iter(self.required_options());
        let properties = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
        let mut rules = BTreeMap::from_iter(required.iter().map(|name| (*name, &Value::Null)));
        rules.extend(properties.map(|(name, rule)| (name.as_str(), rule)));
        let declare = |(name, rule): (&str, &Value)| DeclaredOption {
            name: printable(name),
            kind: printable(&kind(rule)),
            required: required.contains(name),
            default: rule.get("default").filter(|default| !default.is_null()).cloned(),
            title: ["title", "description"].into_iter().find_map(|key| rule.get(key)?.as_str()).map(Into::into),
        };
        let mut options = Vec::from_iter(rules.into_iter().map(declare));
        options.sort_by_key(|option| !option.required);
        options
    }

    /// Adds a problem for each required option that `given`, a JSON object, lacks, unless the adapter has named it.
    ///
    /// Values are left to the adapter to judge, since it may take more than its schema can say.
    pub fn add_missing_options(&self, given: &str, problems: &mut Vec<SettingProblem>) {
        if self.required_options().next().is_none() {
            return;
        }
        let Ok(given) = serde_json::from_str::<BTreeMap<String, IgnoredAny>>(given) else { return };
        let mut named = BTreeSet::from_iter(problems.iter().filter_map(|problem| problem.setting.clone()));
        for name in self.required_options().filter(|name| !given.contains_key(*name)) {
            let setting = format!("options.{}", printable(name));
            if named.insert(setting.clone()) {
                problems.push(SettingProblem { setting: Some(setting), message: "this option is required".into() });
            }
        }
    }

    fn required_options(&self) -> impl Iterator<Item = &str> {
        let names = self.options_schema.as_ref().and_then(|schema| schema.get("required")?.as_array());
        names.into_iter().flatten().filter_map(Value::as_str)
    }
}

fn kind(rule: &Value) -> String {
    let choices = match rule.get("enum").or(rule.get("type")) {
        Some(Value::Array(choices)) => choices.as_slice(),
        Some(only) => std::slice::from_ref(only),
        None => &[],
    };
    // Any option can be left out, so `null` says nothing.
    let choices = choices.iter().filter(|choice| !choice.is_null() && *choice != "null");
    let words = Vec::from_iter(choices.map(|choice| choice.as_str().map_or_else(|| choice.to_string(), Into::into)));
    if words.is_empty() { "any".into() } else { words.join(" | ") }
}
