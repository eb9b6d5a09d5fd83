"""Gemini's wire, by the types of `google-genai`. They describe Vertex too, so its client also sends each request."""

import json

import pytest
from google import genai
from google.genai import errors, types

# The types take an unknown member of an enum with only a warning.
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def typed(value, kind):
    return kind.model_validate_json(json.dumps(value))


def resend(rig, method, **arguments):
    """The request that the SDK makes. It raises ValueError for a field that this API lacks."""
    options = types.HttpOptions(base_url=rig.url, api_version="", client_args={"trust_env": False})
    with genai.Client(api_key="key", http_options=options) as client, pytest.raises(errors.ClientError):
        list(getattr(client.models, method)(**arguments))
    return rig.sent[-1]


def check(rig, body, method="generate_content"):
    """Gives the SDK's request for the same fields."""
    contents = [typed(content, types.Content) for content in body.pop("contents")]
    settings = body.pop("generationConfig")
    config = typed(body | settings, types.GenerateContentConfig)
    config.automatic_function_calling = types.AutomaticFunctionCallingConfig(disable=True)
    theirs = resend(rig, method, model="m", contents=contents, config=config)
    assert theirs.json.keys() - {"contents", "generationConfig"} == body.keys()
    assert theirs.json["generationConfig"].keys() == settings.keys()
    return theirs


@pytest.mark.parametrize(
    "flags",
    [
        "-s Brief -a map.png -a report.pdf -a speech.wav -a https://example.com/a.png --schema schema.json",
        "--tools tools.json --tool-choice weather --stop END --seed 1 --max-output-tokens 9 -t 1.5 --top-p 0.5",
        "--tools tools.json --tool-choice required --reasoning-effort max",
        "--tools tools.json --tool-choice none --reasoning-effort none",
        "--reasoning-budget 2000 --json-object",
    ],
)
def test_chat(wire, flags):
    rig = wire("gemini")
    ours = rig.run(f"chat {flags} Hi")
    theirs = check(rig, ours.json, "generate_content_stream")
    assert (ours.target, ours.headers["x-goog-api-key"]) == (theirs.target, theirs.headers["x-goog-api-key"])


def test_count(wire):
    rig = wire("gemini")
    body = rig.run("tokens -s Brief -a map.png --tools tools.json Hi").json["generateContentRequest"]
    assert body.pop("model") == "models/m"
    check(rig, body)


def test_a_tool_conversation_with_reasoning(wire):
    call = {"functionCall": {"id": "c1", "name": "weather", "args": {"city": "Oslo"}}, "thoughtSignature": "c2+/ZQ=="}
    reply = {"candidates": [{"content": {"parts": [{"text": "Hm.", "thought": True}, call]}, "finishReason": "STOP"}]}
    rig = wire("gemini")
    sent = rig.converse(reply, reasoning_effort="low")
    check(rig, sent.json)
    assert sent.json["contents"][1]["parts"] == [call]


def test_another_vendors_history(wire):
    rig = wire("gemini")
    check(rig, rig.converse().json)


@pytest.mark.parametrize("flags", ["", "-a map.png --size 2560x1440 --seed 1 --format png"])
def test_image(wire, flags):
    rig = wire("gemini")
    ours = rig.run(f"image -m p/m -o out {flags} Fox")
    assert ours.target == check(rig, ours.json).target


def test_embedding(wire):
    rig = wire("gemini")
    ours = rig.run("embed -m p/m --dimensions 8 --purpose query one two")
    config = types.EmbedContentConfig(output_dimensionality=8, task_type="RETRIEVAL_QUERY")
    contents = [types.Content(parts=[types.Part(text=text)]) for text in ("one", "two")]
    theirs = resend(rig, "embed_content", model="m", contents=contents, config=config)
    assert (ours.target, ours.json) == (theirs.target, theirs.json)
