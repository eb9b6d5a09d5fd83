//! An adapter's options schema and default models, which are a stranger's input.

use serde_json::{Value, json};
use tolmach::{
    ErrorCode, JobKind, Provider, Request,
    sandbox::{ProviderSettings, SandboxedProvider, SetupError},
};

use crate::rig::{network, rogue, settings};

async fn provider(options: Value, change: impl FnOnce(&mut ProviderSettings)) -> Result<SandboxedProvider, SetupError> {
    let mut settings = settings("https://vendor.example");
    settings.options = Some(options.into());
    change(&mut settings);
    rogue().await.provider(settings, &network()).await
}

fn declaring(schema: Value) -> Value {
    json!({"declare": {"tolmach/options-schema": schema}})
}

#[tokio::test]
async fn a_schema_that_is_unsafe_to_use_is_refused() {
    let deep = (0..40).fold(json!({}), |inner, _| json!({"not": inner}));
    for (schema, cause) in [
        (json!({"properties": {"a": {"$ref": "https://schemas.example/a"}}}), "outside itself"),
        (json!({"title": "x".repeat(64 << 10)}), "larger than 64 KiB"),
        (deep, "nested too deeply"),
        (json!({"properties": {"a": {"default": "\x1b[2J"}}}), "control character"),
        (json!({"properties": {"a\nb": {}}}), "not printable"),
        (json!({"required": "a"}), "not a list of names"),
        (json!([]), "expected a map"),
    ] {
        let Err(SetupError::Adapter(error)) = provider(declaring(schema), |_| {}).await else { panic!("{cause}") };
        assert!(error.code == ErrorCode::ContractViolation && error.message.contains(cause), "{error}");
    }
}

#[tokio::test]
async fn each_missing_option_is_named_and_titles_are_one_line() {
    let properties =
        json!({"a": true, "zone": {"title": "Its\n\x1b[2Jzone", "enum": ["eu", 2]}, "loop": {"$ref": "#"}});
    let mut options = declaring(json!({"properties": properties, "required": ["zone", "project", "zone"]}));
    let error = provider(options.clone(), |_| {}).await.unwrap_err();
    assert_eq!(error.to_string(), "options.zone: this option is required; options.project: this option is required");

    options["zone"] = "eu".into();
    options["project"] = "p".into();
    let listed = provider(options, |_| {}).await.unwrap().description().options();
    let kinds = Vec::from_iter(listed.iter().map(|it| (it.name.as_str(), it.kind.as_str(), it.required)));
    assert_eq!(
        kinds,
        [("project", "any", true), ("zone", "eu | 2", true), ("a", "any", false), ("loop", "any", false)]
    );
    assert_eq!(listed[1].title.as_deref(), Some(r"Its \u{1b}[2Jzone"));
}

#[tokio::test]
async fn a_suggested_model_is_used_only_if_nobody_names_one() {
    let options = json!({"declare": {"tolmach/default-models": {"text": "suggested", "unknown-job": "other"}}});
    let model = async |asked: Option<&str>, change: fn(&mut ProviderSettings)| {
        let request = Request { model: asked.map(Into::into), ..Request::prompt(r#"{"remember": ""}"#) };
        let answer = provider(options.clone(), change).await.unwrap().generate(request).answer().await.unwrap();
        answer.attempts[0].model.clone().unwrap()
    };
    assert_eq!(model(None, |_| {}).await, "suggested");
    assert_eq!(model(Some("asked"), |_| {}).await, "asked");
    assert_eq!(model(None, |it| it.default_model = Some("own".into())).await, "own");
    assert_eq!(model(None, |it| it.default_models.extend([(JobKind::Text, "own".into())])).await, "own");
}
