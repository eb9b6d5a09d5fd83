"""OpenAI's Python SDK, unmodified, against providers of other wires."""

import base64
import json

import openai
import pydantic
import pytest
from scripted_vendor import KEY, PICTURE, SOUND, THOUGHT

WEATHER = {"name": "weather", "parameters": {"type": "object", "properties": {"city": {"type": "string"}}}}

each_wire = pytest.mark.parametrize("model", ["claude", "gemini"])
each_way = pytest.mark.parametrize("streamed", [False, True])


class Capital(pydantic.BaseModel):
    city: str


@pytest.fixture(scope="module")
def client(host):
    with openai.OpenAI(**host.openai("client-key"), max_retries=0, timeout=120) as client:
        yield client


def user(content):
    return [{"role": "user", "content": content}]


def chat(client, streamed, **request):
    if not streamed:
        return client.chat.completions.create(**request)
    with client.chat.completions.stream(**request, stream_options={"include_usage": True}) as stream:
        return stream.get_final_completion()


def respond(client, streamed, **request):
    if not streamed:
        return client.responses.create(**request)
    with client.responses.stream(**request) as stream:
        return stream.get_final_response()


@each_wire
@each_way
def test_chat(client, model, streamed):
    answer = chat(client, streamed, model=model, messages=user("Hi"))
    assert (answer.choices[0].message.content, answer.choices[0].finish_reason) == ("Héllo there.", "stop")
    assert (answer.model, answer.usage.prompt_tokens, answer.usage.total_tokens) == ("m-1", 11, 18)


@each_wire
@each_way
@pytest.mark.parametrize("keeps_details", [False, True])
def test_chat_tool_loop(client, vendor, model, streamed, keeps_details):
    request = {"model": model, "tools": [{"type": "function", "function": WEATHER}]}
    choice = chat(client, streamed, **request, messages=user("Weather?")).choices[0]
    [call] = choice.message.tool_calls
    assert (choice.finish_reason, json.loads(call.function.arguments)) == ("tool_calls", {"city": "Oslo"})
    assert choice.message.reasoning_content == THOUGHT

    function = {"name": call.function.name, "arguments": call.function.arguments}
    bare = {"role": "assistant", "tool_calls": [{"id": call.id, "type": "function", "function": function}]}
    result = {"role": "tool", "tool_call_id": call.id, "content": "12 degrees"}
    answer = chat(
        client, streamed, **request, messages=[*user("Weather?"), choice.message if keeps_details else bare, result]
    )
    assert answer.choices[0].message.content == "It is 12 degrees."
    assert model != "claude" or THOUGHT.encode() in vendor.last.body


@each_wire
def test_an_image_and_a_schema_reach_the_vendor(client, vendor, model):
    picture = base64.b64encode(PICTURE).decode()
    content = [
        {"type": "text", "text": "Where?"},
        {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{picture}"}},
    ]
    answer = client.chat.completions.parse(model=model, messages=user(content), response_format=Capital)
    assert answer.choices[0].message.parsed == Capital(city="Oslo")
    assert picture.encode() in vendor.last.body


def test_a_field_of_this_wire_stays_out_of_another_and_is_named(client, vendor):
    raw = client.chat.completions.with_raw_response.create(model="claude", messages=user("Hi"), prompt_cache_key="k")
    assert "`prompt_cache_key` was ignored" in raw.headers["x-tolmach-warning"]
    assert b"prompt_cache_key" not in vendor.last.body


@each_wire
@each_way
def test_responses(client, model, streamed):
    answer = respond(client, streamed, model=model, instructions="Be brief.", input="Hi")
    assert (answer.output_text, answer.status, answer.usage.total_tokens) == ("Héllo there.", "completed", 18)
    assert client.responses.parse(model=model, input="Hi", text_format=Capital).output_parsed == Capital(city="Oslo")


@each_wire
@each_way
def test_responses_tool_loop(client, model, streamed):
    request = {"model": model, "tools": [{"type": "function", **WEATHER}], "store": False}
    first = respond(client, streamed, **request, input="Weather?")
    [call] = [item for item in first.output if item.type == "function_call"]
    assert (first.output[0].summary[0].text, json.loads(call.arguments)) == (THOUGHT, {"city": "Oslo"})
    result = {"type": "function_call_output", "call_id": call.call_id, "output": "12 degrees"}
    answer = respond(client, streamed, **request, input=[*user("Weather?"), *first.output, result])
    assert answer.output_text == "It is 12 degrees."


@each_way
@pytest.mark.parametrize(
    ("failure", "raised", "code"),
    [
        ("400", openai.BadRequestError, "invalid_request"),
        ("long", openai.BadRequestError, "context_length_exceeded"),
        ("401", openai.AuthenticationError, "provider_auth_failed"),
        ("403", openai.PermissionDeniedError, "provider_auth_failed"),
        ("404", openai.NotFoundError, "model_not_found"),
        ("429", openai.RateLimitError, "rate_limit_exceeded"),
        ("quota", openai.RateLimitError, "insufficient_quota"),
        ("503", openai.InternalServerError, "unavailable"),
    ],
)
def test_errors(client, failure, raised, code, streamed):
    with pytest.raises(raised) as caught:
        client.chat.completions.create(model=f"python-{failure}", messages=user(f"fail {failure}"), stream=streamed)
    response = caught.value.response
    assert caught.value.code == code and caught.value.request_id.startswith("req_")
    assert KEY not in response.text and "raw-body-marker" not in response.text
    assert failure != "429" or 0 < int(response.headers["retry-after"]) <= 90


def test_the_servers_own_refusals(client):
    with pytest.raises(openai.AuthenticationError, match="not one of this server's"):
        client.with_options(api_key="wrong").models.list()
    with pytest.raises(openai.NotFoundError):
        client.chat.completions.create(model="nobody", messages=user("Hi"))
    with pytest.raises(openai.BadRequestError, match="`n` must be 1"):
        client.chat.completions.create(model="claude", messages=user("Hi"), n=2)
    with pytest.raises(openai.BadRequestError, match="keeps no state"):
        client.responses.create(model="claude", input="Hi", previous_response_id="resp_1")


@each_wire
def test_a_cut_stream_raises_after_its_text(client, model):
    for stream in [
        client.chat.completions.create(model=model, messages=user("cut"), stream=True),
        client.responses.create(model=model, input="cut", stream=True),
    ]:
        seen = []
        with pytest.raises(openai.APIError) as caught:
            seen.extend(stream)
        assert caught.value.code == "bad_response" and "Héllo" in str(seen)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_completions(client):
    assert client.completions.create(model="claude", prompt="Hi").choices[0].text == "Héllo there."
    chunks = client.completions.create(model="gemini", prompt="Hi", stream=True)
    assert "".join(chunk.choices[0].text for chunk in chunks) == "Héllo there."


def test_models(client):
    assert {"claude/m", "gemini/models/m"} <= {model.id for model in client.models.list()}
    assert client.models.retrieve("claude/m").owned_by == "claude"


@pytest.mark.parametrize("encoding", [{}, {"encoding_format": "float"}])
def test_embeddings(client, encoding):
    answer = client.embeddings.create(model="gemini/m", input=["a", "b"], **encoding)
    assert [item.embedding for item in answer.data] == [[0.5, 0.0], [0.5, 1.0]]


def test_images(client):
    assert base64.b64decode(client.images.generate(model="gemini/m", prompt="A cat").data[0].b64_json) == PICTURE
    [event] = client.images.generate(model="gemini/m", prompt="A cat", stream=True)
    assert base64.b64decode(event.b64_json) == PICTURE


def test_speech(client):
    assert client.audio.speech.create(model="voice", voice="ann", input="Hello.").content == SOUND


def test_transcriptions(client, vendor):
    def transcribe(**settings):
        return client.audio.transcriptions.create(model="ears", file=("talk.mp3", SOUND), **settings)

    assert (transcribe().text, vendor.last.body) == ("Hello.", SOUND)
    assert transcribe(response_format="verbose_json").segments[0].start == 0.5
    assert "00:00:00,500 --> 00:00:01,000" in transcribe(response_format="srt")
    assert list(transcribe(stream=True))[-1].text == "Hello."
