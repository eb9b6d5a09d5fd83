//! The form for an upload's settings.

use serde_json::{Map, Value, json};
use tolmach::{
    Config,
    uploads::{Checked, FieldKind, Settings, Upload},
};
use tolmach_tests::{Described, builder};

async fn load(component: Vec<u8>, declined: &str) -> tolmach::Result<Upload> {
    let host = builder().build(Config::default()).await?;
    let review = host.examine_upload(component.clone()).await?;
    let ids = review.permissions.iter().map(|permission| &permission.id).filter(|id| !id.starts_with(declined));
    host.load_upload(component, &review.approve(ids)?).await
}

async fn with_schema(schema: Value) -> tolmach::Result<Upload> {
    load(Described { schema: Some(schema), ..Described::version("1") }.build(), "nothing").await
}

async fn acme() -> Upload {
    let properties = json!({
        "region": {"$ref": "#/$defs/region"},
        "retries": {"type": ["integer", "null"], "default": 2},
        "ratio": {"type": "number"},
        "beta": {"type": "boolean"},
        "size": {"oneOf": [{"const": 1}, {"const": "large"}, {"type": "null"}]},
        "name": {"anyOf": [{"const": "auto"}, {"type": "string"}]},
        "default": {"type": "array", "items": {"$ref": "#/$defs/region"}, "default": [{"$ref": "#/kept"}]},
    });
    let region = json!({"title": "Region", "description": "Where it runs.", "enum": ["eu", "us"]});
    let schema =
        json!({"$id": "urn:acme", "properties": properties, "required": ["region"], "$defs": {"region": region}});
    with_schema(schema).await.unwrap()
}

fn fields_at_fault(checked: &Checked) -> Vec<&str> {
    let mut fields = Vec::from_iter(checked.problems.iter().map(|it| it.field.as_deref().unwrap_or_default()));
    fields.sort_unstable();
    fields
}

#[tokio::test]
async fn each_option_is_a_field_of_its_kind() {
    let upload = acme().await;
    let form = upload.form();
    let fields = form.fields.iter().map(|field| (field.name.as_str(), field.kind, field.choices.join(" ")));
    assert_eq!(
        Vec::from_iter(fields),
        [
            ("base_url", FieldKind::Text, String::new()),
            ("default_model", FieldKind::Text, String::new()),
            ("options.region", FieldKind::Choice, "eu us".into()),
            ("options.beta", FieldKind::Boolean, "true false".into()),
            ("options.default", FieldKind::Json, String::new()),
            ("options.name", FieldKind::Text, String::new()),
            ("options.ratio", FieldKind::Number, String::new()),
            ("options.retries", FieldKind::Integer, String::new()),
            ("options.size", FieldKind::Choice, "1 large".into()),
        ]
    );
    let region = &form.fields[2];
    assert_eq!(
        (&*region.title, region.description.as_deref(), region.required),
        ("Region", Some("Where it runs."), true)
    );
    assert_eq!(form.fields[0].default.as_deref(), Some("https://api.acme.example"));
    assert_eq!(form.fields[7].default.as_deref(), Some("2"));
}

#[tokio::test]
async fn the_schemas_references_still_lead_to_their_rules() {
    let schema = acme().await.form().schema.clone();
    let options = &schema["properties"]["options"];
    for reference in [&options["properties"]["region"], &options["properties"]["default"]["items"]] {
        assert_eq!(schema.pointer(&reference["$ref"].as_str().unwrap()[1..]).unwrap()["title"], "Region");
    }
    assert_eq!(options["properties"]["default"]["default"], json!([{"$ref": "#/kept"}]));
    assert_eq!((&schema["required"], &options["$id"]), (&json!(["options"]), &Value::Null));
}

#[tokio::test]
async fn a_posted_form_is_read_by_its_types() {
    let posted = [
        ("base_url", " https://eu.acme.example "),
        ("default_model", ""),
        ("options.region", "eu"),
        ("options.retries", "3"),
        ("options.beta", "false"),
        ("options.size", "1"),
        ("options.name", "${HOME}"),
        ("options.default", r#"["us"]"#),
    ];
    let checked = acme().await.read_form(posted).await;
    let options = json!({"region": "eu", "retries": 3, "beta": false, "size": 1, "name": "${HOME}", "default": ["us"]});
    assert_eq!(checked.problems, []);
    assert_eq!(json!(checked.settings), json!({"base_url": "https://eu.acme.example", "options": options}));
}

#[tokio::test]
async fn every_problem_is_told_once_at_its_field() {
    let upload = acme().await;
    let posted = [("base_url", "acme"), ("default_model", "\x1b"), ("options.ratio", "half"), ("api_key", "k")];
    let expected = ["", "base_url", "default_model", "options.ratio", "options.region"];
    assert_eq!(fields_at_fault(&upload.read_form(posted).await), expected);
    assert_eq!(fields_at_fault(&upload.read_form([("options.region", "mars")]).await), ["options.region"]);
    let in_the_clear = upload.read_form([("options.region", "eu"), ("base_url", "http://acme.example")]).await;
    assert!(in_the_clear.problems[0].message.contains("only over https"));

    let error = upload.provider("ann", &Settings::default(), None).await.err().unwrap();
    assert_eq!(error.message, "options.region: this option is required");
    let homeless = load(Described::version("1").build(), "base_url").await.unwrap();
    assert!(homeless.form().fields[0].required);
    assert_eq!(fields_at_fault(&homeless.read_form([]).await), ["base_url"]);
}

#[tokio::test]
async fn an_adapters_own_complaints_are_at_their_fields_too() {
    let openai = tolmach::bundled::ADAPTERS.iter().find(|adapter| adapter.name == "openai").unwrap();
    let upload = load(openai.component.into(), "nothing").await.unwrap();
    assert_eq!(fields_at_fault(&upload.read_form([("options.jobs", "[1]")]).await), ["options.jobs"]);
    let settings = serde_json::from_value(json!({"options": {"regoin": "eu"}})).unwrap();
    let problems = upload.check(&settings).await;
    assert!(problems[0].field.is_none() && problems[0].message.contains("regoin"), "{problems:?}");
}

#[tokio::test]
async fn what_is_past_a_limit_is_refused() {
    let large = "x".repeat(64 << 10);
    let upload = acme().await;
    assert!(upload.read_form([("options.name", &*large)]).await.problems[0].message.contains("larger than 64 KiB"));
    let settings = serde_json::from_value(json!({"options": {"name": large}})).unwrap();
    assert!(upload.check(&settings).await[0].message.contains("larger than 64 KiB"));

    let properties = Map::from_iter((0..257).map(|number| (format!("o{number}"), json!(true))));
    assert!(
        with_schema(json!({"properties": properties})).await.unwrap_err().message.contains("more than 256 options")
    );
}

#[tokio::test]
async fn any_form_gives_settings_that_work_or_problems_at_known_fields() {
    let upload = acme().await;
    let fields = &upload.form().fields;
    let texts = ["", " ", "eu", "1", "-1.5", "true", "[", "[a]", "{a: *b}", "null", "https://a.example", "\0", "é"];
    let mut random = fastrand::Rng::with_seed(22);
    let mut valid = 0;
    for _ in 0..200 {
        let mut pair = |_| (random.choice(fields).unwrap().name.as_str(), random.choice(texts).unwrap());
        let checked = upload.read_form([("options.region", "us"), pair(0), pair(1)]).await;
        assert!(fields_at_fault(&checked).iter().all(|name| fields.iter().any(|field| field.name == *name)));
        if checked.problems.is_empty() {
            let stored = serde_json::from_value(json!(checked.settings)).unwrap();
            assert!(upload.provider("ann", &stored, None).await.is_ok());
            valid += 1;
        }
    }
    assert!((20..180).contains(&valid), "{valid}");
}
