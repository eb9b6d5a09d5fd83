"""A vendor's answers and refusals on each wire. The scripted vendor has the answers on three of them."""

import json
import struct
import zlib
from collections.abc import Iterator

import scripted_vendor as scripted
from rig import Json
from rules import Refusal
from scripted_vendor import Script

ARGUMENTS = {"city": "Oslo"}


def responses_whole(script: Script) -> Json:
    if script.calls:
        item = {"type": "function_call", "call_id": "call_1", "name": "weather", "arguments": json.dumps(ARGUMENTS)}
    else:
        text = {"type": "output_text", "text": "".join(script.words), "annotations": []}
        item = {"type": "message", "role": "assistant", "content": [text]}
    output = [item | {"id": "item_1", "status": "completed"}]
    usage = {"input_tokens": 11, "output_tokens": 7}
    return {"id": "resp_1", "object": "response", "status": "completed", "output": output, "usage": usage}


def responses_events(script: Script) -> Iterator[Json]:
    whole = responses_whole(script)
    item = whole["output"][0]
    place = {"output_index": 0, "item_id": item["id"]}
    empty = {"arguments": ""} if script.calls else {"content": []}
    yield {"type": "response.created", "response": whole | {"status": "in_progress", "output": [], "usage": None}}
    yield place | {"type": "response.output_item.added", "item": item | empty | {"status": "in_progress"}}
    if script.calls:
        yield place | {"type": "response.function_call_arguments.delta", "delta": item["arguments"]}
    else:
        yield place | {"type": "response.output_text.delta", "content_index": 0, "delta": "".join(script.words)}
    yield place | {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": whole}


def converse_whole(script: Script) -> Json:
    call = {"toolUse": {"toolUseId": "call_1", "name": "weather", "input": ARGUMENTS}}
    block = call if script.calls else {"text": "".join(script.words)}
    return {
        "output": {"message": {"role": "assistant", "content": [block]}},
        "stopReason": "tool_use" if script.calls else "end_turn",
        "usage": {"inputTokens": 11, "outputTokens": 7, "totalTokens": 18},
    }


def converse_events(script: Script) -> Iterator[Json]:
    whole = converse_whole(script)
    place = {"contentBlockIndex": 0}
    yield {"messageStart": {"role": "assistant"}}
    if script.calls:
        yield {"contentBlockStart": place | {"start": {"toolUse": {"toolUseId": "call_1", "name": "weather"}}}}
        yield {"contentBlockDelta": place | {"delta": {"toolUse": {"input": json.dumps(ARGUMENTS)}}}}
    else:
        yield {"contentBlockDelta": place | {"delta": {"text": "".join(script.words)}}}
    yield {"contentBlockStop": place}
    yield {"messageStop": {"stopReason": whole["stopReason"]}}
    yield {"metadata": {"usage": whole["usage"]}}


def aws_frame(event: Json) -> bytes:
    [(kind, payload)] = event.items()
    fields = {":message-type": "event", ":event-type": kind, ":content-type": "application/json"}
    headers = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for name, value in fields.items()
    )
    body = json.dumps(payload).encode()
    prelude = struct.pack(">II", 16 + len(headers) + len(body), len(headers))
    frame = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + body
    return frame + struct.pack(">I", zlib.crc32(frame))


WHOLE = {
    "chat": scripted.chat_whole,
    "responses": responses_whole,
    "messages": scripted.anthropic_whole,
    "gemini": lambda script: scripted.gemini_chunk(scripted.gemini_parts(script), last=True),
    "converse": converse_whole,
}
EVENTS = {
    "chat": scripted.chat_events,
    "responses": responses_events,
    "messages": scripted.anthropic_events,
    "gemini": scripted.gemini_events,
    "converse": converse_events,
}

# What each wire calls a setting, where that is not the name in `Settings`.
OPENAI = {"forced": "tool_choice", "schema": "response_format", "effort": "reasoning_effort", "limit": "max_tokens"}
GOOGLE = {"top_p": "topP", "stop": "stopSequences", "budget": "thinkingBudget", "forced": "toolConfig"}
FIELDS = {
    "chat": OPENAI,
    "responses": OPENAI | {"schema": "text.format", "effort": "reasoning.effort", "limit": "max_output_tokens"},
    "messages": OPENAI
    | {"schema": "output_config.format", "effort": "output_config.effort", "stop": "stop_sequences"}
    | {"budget": "thinking.budget_tokens", "thinking": "thinking.type"},
    "gemini": GOOGLE | {"effort": "thinkingLevel", "thinking": "thinkingBudget", "limit": "maxOutputTokens"},
    "converse": {"top_p": "topP", "stop": "stopSequences", "limit": "maxTokens", "forced": "toolConfig.toolChoice"}
    | {"schema": "outputConfig", "maker_fields": "additionalModelRequestFields"},
}


def error(wire: str, refusal: Refusal) -> Json:
    """The body of a 400."""
    field = FIELDS[wire].get(refusal.setting, refusal.setting)
    value = f" '{refusal.value}'" if refusal.value else ""
    if wire == "converse":
        return {"message": f"This model doesn't support the {field} field{value}. Remove {field} and try again."}
    message = f"`{field}`{value} is not supported {refusal.when}."
    if wire == "messages":
        return {"type": "error", "error": {"type": "invalid_request_error", "message": message}}
    if wire == "gemini":
        return {"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}
    if value:
        code = "unsupported_value"
        message = f"Unsupported value: '{field}' does not support{value} {refusal.when}."
    else:
        code = "unsupported_parameter"
        message = f"Unsupported parameter: '{field}' is not supported {refusal.when}."
    return {"error": {"message": message, "type": "invalid_request_error", "param": field, "code": code}}
