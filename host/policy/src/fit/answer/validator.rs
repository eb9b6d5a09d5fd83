//! The walk over a schema and a value together.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Map, Value};

use super::{pattern::Pattern, scalars};
use crate::fit::schema::pointer;

/// The steps that any check may take, and how many more for each byte of the answer.
const STEPS: usize = 1_000_000;
const STEPS_PER_BYTE: usize = 64;
const STEPS_TO_COMPILE: usize = 5_000;
const MAX_DEPTH: usize = 200;

/// A keyword that a value breaks.
struct Violation<'a> {
    /// From the value outwards.
    path: Vec<String>,
    keyword: &'a str,
    rule: &'a Value,
}

type Outcome<'a> = Result<(), Violation<'a>>;

pub struct Validator<'a> {
    root: &'a Value,
    steps: usize,
    depth: usize,
    /// `None` for one that can't be compiled or run.
    patterns: HashMap<&'a str, Option<Pattern>>,
    /// The keywords that were taken as kept.
    pub unchecked: BTreeSet<&'a str>,
}

impl<'a> Validator<'a> {
    pub fn new(root: &'a Value, answer_bytes: usize) -> Self {
        let steps = answer_bytes.saturating_mul(STEPS_PER_BYTE).saturating_add(STEPS);
        Self { root, steps, depth: 0, patterns: HashMap::new(), unchecked: BTreeSet::new() }
    }

    /// Fails with a message that names the first place that doesn't fit, and never quotes a value.
    pub fn validate(&mut self, value: &Value) -> Result<(), String> {
        let outcome = self.check(self.root, value);
        if self.steps == 0 {
            return Err("checking the answer against the response schema takes too many steps".into());
        }
        outcome.map_err(|Violation { path, keyword, rule }| {
            let place: String = path.iter().rev().map(|step| format!("/{step}")).collect();
            let place = if place.is_empty() { "its root".into() } else { format!("`{place}`") };
            format!("the answer doesn't fit the response schema at {place}: it breaks `{keyword}: {rule}`")
        })
    }

    fn spend(&mut self, steps: usize) -> bool {
        self.steps = self.steps.saturating_sub(steps);
        self.steps > 0
    }

    fn check(&mut self, schema: &'a Value, value: &Value) -> Outcome<'a> {
        if self.depth > MAX_DEPTH {
            self.steps = 0;
        }
        if !self.spend(1) || schema == false {
            return Err(Violation { path: Vec::new(), keyword: "schema", rule: schema });
        }
        let Value::Object(schema) = schema else { return Ok(()) };
        self.depth += 1;
        let outcome = schema.iter().try_for_each(|(keyword, rule)| self.keyword(schema, keyword, rule, value));
        self.depth -= 1;
        outcome
    }

    fn fits(&mut self, schema: &'a Value, value: &Value) -> bool {
        self.check(schema, value).is_ok()
    }

    fn check_at(&mut self, step: &dyn ToString, schema: &'a Value, value: &Value) -> Outcome<'a> {
        self.check(schema, value).map_err(|mut violation| {
            violation.path.push(step.to_string());
            violation
        })
    }

    fn keyword(
        &mut self,
        schema: &'a Map<String, Value>,
        keyword: &'a str,
        rule: &'a Value,
        value: &Value,
    ) -> Outcome<'a> {
        let broken = || Violation { path: Vec::new(), keyword, rule };
        let length = |value: &Value| match value {
            Value::Array(items) => items.len(),
            Value::Object(members) => members.len(),
            Value::String(text) => text.len() / 16,
            _ => 0,
        };
        let is_kept = match (keyword, rule, value) {
            ("description" | "title" | "$defs" | "definitions", ..) => true,
            _ if !self.spend(1 + length(rule) / 8 + length(value)) => false,
            ("$ref", Value::String(reference), _) => {
                match pointer(reference).and_then(|pointer| self.root.pointer(&pointer)) {
                    Some(target) => return self.check(target, value),
                    None => self.skip(keyword),
                }
            }
            ("$dynamicRef" | "$recursiveRef" | "unevaluatedProperties" | "unevaluatedItems", ..) => self.skip(keyword),
            ("allOf", Value::Array(all), _) => return all.iter().try_for_each(|member| self.check(member, value)),
            ("anyOf" | "oneOf", Value::Array(members), _) => {
                return self.alternatives(keyword, members, value, broken());
            }
            ("not", ..) => !self.fits(rule, value),
            ("if", ..) => {
                let branch = if self.fits(rule, value) { "then" } else { "else" };
                return schema.get(branch).map_or(Ok(()), |branch| self.check(branch, value));
            }
            ("pattern", Value::String(pattern), Value::String(text)) => self.matches(pattern, text).unwrap_or(true),
            (_, _, Value::Array(items)) => self.array(schema, keyword, rule, items)?,
            (_, _, Value::Object(members)) => self.object(schema, keyword, rule, members, value)?,
            _ => true,
        };
        if is_kept && scalars::keeps(schema, keyword, rule, value) { Ok(()) } else { Err(broken()) }
    }

    /// If no alternative fits, the violation is that of the one which got furthest into the value.
    fn alternatives(&mut self, keyword: &str, members: &'a [Value], value: &Value, own: Violation<'a>) -> Outcome<'a> {
        let mut fitting = 0;
        let mut furthest: Option<Violation> = None;
        for member in members {
            match self.check(member, value) {
                Ok(()) if keyword == "anyOf" => return Ok(()),
                Ok(()) => fitting += 1,
                Err(found) if found.path.len() > furthest.as_ref().map_or(0, |it| it.path.len()) => {
                    furthest = Some(found)
                }
                Err(_) => {}
            }
        }
        match fitting {
            0 => Err(furthest.unwrap_or(own)),
            1 => Ok(()),
            _ => Err(own),
        }
    }

    fn array(
        &mut self,
        schema: &'a Map<String, Value>,
        keyword: &str,
        rule: &'a Value,
        items: &[Value],
    ) -> Result<bool, Violation<'a>> {
        let listed = |keyword| schema.get(keyword).and_then(Value::as_array).map(Vec::len);
        let first = match (keyword, rule) {
            ("prefixItems" | "items", Value::Array(members)) => {
                for (index, (member, item)) in members.iter().zip(items).enumerate() {
                    self.check_at(&index, member, item)?;
                }
                None
            }
            ("items", _) => listed("prefixItems").or(Some(0)),
            ("additionalItems", _) => listed("items"),
            ("contains", _) => {
                let count = items.iter().filter(|item| self.fits(rule, item)).count() as u64;
                let bound = |keyword| schema.get(keyword).and_then(Value::as_u64);
                return Ok((bound("minContains").unwrap_or(1)..=bound("maxContains").unwrap_or(count)).contains(&count));
            }
            _ => None,
        };
        for (index, item) in items.iter().enumerate().skip(first.unwrap_or(items.len())) {
            self.check_at(&index, rule, item)?;
        }
        Ok(true)
    }

    fn object(
        &mut self,
        schema: &'a Map<String, Value>,
        keyword: &'a str,
        rule: &'a Value,
        members: &Map<String, Value>,
        whole: &Value,
    ) -> Result<bool, Violation<'a>> {
        let has_all = |names: &[Value]| names.iter().filter_map(Value::as_str).all(|name| members.contains_key(name));
        if let ("required", Value::Array(names)) = (keyword, rule) {
            return Ok(has_all(names));
        }
        for (name, member) in members {
            match (keyword, rule.get(name)) {
                ("properties", Some(property)) => self.check_at(name, property, member)?,
                ("patternProperties", _) => {
                    for (pattern, property) in rule.as_object().into_iter().flatten() {
                        if self.matches(pattern, name) == Some(true) {
                            self.check_at(name, property, member)?;
                        }
                    }
                }
                ("additionalProperties", _) if !self.is_listed(schema, name) => {
                    if rule == false {
                        return Err(Violation { path: vec![name.clone()], keyword, rule });
                    }
                    self.check_at(name, rule, member)?;
                }
                ("propertyNames", _) => self.check_at(name, rule, &name.as_str().into())?,
                ("dependentRequired" | "dependencies", Some(Value::Array(names))) if !has_all(names) => {
                    return Ok(false);
                }
                ("dependentSchemas" | "dependencies", Some(dependent)) => self.check(dependent, whole)?,
                _ => {}
            }
        }
        Ok(true)
    }

    fn is_listed(&mut self, schema: &'a Map<String, Value>, name: &str) -> bool {
        let mut patterns = schema.get("patternProperties").and_then(Value::as_object).into_iter().flat_map(Map::keys);
        schema.get("properties").is_some_and(|properties| properties.get(name).is_some())
            || patterns.any(|pattern| self.matches(pattern, name).unwrap_or(true))
    }

    fn matches(&mut self, pattern: &'a str, text: &str) -> Option<bool> {
        let cost = if self.patterns.contains_key(pattern) { 1 } else { STEPS_TO_COMPILE + pattern.len() };
        if !self.spend(cost) {
            return None;
        }
        let regex = self.patterns.entry(pattern).or_insert_with(|| Pattern::new(pattern));
        let found = regex.as_ref().map(|regex| regex.is_match(text));
        if found.is_none() {
            self.skip("pattern");
        }
        found
    }

    fn skip(&mut self, keyword: &'a str) -> bool {
        self.unchecked.insert(keyword);
        true
    }
}
