"""The native API."""

import asyncio
import json
import pickle
import random

import pytest
import tolmach
from support import manual_examples, user

WEATHER = {"name": "weather", "parameters": {"type": "object", "properties": {"z": {}, "a": {}}}}


def test_events_and_then_the_answer(host):
    call = host.generate("Héllo 跳过 there", model="echo")
    events = list(call)
    assert (events[0]["type"], events[-1]["type"]) == ("started", "done")
    assert next(event for event in events if event["type"] == "text") == {"type": "text", "index": 0, "text": "Héllo "}
    answer = call.answer()
    assert (answer["text"], answer["provider"], answer["finish"]["reason"]) == ("Héllo 跳过 there", "echo", "stop")
    assert answer["usage"]["output_tokens"] == 3


def test_a_loop_that_is_left_loses_no_event(host):
    call = host.generate("one two three", model="echo")
    one_by_one = list(iter(lambda: next(iter(call), None), None))
    assert "".join(event["text"] for event in one_by_one if event["type"] == "text") == "one two three"


def test_async(host):
    async def main():
        call = host.generate("one two", model="chat")
        words = [event["text"] async for event in call if event["type"] == "text"]
        assert "".join(words) == (await call)["text"] == "one two"
        assert await host.async_count_tokens("one two", model="echo") == host.count_tokens("one two", model="echo")

    asyncio.run(main())


def test_a_route_falls_back_and_lists_its_attempts(host):
    attempts = host.generate("Hi", model="chat").answer()["attempts"]
    assert [(it["provider"], it["code"]) for it in attempts] == [("down", "unavailable"), ("echo", None)]


def test_an_error_has_its_code_and_attempts_and_can_be_pickled(host):
    with pytest.raises(tolmach.Error) as caught:
        list(host.generate("Hi", model="down"))
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.code, error.attempts[0]["provider"]) == ("unavailable", "down")
    assert str(error) == f"unavailable: {error.message}"


def test_text_comes_before_the_error_that_cuts_it():
    reply = {"text": "It is raining", "error": {"code": "bad-response"}}
    call = tolmach.Host({"providers": {"echo": {"options": {"replies": [reply]}}}}).generate("Hi")
    seen = []
    with pytest.raises(tolmach.Error, match="bad-response"):
        seen.extend(call)
    assert "".join(event["text"] for event in seen if event["type"] == "text") == "It is raining"
    with pytest.raises(tolmach.Error, match="bad-response"):
        call.answer()


def test_a_tool_loop_survives_a_stored_history():
    reply = {"reasoning": "Look.", "tool_calls": [{"name": "weather", "arguments": {"city": "Oslo"}}]}
    host = tolmach.Host({"providers": {"echo": {"options": {"replies": [reply]}}}})
    first = host.generate("Weather?", tools=[WEATHER]).answer()
    [call] = first["tool_calls"]
    assert (json.loads(call["arguments"]), first["reasoning"]) == ({"city": "Oslo"}, "Look.")
    result = {"call_id": call["id"], "name": call["name"], "output": [{"text": "12 degrees"}], "is_error": False}
    messages = [*user("Weather?"), first["message"], {"role": "user", "parts": [{"body": {"tool_result": result}}]}]
    stored = tolmach.dump_history(messages)
    assert json.loads(stored)["version"] == 1
    assert host.generate(messages=tolmach.load_history(stored), tools=[WEATHER]).answer()["text"] == "12 degrees"


@pytest.mark.parametrize("seed", range(20))
def test_media_keep_their_bytes_and_places(seed):
    chance = random.Random(seed)

    def part():
        media = {"media": tolmach.media("image/png", chance.randbytes(chance.choice([0, 1, 18, 1000])))}
        result = {"call_id": "c", "name": "n", "output": [media], "is_error": False}
        lookalike = {"custom": {"kind": "a/b", "data": {"bytes": "tolmach/attached00009999"}}}
        return {
            "body": chance.choice([media, {"tool_result": result}, lookalike, {"text": "tolmach/attached00000000"}])
        }

    messages = [{"role": "user", "parts": [part() for _ in range(chance.randrange(5))]} for _ in range(4)]
    assert tolmach.load_history(tolmach.dump_history(messages)) == messages


def test_speech_and_transcription(host):
    call = host.speak("Hello there", model="echo")
    sound = b"".join(event["bytes"] for event in call if event["type"] == "bytes")
    assert sound.startswith(b"RIFF") and call.answer()["media"] == [tolmach.media("audio/wav", sound)]
    heard = host.transcribe(audio=tolmach.media("audio/wav", memoryview(sound)), model="echo").answer()
    assert heard["text"] == "Hello there"


def test_images(host):
    picture = tolmach.media("image/png", b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    assert host.image("A cat", inputs=[picture], model="echo").answer()["media"] == [picture]


def test_embeddings(host):
    call = host.embed(["red fox", "dog"], dimensions=4, model="echo")
    vectors = [event["values"] for event in call if event["type"] == "embedding"]
    assert [len(vector) for vector in vectors] == [4, 4] and call.answer()["embeddings"] == vectors
    assert host.embed("red fox", dimensions=4, model="echo").answer()["embeddings"] == vectors[:1]


def test_rerank(host):
    ranking = host.rerank("red fox", ["A dog.", "A red fox."], top_n=1, model="echo").answer()["ranking"]
    assert ranking == [{"index": 1, "score": 1.0}]


def test_models_and_tokens():
    host = tolmach.Host({"providers": {"echo": {}}})
    assert "echo/echo" in [model["id"] for model in host.models()]
    assert asyncio.run(host.async_models()) == host.models()
    assert host.count_tokens("one two three") == {"tokens": 3, "estimated": False}


def test_half_a_surrogate_pair_is_mended(host):
    assert host.generate("a\ud83d", model="echo").answer()["text"] == "a\ufffd"


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"temprature": 1}, "temprature: unknown field `temprature`"),
        ({"messages": [{"role": "robot", "content": "Hi"}]}, r"messages\[0\].role: unknown variant `robot`.*`$"),
        ({"stop": [b"bytes"]}, "bytes can only be the `source` of media"),
        ({"timeout": -1}, "`timeout` must be 0 or more seconds"),
    ],
)
def test_a_wrong_request_names_its_field(host, request_, message):
    with pytest.raises(tolmach.Error, match=f"^invalid-request: {message}"):
        host.generate("Hi", model="echo", **request_)


def test_other_mistakes(host):
    with pytest.raises(tolmach.Error, match="^invalid-request: speed: invalid type"):
        host.speak("Hi", speed="fast")
    with pytest.raises(TypeError, match="`messages=`"):
        host.generate(user("Hi"))
    with pytest.raises(TypeError, match="`text` is given twice"):
        host.speak("one", text="two")
    with pytest.raises(TypeError, match="no set"):
        host.generate("Hi", stop={"."})
    with pytest.raises(tolmach.Error, match="has version 2"):
        tolmach.load_history('{"version": 2, "messages": []}')
    with pytest.raises(tolmach.Error, match="^provider-not-found"):
        host.generate("Hi", model="nobody").answer()


def test_the_manuals_examples(run):
    script = "".join(manual_examples()[:-1]).replace('"local": {}', '"echo": {}')
    assert " ".join(run(script)) == "Why is the sky blue?Where is it?"
