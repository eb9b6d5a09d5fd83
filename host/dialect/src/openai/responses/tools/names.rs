//! The one flat name that the model has for each tool, and the way back to the client's.

use std::collections::{HashMap, HashSet};

use tolmach_core::{Function, Result};

use super::Form;
use crate::read::Fields;

/// The namespace that tools are in if they name none.
const DEFAULT_NAMESPACE: &str = "functions";

/// A tool as the client knows it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Alias {
    pub namespace: Option<String>,
    pub name: String,
    pub form: Form,
}

impl Alias {
    /// Reads which tool a call or a reference means.
    pub fn read(form: Form, fields: &mut Fields) -> Result<Self> {
        let name = match form.fixed_name() {
            Some(name) => name.into(),
            // Some clients nest the name in `tool_choice`, as Chat Completions does.
            None => match fields.take::<Fields>("function")? {
                Some(mut nested) => nested.need("name")?,
                None => fields.need("name")?,
            },
        };
        Ok(Self { namespace: fields.take("namespace")?, name, form })
    }

    fn flat_name(&self) -> String {
        match self.namespace.as_deref() {
            None | Some(DEFAULT_NAMESPACE) => self.name.clone(),
            Some(namespace) => format!("{}__{}", namespace.trim_end_matches('_'), self.name),
        }
    }
}

/// The first tool to want a name gets it, and later ones get a number. So no name changes as a conversation grows.
#[derive(Default)]
pub struct Names {
    flat: HashMap<Alias, String>,
    aliases: HashMap<String, Alias>,
    /// The last number that was tried after each name.
    numbers: HashMap<String, usize>,
    /// The functions that ask for some of their arguments to be encrypted.
    encrypting: HashSet<String>,
}

impl Names {
    /// The model's name for a tool.
    pub fn of(&mut self, alias: Alias) -> String {
        if let Some(name) = self.flat.get(&alias) {
            return name.clone();
        }
        let wanted = alias.flat_name();
        let mut name = wanted.clone();
        while self.aliases.contains_key(&name) {
            let number = self.numbers.entry(wanted.clone()).or_insert(1);
            *number += 1;
            name = format!("{wanted}_{number}");
        }
        self.flat.insert(alias.clone(), name.clone());
        self.aliases.insert(name.clone(), alias);
        name
    }

    /// The model's name for the tool of a call, which may spell it less exactly than its declaration.
    pub fn of_call(&mut self, alias: Alias) -> String {
        if let Some(name) = self.flat.get(&alias) {
            return name.clone();
        }
        let other_spelling = match alias.namespace.as_deref() {
            None => Some(DEFAULT_NAMESPACE.to_owned()),
            // OpenAI puts a deferred function that has no namespace in one of its own name.
            Some(namespace) if namespace == DEFAULT_NAMESPACE || namespace == alias.name => None,
            Some(_) => alias.namespace.clone(),
        };
        let respelt = Alias { namespace: other_spelling, ..alias.clone() };
        // A call whose arguments did not fit its form was given out as a function's.
        let reformed = Form::ALL.into_iter().filter(|_| alias.form == Form::Function);
        let mut near = [respelt].into_iter().chain(reformed.map(|form| Alias { form, ..alias.clone() }));
        let known = near.find_map(|near| self.flat.get(&near).cloned());
        known.unwrap_or_else(|| self.of(alias))
    }

    pub fn alias(&self, name: &str) -> Option<&Alias> {
        self.aliases.get(name)
    }

    pub fn note_parameters(&mut self, function: &Function) {
        if function.parameters.as_str().contains(r#""encrypted""#) {
            self.encrypting.insert(function.name.clone());
        }
    }

    /// Whether the client takes some of a call's arguments for ciphertext, unless it is told otherwise.
    pub fn expects_encryption(&self, name: &str) -> bool {
        self.encrypting.contains(name)
    }
}
