"""Chat Completions and OpenAI's other jobs, and text completion, by the types of `openai`."""

import pytest
from openai import types
from openai.types.audio import SpeechCreateParams, TranscriptionCreateParams
from openai.types.chat import CompletionCreateParams
from strict import check


@pytest.mark.parametrize(
    "flags",
    [
        "--no-stream --json-object",
        "-s Brief -a map.png -a report.pdf -a speech.wav -a https://example.com/a.png --schema schema.json",
        "--tools tools.json --tool-choice weather --stop END --seed 1 --max-output-tokens 9 -t 1.5 --top-p 0.5",
        "--tools tools.json --tool-choice required --reasoning-effort minimal --reasoning-budget 2000",
    ],
)
def test_chat(wire, flags):
    check(wire("openai").run(f"chat {flags} Hi").json, CompletionCreateParams)


def test_a_tool_conversation_with_reasoning(wire):
    call = {"id": "call_1", "type": "function", "function": {"name": "weather", "arguments": '{"city": "Oslo"}'}}
    message = {"role": "assistant", "content": None, "tool_calls": [call]}
    reply = {"choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}]}
    body = wire("openai").converse(reply, reasoning_effort="low").json
    check(body, CompletionCreateParams)
    assert body["messages"][1] == message


def test_another_vendors_history(wire):
    check(wire("openai", default_model="gpt-5.5").converse().json, CompletionCreateParams)


@pytest.mark.parametrize("flags", ["", "--voice coral --format wav --speed 1.5 --language en --instructions Softly"])
def test_speech(wire, flags):
    check(wire("openai").run(f"speak -o out {flags} Hi").json, SpeechCreateParams)


@pytest.mark.parametrize("model", ["whisper-1", "gpt-transcribe"])
@pytest.mark.parametrize("flags", ["", "--json --language en --prompt Oslo"])
def test_transcription(wire, model, flags):
    check(wire("openai").run(f"transcribe -m p/{model} {flags} speech.wav").form, TranscriptionCreateParams)


@pytest.mark.parametrize("flags", ["", "-n 2 --size 1024x1024 --quality low --format webp --seed 1"])
def test_image(wire, flags):
    check(wire("openai").run(f"image -o out {flags} Fox").json, types.ImageGenerateParams)


@pytest.mark.parametrize("flags", ["", "-a map.png --size 1024x1024 --quality low --format webp"])
def test_image_edit(wire, flags):
    check(wire("openai").run(f"image -o out -a map.png {flags} Fox").form, types.ImageEditParams)


def test_embedding(wire):
    check(wire("openai").run("embed --dimensions 8 --purpose query one two").json, types.EmbeddingCreateParams)


@pytest.mark.parametrize(
    "flags", ["--raw --no-stream", "-s Brief --prefill Well --stop END --seed 1 --max-output-tokens 9 -t 1 --top-p 0.5"]
)
def test_text_completion(wire, flags):
    check(wire("text-completion").run(f"chat {flags} Hi").json, types.CompletionCreateParams)
