"""Cohere's wire, by the types of `cohere`."""

import inspect
from collections.abc import Callable
from typing import Any, get_type_hints

import pytest
from cohere.v2.client import V2Client
from rig import Json, Sent
from strict import check


def check_call(sent: Sent, path: str, method: Callable[..., Any]) -> Json:
    """The SDK has no type for a body, so it is held to the parameters of the method that sends it."""
    body = sent.json
    assert sent.target == path
    assert isinstance(body.pop("stream", False), bool)
    inspect.signature(method).bind(None, **body)
    hints = get_type_hints(method)
    for name, value in body.items():
        check(value, hints[name], name)
    return body


@pytest.mark.parametrize(
    "flags",
    [
        "--no-stream --json-object --reasoning-effort none",
        "-s Brief -a map.png --schema schema.json --reasoning-budget 500",
        "--tools tools.json --tool-choice required",
        "--stop END --seed 1 --max-output-tokens 9 -t 1.5 --top-p 0.5 --top-k 5 --presence-penalty 0.5",
    ],
)
def test_chat(wire, flags):
    check_call(wire("cohere").run(f"chat {flags} Hi"), "/v2/chat", V2Client.chat)


def test_embed(wire):
    check_call(wire("cohere").run("embed --dimensions 256 --purpose query one two"), "/v2/embed", V2Client.embed)


def test_rerank(wire):
    check_call(wire("cohere").run("rerank -n 1 query one two"), "/v2/rerank", V2Client.rerank)


@pytest.mark.parametrize(
    ("model", "thought"),
    [
        ("command-a-03-2025", {"tool_plan": "Hm."}),
        ("command-a-reasoning-08-2025", {"content": [{"type": "thinking", "thinking": "Hm."}]}),
    ],
)
def test_a_tool_conversation(wire, model, thought):
    call = {"id": "call_1", "type": "function", "function": {"name": "weather", "arguments": '{"city":"Oslo"}'}}
    message = {"role": "assistant", "tool_calls": [call]} | thought
    sent = wire("cohere", default_model=model).converse({"id": "1", "message": message, "finish_reason": "TOOL_CALL"})
    assert check_call(sent, "/v2/chat", V2Client.chat)["messages"][1] == message


def test_another_vendors_history(wire):
    check_call(wire("cohere").converse(), "/v2/chat", V2Client.chat)
