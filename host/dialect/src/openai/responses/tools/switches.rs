//! Turning tools on and off in mid-conversation.

use std::collections::HashMap;

use tolmach_core::Result;

use super::{Alias, Form, Toolbox};
use crate::{
    call::Target,
    read::{Fields, Text, unsupported},
};

/// Stands for some of a request's tools.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Selector {
    All,
    Namespace(String),
    /// By the model's name for it.
    Function(String),
    /// By its place among the tools.
    VendorTool(usize),
}

/// When each selector was last switched, and to what. So a switch costs the same however many tools it covers.
#[derive(Default)]
pub struct Switches {
    last: HashMap<Selector, (usize, bool)>,
    count: usize,
}

impl Switches {
    pub fn set(&mut self, selector: Selector, on: bool) {
        self.count += 1;
        self.last.insert(selector, (self.count, on));
    }

    pub fn is_on(&self, selectors: &[Selector]) -> bool {
        let switches = selectors.iter().chain([&Selector::All]).filter_map(|selector| self.last.get(selector));
        switches.max().is_some_and(|&(_, on)| on)
    }
}

impl Toolbox {
    /// Applies the `tools` of a `configuration_update` item.
    pub fn update(&mut self, mut update: Fields, target: &mut Target) -> Result<()> {
        if update.has("replace") {
            self.switches.set(Selector::All, false);
        }
        for reference in update.take::<Vec<Fields>>("remove")?.unwrap_or_default() {
            self.switch(reference, false, target)?;
        }
        for name in ["replace", "add"] {
            for mut entry in update.take::<Vec<Fields>>(name)?.unwrap_or_default() {
                match entry.take("definition")? {
                    Some(definition) => _ = self.declare(vec![definition], target)?,
                    None => self.switch(entry.need("reference")?, true, target)?,
                }
            }
        }
        target.discard("input[].tools.", &update);
        Ok(())
    }

    /// What a reference to a tool stands for, unless that is a tool that the vendor runs.
    pub(super) fn select(&mut self, reference: &mut Fields) -> Result<Option<Selector>> {
        let kind: Text = reference.need("type")?;
        if &*kind == "namespace" {
            return Ok(Some(Selector::Namespace(reference.need("name")?)));
        }
        let Some(form) = Form::of_tool(&kind) else { return Ok(None) };
        let name = self.names.of_call(Alias::read(form, reference)?);
        // The vendor can run a shell or a search too.
        let is_clients = form.fixed_name().is_none() || self.places.contains_key(&name);
        Ok(is_clients.then_some(Selector::Function(name)))
    }

    fn switch(&mut self, mut reference: Fields, on: bool, target: &Target) -> Result<()> {
        match self.select(&mut reference)? {
            Some(selector) => self.switches.set(selector, on),
            None if target.is_native() => return Err(unsupported("a tool that the vendor runs can't be switched")),
            // It was left out when it was declared.
            None => {}
        }
        Ok(())
    }
}
