//! The walk over a schema.

use std::{
    collections::{BTreeSet, HashMap},
    mem,
};

use indexmap::IndexSet;

use super::{
    MAX_DEPTH, Obstacle, Rewritten,
    keywords::is_annotation,
    node::{Node, Object},
    references::is_recursive,
    rules::{Objects, References, Root, Rules},
};

/// Writing references out may add this many times a schema's size, and [`GROWTH_BYTES`] more.
const GROWTH_FACTOR: usize = 32;
const GROWTH_BYTES: usize = 8 << 10;

/// The schema under these rules, or `None` if it keeps them already.
pub fn rewrite(text: &str, rules: &Rules) -> Result<Option<Rewritten>, Obstacle> {
    let original = Node::parse(text)?;
    if rules.references == References::Acyclic && is_recursive(&original, &original, &mut HashMap::new(), 0) {
        return Err(Obstacle::Inexpressible("recursion"));
    }
    let mut rewriter = Rewriter::new(&original, rules, text.len());
    let mut schema = rewriter.run()?;
    if schema == original {
        return Ok(None);
    }
    // The change may have moved what a pointer leads to.
    if rewriter.has_pointers && rules.references == References::Any {
        rewriter = Rewriter { hoists: true, ..Rewriter::new(&original, rules, text.len()) };
        schema = rewriter.run()?;
    }
    if let Node::Object(root) = &mut schema {
        // It may name a draft whose keywords are gone.
        root.shift_remove("$schema");
    }
    let schema = schema.to_string().try_into().map_err(|_| Obstacle::Invalid("is not valid JSON".into()))?;
    Ok(Some(Rewritten { schema, cut: rewriter.cut, forms: rewriter.forms }))
}

pub struct Rewriter<'a> {
    pub(super) root: &'a Node,
    pub(super) rules: &'a Rules,
    /// How many more bytes may be copied.
    pub(super) growth: usize,
    /// The references that are being written out.
    pub(super) open: Vec<String>,
    /// What [`is_recursive`] has found so far.
    pub(super) visits: HashMap<String, bool>,
    /// Whether a reference leads elsewhere than to the root or a definition.
    pub(super) has_pointers: bool,
    /// Whether the targets of such references become definitions, even if the rules allow any.
    pub(super) hoists: bool,
    pub(super) hoisted: IndexSet<String>,
    /// Keywords that lost in a merge, and that are yet to be described.
    pub(super) disputed: Vec<Object>,
    pub(super) cut: BTreeSet<String>,
    forms: Option<String>,
}

impl<'a> Rewriter<'a> {
    fn new(root: &'a Node, rules: &'a Rules, size: usize) -> Self {
        Self {
            root,
            rules,
            growth: size.saturating_mul(GROWTH_FACTOR).saturating_add(GROWTH_BYTES),
            open: vec!["#".into()],
            visits: HashMap::new(),
            has_pointers: false,
            hoists: false,
            hoisted: IndexSet::new(),
            disputed: Vec::new(),
            cut: BTreeSet::new(),
            forms: None,
        }
    }

    /// Counts bytes that are copied.
    pub(super) fn grow(&mut self, bytes: usize) -> Result<(), Obstacle> {
        let too_large = Obstacle::Inexpressible("parts that grow this much when they are written out");
        self.growth = self.growth.checked_sub(bytes).ok_or(too_large)?;
        Ok(())
    }

    fn run(&mut self) -> Result<Node, Obstacle> {
        let mut root = self.root.clone().into_keywords();
        if self.rules.references == References::None {
            root.retain(|keyword, _| keyword != "$defs" && keyword != "definitions");
        }
        if self.rules.root != Root::Any {
            self.forms = self.flatten_root(&mut root)?;
        }
        self.schema(&mut root, 0)?;
        let mut index = 0;
        while let Some(reference) = self.hoisted.get_index(index).cloned() {
            let mut target = self.target(&reference)?;
            self.schema(&mut target, 1)?;
            if let Node::Object(definitions) = root.entry("$defs".into()).or_insert_with(Node::empty) {
                definitions.insert(self.hoisted_name(index), Node::Object(target));
            }
            index += 1;
        }
        Ok(Node::Object(root))
    }

    fn schema(&mut self, schema: &mut Object, depth: usize) -> Result<(), Obstacle> {
        if depth > MAX_DEPTH / 2 {
            return Err(Obstacle::too_deep());
        }
        let outer = self.open.len();
        let is_constrained = schema.keys().any(|keyword| keyword != "$ref" && !is_annotation(keyword));
        let inlines = match self.rules.references {
            References::Any => false,
            References::Definitions | References::Acyclic => is_constrained,
            References::None => true,
        };
        if inlines || self.rules.lacks("allOf") {
            self.collapse(schema, inlines)?;
        }
        self.fit_keywords(schema)?;
        if self.rules.objects != Objects::Any {
            self.close(schema, depth == 0)?;
        }
        let mut loosened = Vec::new();
        for (keyword, value) in schema.iter_mut() {
            let mut cut_elsewhere = mem::take(&mut self.cut);
            self.children(keyword, value, depth + 1)?;
            if !self.cut.is_empty() {
                loosened.push(keyword.clone());
                cut_elsewhere.append(&mut self.cut);
            }
            self.cut = cut_elsewhere;
        }
        for keyword in loosened {
            self.avoid_tightening(schema, &keyword)?;
        }
        self.normalise_reference(schema);
        self.open.truncate(outer);
        Ok(())
    }

    fn children(&mut self, keyword: &str, value: &mut Node, depth: usize) -> Result<(), Obstacle> {
        match (keyword, value) {
            (
                "properties" | "patternProperties" | "dependentSchemas" | "$defs" | "definitions",
                Node::Object(named),
            ) => named.values_mut().try_for_each(|member| self.member(member, depth)),
            ("anyOf" | "oneOf" | "allOf" | "prefixItems", Node::Array(members)) => {
                members.iter_mut().try_for_each(|member| self.member(member, depth))
            }
            ("items", member) => self.member(member, depth),
            (
                "additionalProperties" | "propertyNames" | "contains" | "not" | "if" | "then" | "else",
                Node::Object(it),
            )
            | ("unevaluatedProperties" | "unevaluatedItems", Node::Object(it)) => self.schema(it, depth),
            _ => Ok(()),
        }
    }

    fn member(&mut self, member: &mut Node, depth: usize) -> Result<(), Obstacle> {
        if member.as_scalar().is_some() && (!self.rules.takes_booleans || self.rules.objects != Objects::Any) {
            *member = Node::Object(mem::replace(member, Node::empty()).into_keywords());
        }
        if let Node::Object(schema) = member { self.schema(schema, depth) } else { Ok(()) }
    }
}
