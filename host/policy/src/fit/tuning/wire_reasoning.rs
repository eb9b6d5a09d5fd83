//! How each wire spells an effort and a budget.

use tolmach_core::ModelFacts;

use super::{Fields, Object, Thinking, Wire, wire::MODEL_FIELDS};

const GEMINI_LEVEL: &str = "generationConfig.thinkingConfig.thinkingLevel";
const GEMINI_BUDGET: &str = "generationConfig.thinkingConfig.thinkingBudget";
/// The budget that leaves it to a Gemini model.
const AUTOMATIC: i64 = -1;

impl Wire {
    pub(super) fn effort(self, body: &Object, settings: &Object) -> Option<String> {
        match self {
            Self::Chat => body.get("reasoning_effort").or_else(|| body.object("reasoning").get("effort")),
            Self::Responses => body.object("reasoning").get("effort"),
            Self::Messages | Self::Converse => body.object("output_config").get("effort"),
            Self::Gemini => {
                let level: String = settings.object("thinkingConfig").get("thinkingLevel")?;
                Some(level.to_ascii_lowercase()).filter(|level| !level.ends_with("unspecified"))
            }
        }
    }

    pub(super) fn thinking(self, owner: &Object) -> Option<Thinking> {
        if self == Self::Gemini {
            return match owner.object("thinkingConfig").get("thinkingBudget")? {
                AUTOMATIC => Some(Thinking::Adaptive),
                0 => Some(Thinking::Off),
                budget => budget.try_into().ok().map(Thinking::Budget),
            };
        }
        // Several servers of Chat have Claude's switch too.
        let thinking = owner.object("thinking");
        match thinking.get::<&str>("type")? {
            "disabled" | "between_tools" => Some(Thinking::Off),
            "enabled" | "adaptive" => Some(thinking.get("budget_tokens").map_or(Thinking::Adaptive, Thinking::Budget)),
            _ => None,
        }
    }

    pub(super) fn write_effort(self, fields: &mut Fields, effort: Option<&str>) {
        let path = match self {
            Self::Chat if fields.has("reasoning_effort") || !fields.has("reasoning.effort") => "reasoning_effort",
            Self::Chat | Self::Responses => "reasoning.effort",
            Self::Messages | Self::Converse => "output_config.effort",
            Self::Gemini => GEMINI_LEVEL,
        };
        let spelled = |effort: &str| if self == Self::Gemini { effort.to_ascii_uppercase() } else { effort.into() };
        let json = effort.and_then(|effort| serde_json::to_string(&spelled(effort)).ok());
        fields.set(path, json.as_deref());
    }

    pub(super) fn write_thinking(self, fields: &mut Fields, thinking: Option<Thinking>, facts: &ModelFacts) {
        match (self, thinking) {
            (Self::Converse, _) => fields.set(&format!("{MODEL_FIELDS}.thinking"), None),
            (Self::Gemini, None) => fields.set(GEMINI_BUDGET, None),
            (Self::Gemini, Some(Thinking::Off)) => fields.set(GEMINI_BUDGET, Some("0")),
            (Self::Gemini, Some(Thinking::Adaptive)) => fields.set(GEMINI_BUDGET, Some(&AUTOMATIC.to_string())),
            (Self::Gemini, Some(Thinking::Budget(tokens))) => fields.set(GEMINI_BUDGET, Some(&tokens.to_string())),
            (_, None) => fields.set("thinking", None),
            (_, Some(Thinking::Off)) => fields.set("thinking", Some(r#"{"type":"disabled"}"#)),
            (_, Some(Thinking::Adaptive)) => {
                fields.set("thinking.type", Some(r#""adaptive""#));
                fields.set("thinking.budget_tokens", None);
                // A client that sets a budget expects the text, which such a model omits unless it is asked.
                let omits_text = facts.switches.get("summarized_thinking").is_some_and(|is_on| is_on == true);
                if omits_text && !fields.has("thinking.display") {
                    fields.set("thinking.display", Some(r#""summarized""#));
                }
            }
            (_, Some(Thinking::Budget(tokens))) => {
                fields.set("thinking.type", Some(r#""enabled""#));
                fields.set("thinking.budget_tokens", Some(&tokens.to_string()));
            }
        }
    }
}
