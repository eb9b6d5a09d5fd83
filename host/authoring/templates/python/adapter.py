"""A tolmach adapter. The host adds the key and enforces the deadlines."""

import json
from collections.abc import Iterator
from typing import Any

import wasi_http
from text import Answer, failure
from wit_world import exports
from wit_world.exports.base import Asks, Auth, Description, Problem
from wit_world.imports import common, events
from wit_world.imports.common import Config
from wit_world.imports.content import Body_Text, Message
from wit_world.imports.requests import TextRequest

CODES: dict[int, common.ErrorCode] = {
    401: common.ErrorCode_Auth(),
    402: common.ErrorCode_Quota(),
    403: common.ErrorCode_Auth(),
    404: common.ErrorCode_ModelNotFound(),
    429: common.ErrorCode_RateLimit(),
}
REASONS = {
    "stop": events.FinishReason.STOP,
    "length": events.FinishReason.LENGTH,
    "content_filter": events.FinishReason.CONTENT_FILTER,
}
# The JSON Schema of the provider's `options`. The host refuses a provider that lacks one of `required`.
OPTIONS = {
    "type": "object",
    "properties": {"user": {"type": "string", "title": "The end user's id, for the vendor's records"}},
    "required": [],
    "additionalProperties": False,
}


class Base(exports.Base):
    def describe(self, config: Config) -> Description:
        asks = Asks(
            base_url="https://api.__NAME__.example/v1",
            routes=[("text", ["POST /chat/completions"])],
            auth=Auth("bearer", name=None, prefix=None),
            headers=[],
            files=[],
            limits=[],
            extra=[],
        )
        extra = [
            ("tolmach/options-schema", json.dumps(OPTIONS)),
            ("tolmach/default-models", json.dumps({"text": "__NAME__-large"})),
        ]
        return Description("__NAME__", "0.1.0", jobs=["text"], capabilities=["streaming"], asks=asks, extra=extra)

    def validate_config(self, config: Config) -> list[Problem]:
        return [
            Problem(f"options.{name}", "the only option is `user`, which is a text")
            for name, value in json.loads(config.options).items()
            if name != "user" or not isinstance(value, str)
        ]


class Text(exports.Text):
    def generate(self, config: Config, request: TextRequest) -> Answer:
        return Answer(chat(config, request))


def chat(config: Config, request: TextRequest) -> Iterator[events.Event]:
    if request.reasoning_effort is not None or request.reasoning_budget is not None:
        yield events.Event_Warning(events.Warning("ignored-setting", "this vendor has no reasoning settings"))
    content = json.dumps(body(config, request)).encode()
    response = wasi_http.post(f"{config.base_url}/chat/completions", "application/json", content)
    yield from decode(response) if response.status == 200 else [refusal(response)]


def body(config: Config, request: TextRequest) -> dict[str, Any]:
    fields = {
        "model": request.model,
        "messages": [turn(message) for message in request.messages],
        "user": json.loads(config.options).get("user"),
        "max_tokens": request.max_output_tokens,
        "temperature": request.temperature,
        "top_p": request.top_p,
        "stop": request.stop or None,
        "seed": request.seed,
        "stream": True,
        "stream_options": {"include_usage": True},
        **json.loads(dict(request.extra).get(config.provider_type, "{}")),
    }
    return {name: value for name, value in fields.items() if value is not None}


def turn(message: Message) -> dict[str, str]:
    texts = (part.body.value for part in message.parts if isinstance(part.body, Body_Text))
    return {"role": message.role.name.lower(), "content": "\n".join(texts)}


def refusal(response: wasi_http.Response) -> events.Event:
    usual = common.ErrorCode_InvalidRequest() if response.status < 500 else common.ErrorCode_Unavailable()
    try:
        message = str(json.loads(b"".join(response.pieces()))["error"]["message"])
    except (ValueError, LookupError, TypeError):
        message = f"the vendor answered {response.status}"
    return failure(CODES.get(response.status, usual), message)


def decode(response: wasi_http.Response) -> Iterator[events.Event]:
    yield events.Event_Started(events.Started(model=None, id=None, extra=[]))
    yield events.Event_BlockStart(events.BlockStart(0, events.BlockKind_Text()))
    finish = None
    for data in (line[5:].strip() for line in response.lines() if line.startswith(b"data:")):
        if data == b"[DONE]":
            break
        chunk = json.loads(data)
        if error := chunk.get("error"):
            yield failure(common.ErrorCode_Unavailable(), str(error["message"]))
            return
        for choice in chunk.get("choices") or []:
            if text := (choice.get("delta") or {}).get("content"):
                yield events.Event_TextDelta(events.TextDelta(0, text))
            finish = choice.get("finish_reason") or finish
        if usage := chunk.get("usage"):
            counts = usage.get("prompt_tokens"), usage.get("completion_tokens")
            yield events.Event_Usage(events.Usage(*counts, None, None, None, None, None, extra=[]))
    # A body that ends before the vendor has finished is an error, never a short answer.
    if finish is None:
        yield failure(common.ErrorCode_BadResponse(), "the answer ended before the vendor had finished")
        return
    yield events.Event_BlockEnd(events.BlockEnd(0, citations=[], replay=None, extra=[]))
    reason = REASONS.get(finish, events.FinishReason.OTHER)
    yield events.Event_Done(events.Finish(reason, vendor=finish, stop_sequence=None, extra=[]))
