"""Turns pydantic-ai's profile of a model into `Rules`, as its `models` package applies that profile.

A flag that is merely off by default counts as a refusal only for a vendor whose profiles set it model by model.
"""

from dataclasses import replace
from functools import cache

import known
from pydantic_ai.models import bedrock
from pydantic_ai.profiles.google import GOOGLE_THINKING_LEVELS
from pydantic_ai.profiles.groq import GROQ_GPT_OSS_REASONING_EFFORT_MAP
from rig import Json
from rules import Rules
from settings import EFFORTS

GRADED = frozenset({"low", "medium", "high"})


@cache
def rules_of(provider_type: str, model: str, wire: str) -> Rules:
    profile = known.profile(provider_type, model)
    row = known.table(provider_type).get(model, {})
    rules = Rules(
        max_output=profile.get("anthropic_max_output_tokens") or row.get("max_output_tokens"),
        adjustable=profile.get("supports_thinking", False),
        reasons_by_default=bool(profile.get("thinking_enabled_by_default") or profile.get("thinking_always_enabled")),
        forced=profile.get("supports_forced_tool_choice", True),
        forced_while_reasoning=profile.get("supports_forced_tool_choice_with_thinking", True),
        schema=profile.get("supports_json_schema_output") or None,
    )
    if provider_type.startswith("openai"):
        rules = of_openai(rules, profile, row, wire)
    else:
        rules = VENDORS[provider_type](rules, profile)
    if model in known.future(provider_type):
        # That pydantic-ai has not heard of a name doesn't show that the model lacks reasoning or schemas.
        efforts = rules.efforts if profile.get("supports_thinking") else None
        rules = replace(rules, efforts=efforts, schema=rules.schema or None)
    return replace(rules, adjustable=False) if rules.efforts == frozenset() and not rules.budget else rules


def those(**flags: object) -> frozenset[str]:
    return frozenset(name for name, flag in flags.items() if flag)


def of_openai(rules: Rules, profile: Json, row: Json, wire: str) -> Rules:
    rules = replace(rules, served=wire != "chat" or row.get("mode") != "responses", stop=wire == "chat")
    if not profile["openai_supports_reasoning"]:
        if row.get("supports_reasoning") or "max_output_tokens" not in row:
            return replace(rules, sampling=None, stop=None)
        return replace(rules, efforts=frozenset())
    usual = GRADED | those(
        none=profile["openai_supports_reasoning_effort_none"],
        minimal=profile["openai_supports_minimal_reasoning_effort"],
        xhigh=profile["openai_responses_supports_max_reasoning_effort"],
        max=True,
    )
    efforts = profile.get("openai_reasoning_efforts", usual)
    return replace(
        rules,
        efforts=efforts if profile.get(f"openai_{wire}_supports_max_reasoning_effort") else efforts - {"max"},
        tolerated_efforts=those(xhigh="openai_reasoning_efforts" not in profile),
        sampling_while_reasoning=False,
        stop=None if wire == "chat" else False,
        tools_while_reasoning=wire != "chat" or not profile["openai_chat_function_tools_require_reasoning_off"],
    )


def of_claude(rules: Rules, profile: Json) -> Rules:
    always = profile.get("thinking_always_enabled")
    between_tools = profile.get("anthropic_disables_thinking_with_between_tools")
    budget = not profile.get("anthropic_disallows_budget_thinking")
    top = those(
        xhigh=profile.get("anthropic_supports_xhigh_effort"), max=profile.get("anthropic_supports_max_effort", True)
    )
    return replace(
        rules,
        is_claude=True,
        efforts=GRADED | top if profile.get("anthropic_supports_effort") else frozenset(),
        budget=budget,
        refused_switches=those(
            enabled=not budget,
            adaptive=not profile.get("anthropic_supports_adaptive_thinking"),
            disabled=always or between_tools,
            between_tools=not between_tools,
        ),
        off_switch=None if always else "between_tools" if between_tools else "disabled",
        top_efforts_while_off=not profile.get("anthropic_disallows_top_effort_when_thinking_disabled"),
        sampling=not profile.get("anthropic_disallows_sampling_settings"),
        sampling_while_reasoning=not profile.get("anthropic_restricts_sampling_with_thinking"),
        temperature_with_top_p=not profile.get("anthropic_disallows_temperature_with_top_p"),
        schema=bool(rules.schema),
    )


def of_gemini(rules: Rules, profile: Json) -> Rules:
    has_levels = profile["google_supports_thinking_level"]
    listed = profile.get("google_thinking_levels")
    levels = (listed or GOOGLE_THINKING_LEVELS - {"MINIMAL"}) if has_levels else ()
    return replace(
        rules,
        efforts=frozenset(level.lower() for level in levels),
        tolerated_efforts=those(minimal=has_levels and not listed),
        budget=None if has_levels else profile["supports_thinking"],
        refused_switches=those(disabled=profile["thinking_always_enabled"]),
        sampling=None if profile.get("google_ignores_sampling_params") else True,
        schema=bool(rules.schema),
    )


def of_bedrock(rules: Rules, profile: Json) -> Rules:
    variant = profile.get("bedrock_thinking_variant")
    if variant == "anthropic":
        return of_claude(rules, profile)
    rules = replace(
        rules,
        sampling=not profile.get("bedrock_disallows_sampling_settings"),
        stop=profile.get("bedrock_supports_stop_sequences", True),
        forced=rules.forced and profile.get("bedrock_supports_tool_choice", False),
        schema=bool(rules.schema),
    )
    if variant is None or not rules.adjustable:
        return replace(rules, adjustable=False)
    if variant == "openai_responses":
        efforts = GRADED | those(xhigh=True, none=not profile["thinking_always_enabled"])
        # All of these take a forced tool. pydantic-ai withholds it from some because they then answer worse.
        rules = replace(rules, forced=rules.forced or None, tolerated_efforts=those(max=True))
        return replace(rules, efforts=efforts, maker_fields=those(reasoning=True))
    if variant == "xai":
        efforts = frozenset(bedrock._GROK_REASONING_EFFORT_MAP.values())
        return replace(rules, efforts=efforts, maker_fields=those(reasoning=True))
    # pydantic-ai holds a forced tool back only when the request itself asks for reasoning.
    rules = replace(rules, forced_while_reasoning=False, reasons_by_default=False)
    if variant == "qwen":
        efforts = frozenset(bedrock._QWEN_REASONING_CONFIG_MAP.values())
        return replace(rules, efforts=efforts, tolerated_efforts=GRADED, maker_fields=those(reasoning_config=True))
    efforts = frozenset(bedrock._REASONING_EFFORT_MAPS[variant].values())
    return replace(rules, efforts=efforts, maker_fields=those(reasoning_effort=True, include_reasoning=True))


def of_cerebras(rules: Rules, profile: Json) -> Rules:
    if profile["thinking_always_enabled"]:
        return replace(rules, efforts=profile.get("openai_reasoning_efforts", GRADED))
    return replace(rules, adjustable=False)


def of_deepseek(rules: Rules, profile: Json) -> Rules:
    return replace(
        rules, schema=bool(rules.schema), off_switch=None if profile["thinking_always_enabled"] else "disabled"
    )


def of_groq(rules: Rules, profile: Json) -> Rules:
    rules = replace(rules, schema=bool(rules.schema))
    if profile["groq_supports_graded_reasoning_effort"]:
        return replace(rules, efforts=frozenset(GROQ_GPT_OSS_REASONING_EFFORT_MAP.values()))
    switch = profile["groq_supports_reasoning_disable"]
    return replace(rules, efforts=those(none=switch, default=switch), adjustable=False)


def of_mistral(rules: Rules, profile: Json) -> Rules:
    switch = rules.adjustable and not profile.get("thinking_always_enabled")
    return replace(rules, efforts=profile.get("mistral_reasoning_efforts", those(none=switch, high=switch)))


def of_openrouter(rules: Rules, profile: Json) -> Rules:
    """The gateway fits most values itself."""
    rules = replace(rules, max_output=None, sampling=None, stop=None, adjustable=False)
    if profile.get("forced_tool_choice_disables_thinking"):
        # It drops Claude's reasoning instead of refusing.
        rules = replace(rules, forced=rules.forced and None, forced_while_reasoning=True)
    if not profile.get("thinking_always_enabled"):
        return rules
    efforts = GRADED | those(minimal=profile.get("openrouter_lowest_reasoning_effort") == "minimal")
    tolerated = frozenset(EFFORTS[-2:])
    return replace(rules, efforts=efforts, tolerated_efforts=tolerated, refused_switches=those(disabled=True))


def of_xai(rules: Rules, profile: Json) -> Rules:
    return replace(
        rules,
        efforts=profile["grok_reasoning_efforts"],
        tolerated_efforts=those(xhigh=profile["thinking_always_enabled"]),
        stop=profile["grok_supports_stop_sequences"],
    )


def of_host(rules: Rules, _: Json) -> Rules:
    """A host gets its makers' profiles, which don't say how reasoning is set there."""
    return replace(rules, adjustable=False)


VENDORS = {
    "anthropic": of_claude,
    "bedrock": of_bedrock,
    "cerebras": of_cerebras,
    "deepseek": of_deepseek,
    "gemini": of_gemini,
    "groq": of_groq,
    "mistral": of_mistral,
    "openrouter": of_openrouter,
    "qwen": of_host,
    "together": of_host,
    "xai": of_xai,
}
