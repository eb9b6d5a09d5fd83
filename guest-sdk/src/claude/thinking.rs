//! From an effort or a budget to the kind of thinking that a model accepts.

use super::Claude;
use crate::{Body, Events, Message, Role, TextRequest, ToolChoice, json::Object};

const MIN_BUDGET_TOKENS: u32 = 1024;
/// What is left for the answer when the output limit has to be chosen around a budget.
const ANSWER_TOKENS: u32 = 4096;
/// Each effort, and the budget that stands for it.
const BUDGETS: [(&str, u32); 5] =
    [("low", 2048), ("medium", 8192), ("high", 16_384), ("xhigh", 24_576), ("max", 27_904)];

/// The `thinking` field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Thinking {
    /// None at all.
    Disabled,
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
    /// Fills the `thinking` object.
    pub fn write(self, object: &mut Object) {
        match self {
            Self::Disabled => object.field("type", "disabled"),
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

    pub(super) fn plan(request: &TextRequest, model: Option<Claude>, out: &mut Events) -> Self {
        let effort = request.reasoning_effort.as_deref();
        let budget = request.reasoning_budget;
        let before = |version| model.is_some_and(|model| model.version < version);
        let adaptive_only = model.is_some_and(Claude::refuses_budget);
        if effort.is_none() && budget.is_none() {
            Self::default()
        } else if before((3, 7)) {
            out.warn("ignored-setting", "this model doesn't reason, so the effort and the budget were left out");
            Self::default()
        } else if effort == Some("none") || budget == Some(0) {
            Self::minimal(model, out)
        } else if let Some(budget) = budget.filter(|_| !adaptive_only) {
            if effort.is_some() && before((4, 6)) {
                out.warn("ignored-setting", "`reasoning_effort` was left out in favour of `reasoning_budget`");
            }
            let effort = effort.filter(|_| !before((4, 6))).map(|effort| effort_level(effort).into());
            Self { effort, ..Self::budgeted(request, budget, out) }
        } else if before((4, 6)) {
            let level = BUDGETS.iter().find(|(name, _)| Some(*name) == effort.map(effort_level));
            let budget = level.unwrap_or(&BUDGETS[1]).1;
            // An effort is no promise of tokens, so it leaves half of a small limit to the answer.
            let room = request.max_output_tokens.map_or(budget, |limit| (limit / 2).max(MIN_BUDGET_TOKENS));
            Self::budgeted(request, budget.min(room), out)
        } else {
            if budget.is_some() {
                out.warn("changed-setting", "this model takes no reasoning budget, so an effort stands for it");
            }
            let fitting = BUDGETS[..2].iter().find(|&&(_, tokens)| budget <= Some(tokens));
            let effort = match effort.map_or(fitting.unwrap_or(&BUDGETS[2]).0, effort_level) {
                "xhigh" if before((4, 7)) => "max",
                effort => effort,
            };
            let thinking = Some(Thinking::Adaptive { summarized: adaptive_only });
            Self { thinking, effort: Some(effort.into()), withheld: false }
        }
    }

    fn minimal(model: Option<Claude>, out: &mut Events) -> Self {
        if model.is_some_and(|model| model.always_thinks) {
            out.warn("changed-setting", "this model always reasons, so its effort was set to `low`");
            return Self { effort: Some("low".into()), ..Self::default() };
        }
        Self { thinking: Some(Thinking::Disabled), ..Self::default() }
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
