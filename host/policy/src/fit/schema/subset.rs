//! The subsets of JSON Schema that adapters can declare, as `schemas/NAME`.

use tolmach_core::{Profile, capability};

use super::rules::{Objects, Patterns, References, Root, Rules};

/// What a vendor takes in each place of a request.
#[derive(Clone, Copy)]
pub struct Subset {
    pub tools: Rules,
    /// For a tool with `strict`, if that changes anything.
    pub strict_tools: Option<Rules>,
    /// Absent if it takes no response schema.
    pub response: Option<Rules>,
    /// For a response schema with `strict`, if that changes anything.
    pub strict_response: Option<Rules>,
    /// Whether the model never sees the description at the root of a tool's schema.
    pub ignores_root_description: bool,
}

impl Subset {
    /// The subset that a provider declares. Without one, its schemas are left alone.
    pub fn of(profile: &Profile, model: Option<&str>) -> Option<Self> {
        let name = profile.capabilities.iter().flatten().find_map(|word| word.strip_prefix(capability::SCHEMAS))?;
        let runs_in_cloud = || model.is_some_and(|model| model.ends_with("-cloud") || model.ends_with(":cloud"));
        Some(match name {
            "full" => FULL,
            "json-mode" => Self { response: None, ..FULL },
            "anthropic" => ANTHROPIC,
            "cohere" => COHERE,
            "gemini" => GEMINI,
            "openai" => OPENAI,
            "llamacpp" => LLAMACPP,
            "ollama" if !runs_in_cloud() => OLLAMA,
            "ollama" | "ollama-cloud" => Self { response: None, ..OLLAMA },
            _ => return None,
        })
    }
}

const LOGIC: &[&str] = &["not", "if", "then", "else", "dependencies", "dependentRequired", "dependentSchemas"];
const OF_OBJECTS: &[&str] =
    &["patternProperties", "propertyNames", "minProperties", "maxProperties", "unevaluatedProperties"];
const OF_ARRAYS: &[&str] = &["uniqueItems", "contains", "minContains", "maxContains", "unevaluatedItems"];
const LENGTHS: &[&str] = &["minLength", "maxLength"];
const BOUNDS: &[&str] = &["minimum", "maximum"];
const FINE_BOUNDS: &[&str] = &["exclusiveMinimum", "exclusiveMaximum", "multipleOf"];
const COMPOSITION: &[&str] = &["oneOf", "allOf"];
const ANNOTATIONS: &[&str] =
    &["discriminator", "examples", "deprecated", "readOnly", "writeOnly", "contentEncoding", "contentMediaType"];

const ARGUMENTS: Rules = Rules { root: Root::Arguments, needs_root_type: true, ..Rules::FULL };

const FULL: Subset = Subset {
    tools: ARGUMENTS,
    strict_tools: None,
    response: Some(Rules::FULL),
    strict_response: None,
    ignores_root_description: false,
};

/// From `transform_schema` in Anthropic's SDK for Python.
const ANTHROPIC: Subset = {
    let enforced = Rules {
        lacks: &[
            LOGIC,
            OF_OBJECTS,
            OF_ARRAYS,
            LENGTHS,
            BOUNDS,
            FINE_BOUNDS,
            COMPOSITION,
            ANNOTATIONS,
            &["$schema", "maxItems", "prefixItems", "pattern"],
        ],
        formats: Some(&["date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid"]),
        max_min_items: 1,
        references: References::Acyclic,
        objects: Objects::Closed,
        ..Rules::FULL
    };
    let strict_tools = Rules { root: Root::Arguments, needs_root_type: true, ..enforced };
    Subset { strict_tools: Some(strict_tools), response: Some(enforced), ..FULL }
};

/// From Cohere's guide to structured outputs.
const COHERE: Subset = {
    let enforced = Rules {
        lacks: &[LOGIC, OF_OBJECTS, OF_ARRAYS, LENGTHS, BOUNDS, FINE_BOUNDS, COMPOSITION, &["minItems", "maxItems"]],
        formats: Some(&["date-time", "time", "date", "uuid"]),
        patterns: Patterns::Portable,
        ..ARGUMENTS
    };
    Subset { strict_tools: Some(enforced), response: Some(Rules { root: Root::Object, ..enforced }), ..FULL }
};

/// From OpenAI's guide to structured outputs, and pydantic-ai's `OpenAIJsonSchemaTransformer`.
const OPENAI: Subset = {
    let tools = Rules { patterns: Patterns::Portable, needs_items: true, needs_root_properties: true, ..ARGUMENTS };
    let strict = Rules {
        lacks: &[LOGIC, OF_OBJECTS, OF_ARRAYS, LENGTHS, COMPOSITION, ANNOTATIONS, &["default", "prefixItems"]],
        formats: Some(&["date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"]),
        references: References::Definitions,
        objects: Objects::Complete,
        ..tools
    };
    Subset {
        tools,
        strict_tools: Some(strict),
        response: Some(Rules { root: Root::Object, ..tools }),
        strict_response: Some(Rules { root: Root::Object, ..strict }),
        ..FULL
    }
};

/// From the description of `responseJsonSchema` in Google's API reference.
const GEMINI: Subset = {
    let response = Rules {
        lacks: &[LOGIC, OF_OBJECTS, OF_ARRAYS, LENGTHS, FINE_BOUNDS, COMPOSITION, &["$schema", "const", "pattern"]],
        references: References::Definitions,
        ..Rules::FULL
    };
    Subset { response: Some(response), ..FULL }
};

/// llama.cpp makes one grammar of all the tools, and long repetitions in any of them fail the request.
const GRAMMAR: Rules = Rules { patterns: Patterns::Grammar, max_length: 256, ..Rules::FULL };

/// What its users report that a grammar leaves out.
const GRAMMAR_RESPONSE: Rules = Rules { lacks: &[LOGIC, OF_OBJECTS, OF_ARRAYS, &["multipleOf"]], ..GRAMMAR };

const LLAMACPP: Subset = Subset {
    tools: Rules { root: Root::Arguments, needs_root_type: true, ..GRAMMAR },
    response: Some(GRAMMAR_RESPONSE),
    ..FULL
};

/// From `ToolProperty` in Ollama's `api/types.go`. A response schema goes to llama.cpp's grammar.
const OLLAMA: Subset = {
    let tools = Rules {
        lacks: &[
            LOGIC,
            OF_OBJECTS,
            OF_ARRAYS,
            LENGTHS,
            BOUNDS,
            FINE_BOUNDS,
            COMPOSITION,
            &["const", "default", "format", "pattern", "minItems", "maxItems", "prefixItems", "additionalProperties"],
        ],
        references: References::None,
        takes_booleans: false,
        ..ARGUMENTS
    };
    Subset { tools, response: Some(GRAMMAR_RESPONSE), ignores_root_description: true, ..FULL }
};
