"""OpenAI's Responses wire, by the types of `openai`."""

import pytest
from openai.types.responses import InputTokenCountParams, ResponseCreateParams
from strict import check


@pytest.mark.parametrize(
    "flags",
    [
        "--no-stream --json-object",
        "-s Brief -a map.png -a report.pdf -a https://example.com/a.png -a https://example.com/a.pdf",
        "--tools tools.json --tool-choice weather --stop END --seed 1 --max-output-tokens 9 -t 1.5 --top-p 0.5",
        "--tools tools.json --tool-choice required --schema schema.json --reasoning-effort minimal",
    ],
)
def test_chat(wire, flags):
    rig = wire("openai-responses", options={"reasoning_summary": "auto"})
    check(rig.run(f"chat {flags} Hi").json, ResponseCreateParams)


def test_count(wire):
    rig = wire("openai-responses", defaults={"max_output_tokens": 99, "temperature": 1})
    check(rig.run("tokens -s Brief -a map.png --tools tools.json Hi").json, InputTokenCountParams)


def test_a_tool_conversation_with_reasoning(wire):
    said = {"type": "output_text", "text": "Looking.", "annotations": []}
    output = [
        {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2+/ZW=="},
        {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [said]},
        {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "weather", "arguments": '{"city":"Oslo"}'},
    ]
    body = wire("openai-responses").converse({"status": "completed", "output": output}, reasoning_effort="low").json
    check(body, ResponseCreateParams)
    assert body["input"][1:4] == output


def test_another_vendors_history(wire):
    body = wire("openai-responses").converse().json
    check(body, ResponseCreateParams)
    ids = [item["call_id"] for item in body["input"] if "call_id" in item]
    assert ids[:2] == ids[2:] and all(len(it) <= 64 for it in ids)
