//! `describe` and `validate-config`, which run with no network.

use serde_json::{Map, Value, json};
use tolmach_policy::GrantSettings;
use tolmach_sandbox::{Adapter, Description, ProviderSettings, SettingProblem};

use crate::kit::{
    Case, Check, asked_settings,
    harness::{self, ANY_BASE_URL},
};

const UNKNOWN_OPTION: &str = "tolmach_unknown";

/// Also gives what the adapter says of itself with no settings.
pub async fn check(adapter: &Adapter, cases: &[Case]) -> (Check, Option<Description>) {
    let mut check = Check::new("offline validation");
    let mut examine = async |base_url: Option<&str>, options: Value| {
        check.runs += 1;
        let grant = GrantSettings { base_url: base_url.and_then(|url| url.parse().ok()), ..GrantSettings::default() };
        let settings = ProviderSettings { grant, options: Some(options.clone().into()), ..ProviderSettings::default() };
        let failed = |error| format!("with the options {options} and {}: {error}", base_url.unwrap_or("no base URL"));
        harness::examine(adapter, &settings).await.map_err(failed)
    };
    let mut described = None;
    let checked = async {
        let (description, _) = examine(None, json!({})).await?;
        described = Some(description.clone());
        asked_settings(&description.asks)?;

        let (_, usual) = examine(Some(ANY_BASE_URL), json!({})).await?;
        let (_, problems) = examine(Some(ANY_BASE_URL), json!({UNKNOWN_OPTION: 1})).await?;
        if problems.iter().all(|problem| usual.contains(problem)) {
            return Err(format!(
                "`validate-config` accepts the option `{UNKNOWN_OPTION}`, so it would accept a misspelt one"
            ));
        }
        let declared = description.options();
        for option in &declared {
            let setting = format!("options.{}", option.name);
            let mut is_refused = async |value: &Value| {
                let (_, problems) = examine(Some(ANY_BASE_URL), json!({&option.name: value})).await?;
                Ok::<_, String>(problems.iter().any(|problem| problem.setting.as_ref() == Some(&setting)))
            };
            if let Some(default) = &option.default
                && is_refused(default).await?
            {
                return Err(format!("`validate-config` refuses {default} as `{setting}`, though that is its default"));
            }
            if let Some(wrong) = wrong_value(&description, &option.name)
                && !is_refused(&wrong).await?
            {
                return Err(format!(
                    "`validate-config` has no problem with {wrong} as `{setting}`, against its schema"
                ));
            }
        }
        for odd in [json!(null), json!(-1.5), json!(""), json!([[]]), json!({"": {}})] {
            let names = cases.iter().flat_map(|case| case.options.keys());
            let names = names.chain(declared.iter().map(|option| &option.name));
            examine(Some(ANY_BASE_URL), Map::from_iter(names.map(|name| (name.clone(), odd.clone()))).into()).await?;
        }
        Ok(())
    };
    let checked = checked.await;
    check.failures.extend(checked.err());
    (check, described)
}

/// A value of a type that the schema doesn't allow for an option. It is a list or a mapping, since a lenient adapter
/// may read one scalar as another.
fn wrong_value(description: &Description, option: &str) -> Option<Value> {
    let allowed = description.options_schema.as_ref()?["properties"][option].get("type")?;
    let allows = |kind: &str| allowed == kind || allowed.as_array().is_some_and(|all| all.iter().any(|it| it == kind));
    let values = [("object", json!({UNKNOWN_OPTION: 1})), ("array", json!([[1]]))];
    values.into_iter().find(|(kind, _)| !allows(kind)).map(|(_, value)| value)
}

/// Checks that validation has a problem with each of these settings.
pub async fn refuses(adapter: &Adapter, settings: &ProviderSettings, wrong: &[String]) -> Result<(), String> {
    let (_, problems) = harness::examine(adapter, settings).await?;
    let is_refused = |setting: &&String| problems.iter().any(|problem| problem.setting.as_ref() == Some(setting));
    let found: Vec<_> = problems.iter().map(SettingProblem::to_string).collect();
    let missed = wrong.iter().find(|setting| !is_refused(setting));
    missed
        .map_or(Ok(()), |setting| Err(format!("`validate-config` has no problem with `{setting}`; it gave {found:?}")))
}
