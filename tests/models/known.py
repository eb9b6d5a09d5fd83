"""The current chat models, and what the installed packages know of each. Nothing here comes from tolmach."""

import json
import re
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import distribution
from typing import Any, get_args

import anthropic.types
import openai.types
from pydantic_ai.models import known_model_names
from pydantic_ai.models.google import GoogleModel
from pydantic_ai.providers import infer_provider_class
from pydantic_ai.providers.google import GoogleProvider
from rig import Json

# For each type of provider, its name in pydantic-ai and in LiteLLM.
TYPES = {
    "openai": ("openai", "openai"),
    "openai-responses": ("openai", "openai"),
    "anthropic": ("anthropic", "anthropic"),
    "gemini": ("google", "gemini"),
    "bedrock": ("bedrock", "bedrock_converse"),
    "cerebras": ("cerebras", "cerebras"),
    "deepseek": ("deepseek", "deepseek"),
    "groq": ("groq", "groq"),
    "mistral": ("mistral", "mistral"),
    "openrouter": ("openrouter", "openrouter"),
    "qwen": ("alibaba", "dashscope"),
    "together": ("together", "together_ai"),
    "xai": ("xai", "xai"),
}

# Made up. pydantic-ai gives a Claude of an unknown line the rules of the oldest, so these stay in lines that it knows.
FUTURE = {
    "openai": ["gpt-6.3-astra-2031-03-01", "gpt-6.2-sol-mini", "gpt-7-sol"],
    "anthropic": ["claude-opus-5-6-20310301", "claude-opus-5-9", "claude-sonnet-5-9", "claude-fable-5-9"],
    "google": ["gemini-3.8-flash-002", "gemini-4-xenon", "gemini-5-pro"],
    "bedrock": ["eu.anthropic.claude-opus-5-9", "us.xai.grok-4.9", "qwen.qwen3-9-400b", "us.amazon.nova-3-lite-v1:0"],
    "cerebras": ["gpt-oss-240b"],
    "deepseek": ["deepseek-v4.9-pro"],
    "groq": ["openai/gpt-oss-240b", "qwen/qwen3.9-30b"],
    "mistral": ["magistral-large-3103", "mistral-medium-3103"],
    "openrouter": ["anthropic/claude-opus-5.9", "openai/gpt-7-sol"],
    "alibaba": ["qwen5-max"],
    "together": ["deepseek-ai/DeepSeek-V4.9-Pro"],
    "xai": ["grok-4.9"],
}

OTHER_JOBS = re.compile(
    "audio|image|banana|search-|deep-research|computer-use|live|tts|omni|robotics|guard|multi-agent"
)
SNAPSHOT = re.compile(r"-(\d{4}-\d\d-\d\d|\d{8}|\d{4})(-|$)")


@cache
def profile(provider_type: str, model: str) -> Json:
    if provider_type == "gemini":
        # The model's class adds what holds on the Gemini API but not on Vertex.
        own = dict(GoogleModel(model, provider=google()).profile)
        successor = own.get("deprecation") and own["deprecation"].rerouted_to
        # A name that another model serves has that model's rules.
        return profile(provider_type, successor) if successor else own
    return dict(infer_provider_class(TYPES[provider_type][0]).model_profile(model) or {})


@cache
def google() -> GoogleProvider:
    return GoogleProvider(api_key="unused")


@cache
def table(provider_type: str) -> dict[str, Json]:
    """LiteLLM's rows for a vendor's chat models."""
    vendor = TYPES[provider_type][1]
    rows = {name: row for name, row in whole_table().items() if row.get("litellm_provider") == vendor}
    return {name.removeprefix(f"{vendor}/"): row for name, row in rows.items() if row["mode"] in ("chat", "responses")}


@cache
def whole_table() -> Json:
    path = distribution("litellm").locate_file("litellm/model_prices_and_context_window_backup.json")
    return json.loads(path.read_text())


def literals(annotation: Any) -> list[str]:
    if isinstance(annotation, str):
        return [annotation]
    return [name for part in get_args(annotation) for name in literals(part)]


def curated(provider_type: str) -> list[str]:
    prefix = TYPES[provider_type][0] + ":"
    return [name.removeprefix(prefix) for name in known_model_names() if name.startswith(prefix)]


def further_names(provider_type: str) -> list[str]:
    """pydantic-ai names only the two newest of each line, and none for a host of others' models."""
    rows = table(provider_type)
    match provider_type:
        case "openai" | "openai-responses":
            return [name for name in literals(openai.types.ResponsesModel) if name in rows]
        case "anthropic":
            return literals(anthropic.types.Model)
        case "gemini":
            return [name for name in rows if re.match(r"gemini-(\d|.*latest)", name)]
        case "openrouter":
            newest = {re.split("[:/]", name)[-1].replace(".", "-") for name in known_model_names()}
            # The table lacks the newest of Claude.
            claude = ["anthropic/" + re.sub(r"(\d)-(\d)", r"\1.\2", name) for name in curated("anthropic")]
            return claude + [name for name in rows if name.partition("/")[2].replace(".", "-") in newest]
        case "qwen":
            return [name for name in rows if name.startswith("qwen")]
        case "together":
            return [name for name in rows if name.lower().startswith(("deepseek", "moonshot", "qwen", "zai", "meta"))]
        case "groq" | "cerebras":
            return list(rows)
    return []


def has_ended(provider_type: str, model: str) -> bool:
    deprecation = profile(provider_type, model).get("deprecation")
    ends = [table(provider_type).get(model, {}).get("deprecation_date"), deprecation and deprecation.retirement_date]
    return any(end and str(end) <= str(datetime.now(UTC).date()) for end in ends)


def current(provider_type: str) -> list[str]:
    further = [name for name in further_names(provider_type) if not SNAPSHOT.search(name)]
    names = {*curated(provider_type), *(name for name in further if not has_ended(provider_type, name))}
    return sorted(name for name in names if not OTHER_JOBS.search(name))


def future(provider_type: str) -> list[str]:
    return FUTURE[TYPES[provider_type][0]]
