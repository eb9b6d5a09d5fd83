"""Reads the settings from a request on each vendor's wire."""

import re
from typing import Any

from rig import Json
from settings import Settings

ENDINGS = {
    "chat": r"/chat/completions$",
    "responses": r"/responses$",
    "messages": r"/messages$",
    "gemini": r"/models/(?P<model>.+):(streamG|g)enerateContent$",
    "converse": r"/model/(?P<model>.+)/converse(-stream)?$",
}


def wire_and_model(path: str, body: Json) -> tuple[str, str]:
    for wire, ending in ENDINGS.items():
        if match := re.search(ending, path):
            return wire, match.groupdict().get("model") or body["model"]
    raise ValueError(f"no wire has the path {path}")


def at(value: Any, *paths: str) -> Any:
    """The value at the first of these dotted paths that has one."""
    for path in paths:
        found = value
        for key in path.split("."):
            found = found.get(key) if isinstance(found, dict) else None
        if found is not None:
            return found
    return None


def sequences(stop: str | list[str] | None) -> tuple[str, ...] | None:
    return (stop,) if isinstance(stop, str) else tuple(stop or ()) or None


def openai(body: Json) -> Settings:
    """Chat Completions with its hosts' additions, and Responses."""
    tools = tuple(at(tool, "function.name", "name") for tool in body.get("tools", []))
    named = at(body, "tool_choice.function.name", "tool_choice.name")
    switch = {True: "enabled", False: "disabled"}.get(at(body, "enable_thinking", "reasoning.enabled"))
    return Settings(
        temperature=body.get("temperature"),
        top_p=body.get("top_p"),
        stop=sequences(body.get("stop")),
        limit=at(body, "max_completion_tokens", "max_tokens", "max_output_tokens"),
        effort=at(body, "reasoning_effort", "reasoning.effort"),
        budget=at(body, "thinking_budget", "reasoning.max_tokens"),
        thinking=at(body, "thinking.type") or switch,
        tools=tools,
        forced=tools[0] if body.get("tool_choice") in ("required", "any") else named,
        schema=at(body, "response_format.type", "text.format.type") == "json_schema",
    )


def messages(body: Json) -> Settings:
    tools = tuple(tool["name"] for tool in body.get("tools", []))
    return Settings(
        temperature=body.get("temperature"),
        top_p=body.get("top_p"),
        stop=sequences(body.get("stop_sequences")),
        limit=body["max_tokens"],
        effort=at(body, "output_config.effort"),
        budget=at(body, "thinking.budget_tokens"),
        thinking=at(body, "thinking.type"),
        tools=tools,
        forced=tools[0] if at(body, "tool_choice.type") == "any" else at(body, "tool_choice.name"),
        schema=at(body, "output_config.format") is not None,
    )


def gemini(body: Json) -> Settings:
    config = body.get("generationConfig", {})
    tools = tuple(it["name"] for tool in body.get("tools", []) for it in tool["functionDeclarations"])
    calling = at(body, "toolConfig.functionCallingConfig") or {}
    level = at(config, "thinkingConfig.thinkingLevel")
    budget = at(config, "thinkingConfig.thinkingBudget")
    return Settings(
        temperature=config.get("temperature"),
        top_p=config.get("topP"),
        stop=sequences(config.get("stopSequences")),
        limit=config.get("maxOutputTokens"),
        effort=level and level.lower(),
        budget=budget or None,
        thinking="disabled" if budget == 0 else None,
        tools=tools,
        forced=calling.get("allowedFunctionNames", tools)[0] if calling.get("mode") == "ANY" else None,
        schema=at(config, "responseJsonSchema", "responseSchema", "responseFormat.text.schema") is not None,
    )


def converse(body: Json) -> Settings:
    config = body.get("inferenceConfig", {})
    maker = body.get("additionalModelRequestFields", {})
    tools = tuple(tool["toolSpec"]["name"] for tool in at(body, "toolConfig.tools") or [] if "toolSpec" in tool)
    choice = at(body, "toolConfig.toolChoice") or {}
    efforts = ["output_config.effort", "reasoning_effort", "reasoning.effort", "reasoning_config"]
    return Settings(
        temperature=config.get("temperature"),
        top_p=config.get("topP"),
        stop=sequences(config.get("stopSequences")),
        limit=config.get("maxTokens"),
        effort=at(maker, *efforts, "reasoningConfig.maxReasoningEffort") or at(body, "outputConfig.effort"),
        budget=at(maker, "thinking.budget_tokens"),
        thinking=at(maker, "thinking.type", "reasoningConfig.type"),
        maker_fields=tuple(maker),
        tools=tools,
        forced=tools[0] if "any" in choice else at(choice, "tool.name"),
        schema=(at(body, "outputConfig.textFormat") or at(maker, "output_config.format")) is not None,
    )


READERS = {"chat": openai, "responses": openai, "messages": messages, "gemini": gemini, "converse": converse}
