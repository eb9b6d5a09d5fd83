"""What a model takes, and why its vendor refuses a request."""

from collections.abc import Iterator
from dataclasses import dataclass

from settings import Settings


@dataclass(frozen=True)
class Rules:
    """Where a field may be `None`, that means that no source says: the value is neither refused nor demanded."""

    served: bool = True
    max_output: int | None = None
    stop: bool | None = True
    schema: bool | None = None

    sampling: bool | None = True
    sampling_while_reasoning: bool = True
    temperature_with_top_p: bool = True

    efforts: frozenset[str] | None = None
    # Neither refused nor demanded: pydantic-ai only assumes them, or only its notes have them.
    tolerated_efforts: frozenset[str] = frozenset()
    budget: bool | None = None
    # Whether a request has any say in how much the model reasons.
    adjustable: bool = False
    reasons_by_default: bool = False
    refused_switches: frozenset[str] = frozenset()
    off_switch: str | None = None
    top_efforts_while_off: bool = True
    # Claude's effort doesn't start its thinking, and its budget has bounds.
    is_claude: bool = False
    maker_fields: frozenset[str] | None = None

    tools_while_reasoning: bool = True
    forced: bool | None = True
    forced_while_reasoning: bool = True


@dataclass(frozen=True)
class Refusal:
    # A field of `Settings`, or `model`.
    setting: str
    # How the vendor's sentence goes on after "is not supported".
    when: str = "with this model"
    value: str | None = None

    def __str__(self) -> str:
        return " ".join(filter(None, [self.setting, self.value, self.when]))


def is_reasoning(sent: Settings, rules: Rules) -> bool:
    if sent.level == "none":
        return False
    return bool(sent.thinking or sent.budget or (sent.effort and not rules.is_claude) or rules.reasons_by_default)


def refusals(sent: Settings, rules: Rules) -> list[Refusal]:
    if not rules.served:
        return [Refusal("model", "in v1/chat/completions, only in v1/responses")]
    return [it for check in (of_reasoning, of_sampling, of_tools, of_output) for it in check(sent, rules)]


def of_reasoning(sent: Settings, rules: Rules) -> Iterator[Refusal]:
    if rules.maker_fields is not None:
        yield from (Refusal("maker_fields", value=key) for key in sent.maker_fields if key not in rules.maker_fields)
    if sent.effort and rules.efforts is not None and sent.effort not in rules.efforts | rules.tolerated_efforts:
        yield Refusal("effort", value=sent.effort if rules.efforts else None)
    if sent.thinking in rules.refused_switches:
        yield Refusal("thinking", value=sent.thinking)
    elif sent.budget and rules.budget is False:
        yield Refusal("budget")
    if sent.level == "none" and sent.effort in ("xhigh", "max") and not rules.top_efforts_while_off:
        yield Refusal("effort", "while thinking is off", sent.effort)
    if rules.is_claude and sent.budget and not 1024 <= sent.budget < (sent.limit or float("inf")):
        yield Refusal("budget", "below 1024, or at max_tokens and above")


def of_sampling(sent: Settings, rules: Rules) -> Iterator[Refusal]:
    given = [name for name in ("temperature", "top_p") if getattr(sent, name) is not None]
    if rules.sampling is False:
        yield from map(Refusal, given)
    elif is_reasoning(sent, rules) and not rules.sampling_while_reasoning:
        if sent.temperature not in (None, 1):
            yield Refusal("temperature", "while the model reasons")
        if sent.top_p is not None and sent.top_p < (0.95 if rules.is_claude else 1):
            yield Refusal("top_p", "while the model reasons")
    elif len(given) == 2 and not rules.temperature_with_top_p:
        yield Refusal("top_p", "together with temperature")


def of_tools(sent: Settings, rules: Rules) -> Iterator[Refusal]:
    reasoning = is_reasoning(sent, rules)
    if sent.tools and reasoning and not rules.tools_while_reasoning:
        yield Refusal("tools", "in v1/chat/completions while the model reasons")
    if not sent.forced:
        return
    if rules.forced is False:
        yield Refusal("forced")
    elif (reasoning and not rules.forced_while_reasoning) or (rules.is_claude and sent.thinking == "enabled"):
        yield Refusal("forced", "while the model reasons")


def of_output(sent: Settings, rules: Rules) -> Iterator[Refusal]:
    if sent.stop and rules.stop is False:
        yield Refusal("stop")
    if sent.schema and rules.schema is False:
        yield Refusal("schema")
    if sent.limit and rules.max_output and sent.limit > rules.max_output:
        yield Refusal("limit", f"above {rules.max_output}")
