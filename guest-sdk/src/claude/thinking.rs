//! An effort or a budget, as the `thinking` field and the effort beside it.

use crate::{Body, Events, Message, ModelFacts, Role, TextRequest, ToolChoice, json::Object};

const MIN_BUDGET_TOKENS: u32 = 1024;
/// What is left for the answer when the output limit has to be chosen around a budget.
const ANSWER_TOKENS: u32 = 4096;

/// The `thinking` field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Thinking {
    /// None at all.
    Disabled,
    /// None before the answer, but short notes between tool calls. Some models have this in place of `Disabled`.
    BetweenTools,
    /// The model decides how much.
    Adaptive {
        /// Whether the text has to be asked for, since the model would omit it.
        summarized: bool,
    },
    /// Up to so many tokens.
    Budget(u32),
}

/// How a model is to reason.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reasoning {
    /// Absent where the model's default stands.
    pub thinking: Option<Thinking>,
    /// The vendor's word for the effort.
    pub effort: Option<String>,
    /// A budget was asked for that the vendor would reject in this request.
    pub withheld: bool,
}

impl Thinking {
    /// How this model is told not to think.
    pub fn off(facts: &ModelFacts) -> Self {
        match facts.switch::<String>("thinking_off").as_deref() {
            Some("between_tools") => Self::BetweenTools,
            _ => Self::Disabled,
        }
    }

    /// How this model is told to decide for itself, and to show its thinking.
    pub fn adaptive(facts: &ModelFacts) -> Self {
        Self::Adaptive { summarized: facts.switch("summarized_thinking") == Some(true) }
    }

    /// Fills the `thinking` object.
    pub fn write(self, object: &mut Object) {
        match self {
            Self::Disabled => object.field("type", "disabled"),
            Self::BetweenTools => object.field("type", "between_tools"),
            Self::Adaptive { summarized } => {
                object.field("type", "adaptive").field("display", summarized.then_some("summarized"))
            }
            Self::Budget(tokens) => object.field("type", "enabled").field("budget_tokens", tokens),
        };
    }
}

impl Reasoning {
    /// The least output limit that leaves room for an answer after the budget, if there is one.
    pub fn min_output_tokens(&self) -> Option<u32> {
        let Some(Thinking::Budget(tokens)) = self.thinking else { return None };
        Some(tokens.saturating_add(ANSWER_TOKENS))
    }

    /// Whether the request switches thinking on.
    pub fn is_on(&self) -> bool {
        matches!(self.thinking, Some(Thinking::Adaptive { .. } | Thinking::Budget(_)))
    }

    pub(super) fn plan(request: &TextRequest, facts: &ModelFacts, out: &mut Events) -> Self {
        let asked = request.reasoning_effort.as_deref();
        if asked == Some("none") || request.reasoning_budget == Some(0) {
            return Self { thinking: Some(Thinking::off(facts)), ..Self::default() };
        }
        let effort = asked.map(|effort| effort_level(effort).into());
        match request.reasoning_budget {
            Some(budget) => Self { effort, ..Self::budgeted(request, budget, out) },
            None => Self { thinking: asked.map(|_| Thinking::adaptive(facts)), effort, withheld: false },
        }
    }

    fn budgeted(request: &TextRequest, asked: u32, out: &mut Events) -> Self {
        let max_budget = request.max_output_tokens.map_or(u32::MAX, |limit| limit.saturating_sub(1));
        let obstacle = if max_budget < MIN_BUDGET_TOKENS {
            "the output limit leaves no room for the least budget, 1024 tokens"
        } else if request.prefill.is_some() {
            "the model can't reason after a prefill"
        } else if matches!(request.tool_choice, Some(ToolChoice::Required | ToolChoice::Named(_))) {
            "the model can't reason when it must call a tool"
        } else if in_unsigned_tool_loop(&request.messages) {
            "the tool calls under way began without this model's signed reasoning"
        } else {
            let budget = asked.clamp(MIN_BUDGET_TOKENS, max_budget);
            if budget != asked {
                out.warn("changed-setting", format!("the reasoning budget was set to {budget}, the nearest allowed"));
            }
            return Self { thinking: Some(Thinking::Budget(budget)), ..Self::default() };
        };
        out.warn("ignored-setting", format!("reasoning is off for this request: {obstacle}"));
        Self { withheld: true, ..Self::default() }
    }
}

/// The vendor's word for an effort. Its scale starts at `low`.
pub fn effort_level(effort: &str) -> &str {
    if matches!(effort, "none" | "minimal") { "low" } else { effort }
}

/// Whether the request returns tool results to a turn that did not open with signed reasoning.
fn in_unsigned_tool_loop(messages: &[Message]) -> bool {
    let mut opening = None;
    for turn in messages.chunk_by(|a, b| (a.role == Role::Assistant) == (b.role == Role::Assistant)).rev() {
        let mut parts = turn.iter().flat_map(|message| &message.parts);
        if turn[0].role == Role::Assistant {
            opening = parts.next();
        } else if !parts.any(|part| matches!(part.body, Body::ToolResult(_))) {
            break;
        }
    }
    opening.is_some_and(|part| !matches!(part.body, Body::Reasoning(_)) || part.replay.is_none())
}
