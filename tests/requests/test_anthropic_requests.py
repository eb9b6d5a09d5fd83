"""Anthropic's wire, by the types of `anthropic`. They describe the API's version of 2026-10-21."""

import pytest
from anthropic.types import MessageCountTokensParams, MessageCreateParams
from strict import check

EVERYTHING = "-s Brief -a map.png -a report.pdf -a https://example.com/a.png --tools tools.json --schema schema.json"


@pytest.mark.parametrize(
    "flags",
    [
        "--no-stream",
        f"{EVERYTHING} --tool-choice weather --stop END --seed 1 --max-output-tokens 9",
        "--tools tools.json --tool-choice none --reasoning-effort none",
        "--tools tools.json --tool-choice required",
        "-m p/claude-haiku-4-5 --prefill Well",
        "-m p/claude-haiku-4-5 --reasoning-effort high -t 0.5",
        "-m p/claude-opus-5-6 --reasoning-budget 4000 -t 0.5 --top-p 0.5",
        "-m p/claude-sonnet-4-6 --reasoning-effort minimal",
    ],
)
def test_chat(wire, flags):
    check(wire("anthropic").run(f"chat {flags} Hi").json, MessageCreateParams)


def test_the_later_version_gets_no_sampling(wire):
    sent = wire("anthropic", options={"version": "2026-10-21"}).run("chat -t 0.5 --top-p 0.5 Hi")
    assert sent.headers["anthropic-version"] == "2026-10-21"
    check(sent.json, MessageCreateParams)


def test_count(wire):
    rig = wire("anthropic", defaults={"max_output_tokens": 9, "temperature": 1})
    check(rig.run("tokens -s Brief -a map.png --tools tools.json Hi").json, MessageCountTokensParams)


def test_a_tool_conversation_with_reasoning(wire):
    content = [
        {"type": "thinking", "thinking": "Hm.", "signature": "c2+/ZW=="},
        {"type": "redacted_thinking", "data": "aGlk"},
        {"type": "tool_use", "id": "toolu_1", "name": "weather", "input": {"city": "Oslo"}},
    ]
    body = wire("anthropic").converse({"content": content, "stop_reason": "tool_use"}, reasoning_effort="low").json
    check(body, MessageCreateParams)
    assert body["messages"][1]["content"] == content


def test_another_vendors_history(wire):
    check(wire("anthropic").converse().json, MessageCreateParams)
