//! The ways in which a vendor's schemas can fall short of JSON Schema.

/// What a vendor takes in one place of a request.
#[derive(Clone, Copy)]
pub struct Rules {
    /// Lists of keywords that it refuses or ignores.
    pub lacks: &'static [&'static [&'static str]],
    /// The values of `format` that it takes, if not all.
    pub formats: Option<&'static [&'static str]>,
    pub patterns: Patterns,
    /// The largest `minItems`.
    pub max_min_items: u64,
    /// The largest bound on a length.
    pub max_length: u64,
    pub references: References,
    pub objects: Objects,
    pub root: Root,
    /// Whether the root must say its `type`.
    pub needs_root_type: bool,
    /// Whether the root must have `properties`, even if there are none.
    pub needs_root_properties: bool,
    /// Whether each array must have `items`.
    pub needs_items: bool,
    /// Whether `true` and `false` can stand for the schema of a property.
    pub takes_booleans: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Patterns {
    Any,
    /// No Unicode classes, look-arounds, named groups or back-references.
    Portable,
    /// Also anchored at both ends, with no shorthand classes or lazy repetition.
    Grammar,
}

#[derive(Clone, Copy, PartialEq)]
pub enum References {
    Any,
    /// Only to the root or a definition, with no keyword beside them.
    Definitions,
    /// As `Definitions`, with no recursion.
    Acyclic,
    None,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Objects {
    Any,
    /// Each lists its properties and allows no others, and each value has a type.
    Closed,
    /// As `Closed`, and each property is required.
    Complete,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Root {
    Any,
    /// One object, which may have no properties. A union there is flattened.
    Arguments,
    /// One object. A union of objects there is flattened.
    Object,
}

/// What the root of an object may not have.
pub const NOT_AT_ROOT: [&str; 7] = ["$ref", "allOf", "anyOf", "oneOf", "not", "enum", "const"];

impl Rules {
    /// All of JSON Schema.
    pub const FULL: Self = Self {
        lacks: &[],
        formats: None,
        patterns: Patterns::Any,
        max_min_items: u64::MAX,
        max_length: u64::MAX,
        references: References::Any,
        objects: Objects::Any,
        root: Root::Any,
        needs_root_type: false,
        needs_root_properties: false,
        needs_items: false,
        takes_booleans: true,
    };

    /// The rules for a client of the vendor's own wire, which knows how to write an object with no properties.
    pub fn relayed(self) -> Self {
        Self { needs_root_type: false, needs_root_properties: false, ..self }
    }

    pub fn lacks(&self, keyword: &str) -> bool {
        self.lacks.iter().any(|list| list.contains(&keyword))
    }

    /// Whether it refuses a keyword, which has this JSON text if its value is a scalar.
    pub fn refuses(&self, keyword: &str, scalar: Option<&str>) -> bool {
        let exceeds = |limit: u64| scalar.and_then(|text| text.parse::<f64>().ok()).is_some_and(|it| it > limit as f64);
        self.lacks(keyword)
            || match (keyword, scalar) {
                ("format", Some(name)) => self.formats.is_some_and(|known| !known.contains(&name.trim_matches('"'))),
                ("pattern", Some(json)) if self.patterns != Patterns::Any => {
                    serde_json::from_str::<String>(json).is_ok_and(|pattern| !self.takes_pattern(&pattern))
                }
                ("minItems", _) => exceeds(self.max_min_items.min(self.max_length)),
                ("maxItems" | "minLength" | "maxLength", _) => exceeds(self.max_length),
                _ => false,
            }
    }

    pub fn takes_pattern(&self, pattern: &str) -> bool {
        let is_grammar = self.patterns == Patterns::Grammar;
        let mut rest = pattern.as_bytes();
        loop {
            rest = match rest {
                _ if self.patterns == Patterns::Any => return true,
                [] => return !is_grammar || (pattern.starts_with('^') && pattern.ends_with('$')),
                [b'\\', b'p' | b'P' | b'k' | b'0'..=b'9', ..] | [b'\\', b'u', b'{', ..] => return false,
                [b'(', b'?', b'=' | b'!' | b'<' | b'P', ..] => return false,
                [b'\\', escaped, ..] if is_grammar && !b"\\[].()|{}*+?nrt".contains(escaped) => return false,
                [b'*' | b'+' | b'?' | b'}' | b'(', b'?', ..] if is_grammar => return false,
                [b'\\', _, rest @ ..] | [_, rest @ ..] => rest,
            };
        }
    }
}
