//! The form in which a user gives an upload its settings.

use serde::Serialize;
use serde_json::{Value, json};
use tolmach_core::JobKind;
use tolmach_policy::{AllowRule, Auth, BaseUrl, GrantSettings, printable};
use tolmach_sandbox::{DeclaredOption, Description, SettingProblem};

use super::{
    Checked, FieldProblem, Settings,
    options::{OptionRules, as_text},
    settings::MAX_SETTINGS_BYTES,
};

/// What to ask a user for. The adapter chose most of its texts: show them as text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Form {
    /// Whether a provider's requests carry a key. Ask for it apart, and keep it as you keep secrets.
    pub needs_key: bool,
    /// The JSON Schema of the settings, for a library that builds forms.
    #[cfg_attr(feature = "schema", schemars(with = "serde_json::Map<String, Value>"))]
    pub schema: Value,
    /// The same as a flat list, for a form of your own.
    pub fields: Vec<Field>,
}

/// One input of a form. Its value is text, and empty text leaves it unset.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Field {
    /// `base_url`, `default_model` or `options.NAME`.
    pub name: String,
    /// Its label.
    pub title: String,
    /// More about it.
    pub description: Option<String>,
    /// What its text is read as.
    pub kind: FieldKind,
    /// Every text that it takes, for a choice or a boolean.
    pub choices: Vec<String>,
    /// Whether it must be set.
    pub required: bool,
    /// What it is if it is not set.
    pub default: Option<String>,
}

/// What a field's text is read as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FieldKind {
    /// Itself.
    Text,
    /// A whole number.
    Integer,
    /// Any number.
    Number,
    /// `true` or `false`.
    Boolean,
    /// One of the field's choices.
    Choice,
    /// JSON, such as a list.
    Json,
}

impl Form {
    pub(super) fn new(description: &Description, grant: &GrantSettings) -> Self {
        let has_vendor = grant.allow.values().flatten().any(AllowRule::is_relative);
        let mut fields = Vec::new();
        if has_vendor {
            let approved = grant.base_url.as_ref().map(BaseUrl::with_query);
            let required = approved.is_none();
            fields.push(Field { required, ..Field::text("base_url", "The vendor's address", approved) });
        }
        let models = &description.default_models;
        let model = models.get(&JobKind::Text).or(models.values().next());
        fields.push(Field::text("default_model", "Model", model.cloned()));

        let schema = schema(&fields, description);
        fields.extend(description.options().into_iter().map(|option| Field::option(description, option)));
        Self { needs_key: has_vendor && grant.auth != Auth::None, schema, fields }
    }

    /// Reads each field's text as its type. Whether the values make sense is not yet known.
    pub(super) fn read(&self, description: &Description, posted: &[(&str, &str)]) -> Checked {
        let mut settings = Settings::default();
        if posted.iter().map(|(name, text)| name.len() + text.len()).sum::<usize>() > MAX_SETTINGS_BYTES {
            return Checked { settings, problems: vec![FieldProblem::too_large()] };
        }
        let mut problems = Vec::new();
        if let Some((name, _)) = posted.iter().find(|(name, _)| self.fields.iter().all(|field| field.name != *name)) {
            problems.push(FieldProblem::general(format!("the form has no field `{}`", printable(name))));
        }
        for Field { name, kind, choices, .. } in &self.fields {
            let text = posted.iter().rfind(|(posted, _)| posted == name).map(|(_, text)| *text);
            let Some(text) = text.filter(|text| !text.trim().is_empty()) else { continue };
            match name.strip_prefix("options.") {
                Some(_) if *kind == FieldKind::Choice && !choices.iter().any(|choice| choice == text) => {
                    problems.push(FieldProblem::new(name, "it must be one of the choices"));
                }
                Some(option) => match OptionRules::of(description, option).read(text) {
                    Ok(value) => settings.options.extend([(option.into(), value)]),
                    Err(types) => problems.push(FieldProblem::new(name, format!("it must be of the type {types}"))),
                },
                None if name == "base_url" => settings.base_url = Some(text.trim().into()),
                None => settings.default_model = Some(text.trim().into()),
            }
        }
        Checked { settings, problems }
    }

    /// Puts a problem at the field that it is about or inside. An adapter may name any setting, and none may get lost.
    pub(super) fn place(&self, problem: SettingProblem) -> FieldProblem {
        let setting = problem.setting.as_deref().unwrap_or_default();
        let holds = |field: &&Field| {
            setting.strip_prefix(&field.name).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        };
        match self.fields.iter().filter(holds).max_by_key(|field| field.name.len()) {
            Some(field) if field.name == setting => FieldProblem::new(setting, problem.message),
            Some(field) => FieldProblem::new(&field.name, problem.to_string()),
            None => FieldProblem::general(problem.to_string()),
        }
    }

    pub(super) fn has_base_url(&self) -> bool {
        self.fields.iter().any(|field| field.name == "base_url")
    }
}

impl Field {
    fn text(name: &str, title: &str, default: Option<String>) -> Self {
        Self {
            name: name.into(),
            title: title.into(),
            description: None,
            kind: FieldKind::Text,
            choices: Vec::new(),
            required: false,
            default,
        }
    }

    fn option(description: &Description, option: DeclaredOption) -> Self {
        let rules = OptionRules::of(description, &option.name);
        let (kind, choices) = match (rules.types().as_slice(), rules.choices()) {
            (["boolean"], None) => (FieldKind::Boolean, vec!["true".into(), "false".into()]),
            (_, Some(choices)) => (FieldKind::Choice, choices.into_iter().map(as_text).collect()),
            (["string"], _) => (FieldKind::Text, Vec::new()),
            (["integer"], _) => (FieldKind::Integer, Vec::new()),
            (["number"] | ["integer", "number"], _) => (FieldKind::Number, Vec::new()),
            _ => (FieldKind::Json, Vec::new()),
        };
        Self {
            name: format!("options.{}", option.name),
            title: rules.text("title").unwrap_or(&option.name).into(),
            description: rules.text("description").map(Into::into),
            kind,
            choices,
            required: option.required,
            default: option.default.as_ref().map(as_text),
        }
    }
}

/// The host's own fields, with the adapter's schema under `options`.
fn schema(own: &[Field], description: &Description) -> Value {
    let mut schema = json!({"type": "object", "properties": {}, "additionalProperties": false});
    let mut required = Vec::from_iter(own.iter().filter(|field| field.required).map(|field| field.name.as_str()));
    for field in own {
        let mut rule = json!({"type": "string", "title": field.title});
        if let Some(default) = &field.default {
            rule["default"] = json!(default);
        }
        schema["properties"][&field.name] = rule;
    }
    let mut options = description.options_schema.as_ref().and_then(Value::as_object).cloned().unwrap_or_default();
    options.retain(|keyword, _| !matches!(keyword.as_str(), "$id" | "$schema"));
    options.insert("type".into(), json!("object"));
    let mut options = Value::Object(options);
    rebase(&mut options);
    schema["properties"]["options"] = options;
    required.extend(description.options().iter().any(|option| option.required).then_some("options"));
    schema["required"] = json!(required);
    schema
}

/// Points references at the place that the adapter's schema has moved to.
fn rebase(schema: &mut Value) {
    let keywords = match schema {
        Value::Array(schemas) => return schemas.iter_mut().for_each(rebase),
        // References under an `$id` start from there.
        Value::Object(keywords) if !keywords.contains_key("$id") => keywords,
        _ => return,
    };
    for (keyword, rule) in keywords {
        match (keyword.as_str(), rule) {
            ("$ref", Value::String(target)) if target == "#" || target.starts_with("#/") => {
                target.insert_str(1, "/properties/options");
            }
            ("default" | "const" | "enum" | "examples", _) => {}
            ("properties" | "patternProperties" | "$defs" | "definitions", Value::Object(named)) => {
                named.values_mut().for_each(rebase);
            }
            (_, rule) => rebase(rule),
        }
    }
}
