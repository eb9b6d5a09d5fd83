"""Writes settings as a client of each dialect does. A writer gives a path and a body."""

from dataclasses import replace

from rig import Json
from settings import CLOSED_SCHEMA, TOOLS, Settings

FORMAT = {"name": "place", "schema": CLOSED_SCHEMA, "strict": True}


def in_dialect(dialect: str, asked: Settings) -> Settings | None:
    """The settings as this dialect must give them, or `None` if it has no words for them."""
    lacks = {"chat": asked.budget, "responses": asked.budget or asked.stop, "gemini": asked.effort == "max"}
    if lacks.get(dialect):
        return None
    return replace(asked, limit=asked.limit or 4096) if dialect == "messages" else asked


def given(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value}


def chat(model: str, prompt: str, asked: Settings, stream: bool) -> tuple[str, Json]:
    return "/v1/chat/completions", given(
        model=model,
        messages=[{"role": "user", "content": prompt}],
        stream=stream,
        temperature=asked.temperature,
        top_p=asked.top_p,
        stop=asked.stop,
        max_completion_tokens=asked.limit,
        reasoning_effort=asked.effort,
        tools=asked.tools and [{"type": "function", "function": tool} for tool in TOOLS],
        tool_choice=asked.forced and {"type": "function", "function": {"name": asked.forced}},
        response_format=asked.schema and {"type": "json_schema", "json_schema": FORMAT},
    )


def responses(model: str, prompt: str, asked: Settings, stream: bool) -> tuple[str, Json]:
    return "/v1/responses", given(
        model=model,
        input=prompt,
        stream=stream,
        temperature=asked.temperature,
        top_p=asked.top_p,
        max_output_tokens=asked.limit,
        reasoning=given(effort=asked.effort),
        tools=asked.tools and [{"type": "function", "strict": False} | tool for tool in TOOLS],
        tool_choice=asked.forced and {"type": "function", "name": asked.forced},
        text=asked.schema and {"format": {"type": "json_schema"} | FORMAT},
    )


def messages(model: str, prompt: str, asked: Settings, stream: bool) -> tuple[str, Json]:
    off = asked.effort == "none"
    switch = "disabled" if off else "enabled" if asked.budget else asked.effort and "adaptive"
    tools = [given(name=it["name"], description=it["description"], input_schema=it["parameters"]) for it in TOOLS]
    return "/v1/messages", given(
        model=model,
        messages=[{"role": "user", "content": prompt}],
        stream=stream,
        temperature=asked.temperature,
        top_p=asked.top_p,
        stop_sequences=asked.stop,
        max_tokens=asked.limit,
        thinking=given(type=switch, budget_tokens=asked.budget),
        output_config=given(
            effort=not off and asked.effort,
            format=asked.schema and {"type": "json_schema", "schema": CLOSED_SCHEMA},
        ),
        tools=asked.tools and tools,
        tool_choice=asked.forced and {"type": "tool", "name": asked.forced},
    )


def gemini(model: str, prompt: str, asked: Settings, stream: bool) -> tuple[str, Json]:
    thinking = given(thinkingLevel=asked.effort and asked.effort.upper(), thinkingBudget=asked.budget)
    tools = [
        given(name=it["name"], description=it["description"], parametersJsonSchema=it["parameters"]) for it in TOOLS
    ]
    method = "streamGenerateContent?alt=sse" if stream else "generateContent"
    return f"/v1beta/models/{model}:{method}", given(
        contents=[{"role": "user", "parts": [{"text": prompt}]}],
        generationConfig=given(
            temperature=asked.temperature,
            topP=asked.top_p,
            stopSequences=asked.stop,
            maxOutputTokens=asked.limit,
            thinkingConfig={"thinkingBudget": 0} if asked.effort == "none" else thinking,
            responseMimeType=asked.schema and "application/json",
            responseJsonSchema=asked.schema and CLOSED_SCHEMA,
        ),
        tools=asked.tools and [{"functionDeclarations": tools}],
        toolConfig=asked.forced and {"functionCallingConfig": {"mode": "ANY", "allowedFunctionNames": [asked.forced]}},
    )


def flags(asked: Settings) -> list[str]:
    """For `tolmach chat`, which calls the library."""
    values = given(
        temperature=asked.temperature,
        top_p=asked.top_p,
        stop=asked.stop and asked.stop[0],
        max_output_tokens=asked.limit,
        reasoning_effort=asked.effort,
        reasoning_budget=asked.budget,
        tools=asked.tools and "tools.json",
        tool_choice=asked.forced,
        schema=asked.schema and "schema.json",
    )
    return [f"--{name.replace('_', '-')}={value}" for name, value in values.items()]


WRITERS = {"chat": chat, "responses": responses, "messages": messages, "gemini": gemini}
