"""What can be wrong with an outcome. Each check gives its findings in a few words."""

import re
from collections.abc import Iterator
from dataclasses import replace

from client import Outcome
from rules import Rules, is_reasoning, refusals
from settings import Settings

# A warning counts for a change only if it is about that setting.
WARNING_WORDS = {
    "temperature": "temperature|sampling",
    "top_p": "top_?p|sampling",
    "stop": "stop",
    "limit": "tokens|limit",
    "effort": "effort|reason|think",
    "budget": "budget|reason|think",
    "tools": "tool",
    "forced": "tool",
    "schema": "schema|format",
}


def refused(outcome: Outcome) -> Iterator[str]:
    for verdict in outcome.verdicts:
        yield from (re.sub(r"above \d+", "above the model's", str(refusal)) for refusal in verdict.refusals)


def unanswered(outcome: Outcome) -> Iterator[str]:
    if outcome.error:
        if not (outcome.verdicts and outcome.verdicts[-1].refusals):
            yield re.sub(r"`[^`]*\d[^`]*`", "MODEL", outcome.error)
    elif outcome.asked.forced:
        if outcome.calls != {outcome.asked.forced}:
            yield "the forced tool was not called"
    elif ('{"city":"Oslo"}' if outcome.asked.schema else "Hellothere.") not in outcome.text.replace(" ", ""):
        yield "the answer is not the one that was asked for"


def lost(outcome: Outcome) -> Iterator[str]:
    """Settings that the model takes, and did not get."""
    if outcome.error or not outcome.verdicts:
        return
    asked = outcome.asked
    sent = outcome.verdicts[-1].sent
    rules = outcome.verdicts[-1].rules
    against = refusals(with_switch(asked, rules), rules)
    if not against:
        yield from (change(name, sent) for name in changes(asked, sent, rules) if is_taken(name, asked, rules))
    elif [it.when for it in against] == ["together with temperature"] and not (sent.temperature or sent.top_p):
        yield "both temperature and top_p were left out"
    wants_reasoning = asked.budget or asked.effort not in (None, "none", "minimal")
    gave_way = asked.forced or asked.temperature
    if wants_reasoning and rules.adjustable and not gave_way and not (sent.effort or sent.budget or sent.thinking):
        yield "no nearest effort or budget was sent"
    if asked.limit and sent.limit and rules.max_output and sent.limit < min(asked.limit, rules.max_output) / 2:
        yield "the limit is far below the model's"


def silent(outcome: Outcome) -> Iterator[str]:
    """Changes that came with no warning."""
    if outcome.error or not outcome.verdicts:
        return
    last = outcome.verdicts[-1]
    for name in changes(outcome.asked, last.sent, last.rules):
        if not any(re.search(WARNING_WORDS[name], warning, re.IGNORECASE) for warning in outcome.warnings):
            yield change(name, last.sent)


def with_switch(asked: Settings, rules: Rules) -> Settings:
    """The settings as a client of the vendor itself would give them."""
    if asked.effort == "none" and rules.off_switch:
        return replace(asked, effort=None, thinking=rules.off_switch)
    if rules.is_claude and (asked.effort or asked.budget):
        return replace(
            asked, thinking="enabled" if asked.budget or "adaptive" in rules.refused_switches else "adaptive"
        )
    return asked


def changes(asked: Settings, sent: Settings, rules: Rules) -> Iterator[str]:
    for name in ("temperature", "top_p", "stop", "limit", "budget", "forced", "schema"):
        if getattr(asked, name) and getattr(asked, name) != getattr(sent, name):
            yield name
    if asked.tools != sent.tools and not asked.forced and not asked.schema:
        yield "tools"
    if not has_effort(asked, sent, rules):
        yield "effort"


def has_effort(asked: Settings, sent: Settings, rules: Rules) -> bool:
    if asked.effort is None:
        return sent.level != "none" or not rules.reasons_by_default
    if asked.effort == "none":
        return not is_reasoning(sent, rules)
    # A budget or a switch is how an effort is spelled for a model that has no words for one.
    return sent.level == asked.effort or (
        sent.level is None and not rules.efforts and bool(sent.budget or sent.thinking)
    )


def is_taken(name: str, asked: Settings, rules: Rules) -> bool:
    """Whether a source says that the model takes the setting, as against not saying that it is refused."""
    match name:
        case "temperature" | "top_p":
            return bool(rules.sampling)
        case "effort":
            return asked.effort in (rules.efforts or ()) or (asked.effort == "none" and bool(rules.off_switch))
        case "limit":
            return asked.limit == rules.max_output
        case "tools":
            return True
    return bool(getattr(rules, name))


def change(name: str, sent: Settings) -> str:
    value = sent.level if name == "effort" else getattr(sent, name)
    if not value:
        return f"{name} was left out"
    return f"{name} became {value}" if name == "effort" else f"{name} was changed"
