"""Ollama's wire, by the types of `ollama`."""

import pytest
from ollama._types import ChatRequest, EmbedRequest, GenerateRequest, Message, Options
from strict import check


def check_text(body, kind):
    # The server has had this since before the SDK did. `make test-live` shows that it obeys it.
    assert body.pop("truncate") is False
    # The SDK's request takes any mapping for these, so they are held to its own types.
    check(body.get("options", {}), Options)
    for message in body.get("messages", []):
        message.pop("tool_call_id", None)
        for call in message.get("tool_calls", []):
            del call["id"]
        check(message | {"images": [{"value": image} for image in message.get("images", [])]}, Message)
    check(body, kind)


@pytest.mark.parametrize(
    "flags",
    [
        "--no-stream --json-object --reasoning-effort none",
        "-s Brief -a map.png --tools tools.json --schema schema.json --reasoning-effort xhigh",
        "--stop END --seed 1 --max-output-tokens 9 -t 1.5 --top-p 0.5 --prefill Well",
    ],
)
def test_chat(wire, flags):
    options = {"parameters": {"num_ctx": 8192}, "keep_alive": "5m", "prefill": True}
    check_text(wire("ollama", options=options).run(f"chat {flags} Hi").json, ChatRequest)


def test_raw_prompt(wire):
    check_text(wire("ollama").run("chat --raw --stop END Once").json, GenerateRequest)


def test_embed(wire):
    check(wire("ollama").run("embed --dimensions 8 one two").json, EmbedRequest)


def test_a_tool_conversation_with_reasoning(wire):
    call = {"id": "call_1", "function": {"name": "weather", "arguments": {"city": "Oslo"}}}
    message = {"role": "assistant", "content": "", "thinking": "Hm.", "tool_calls": [call]}
    body = wire("ollama").converse({"message": message, "done": True}, reasoning_effort="low").json
    assert body["messages"][1] == message
    check_text(body, ChatRequest)


def test_another_vendors_history(wire):
    check_text(wire("ollama").converse().json, ChatRequest)
