"""Google's Python SDK, unmodified, against providers of other wires and one of its own."""

import base64
import json

import pydantic
import pytest
from google import genai
from google.genai import errors, types
from scripted_vendor import KEY, PICTURE, THOUGHT

THINKING = {"include_thoughts": True, "thinking_budget": 1024}

each_wire = pytest.mark.parametrize("model", ["chat", "claude", "gemini"])
each_way = pytest.mark.parametrize("streamed", [False, True])


@pytest.fixture(scope="module")
def client(host):
    with genai.Client(**host.google("client-key")) as client:
        yield client


def ask(client, streamed, **request):
    """The chunks of an answer, or the whole as one."""
    if streamed:
        return list(client.models.generate_content_stream(**request))
    return [client.models.generate_content(**request)]


def say(chat, streamed, message):
    return list(chat.send_message_stream(message)) if streamed else [chat.send_message(message)]


def words(chunks, thought=None):
    return "".join(part.text or "" for chunk in chunks for part in chunk.parts or [] if part.thought == thought)


def weather(city: str) -> str:
    """Gives the weather."""
    return f"12 degrees in {city}"


@each_wire
@each_way
def test_generate_content(client, model, streamed):
    chunks = ask(client, streamed, model=model, contents="Hi", config={"system_instruction": "Be brief."})
    last = chunks[-1]
    assert (words(chunks), last.candidates[0].finish_reason, last.model_version) == ("Héllo there.", "STOP", "m-1")
    assert (last.usage_metadata.prompt_token_count, last.usage_metadata.total_token_count) == (11, 18)


@each_wire
@each_way
def test_tool_loop(client, model, streamed):
    config = {"tools": [weather], "thinking_config": THINKING, "automatic_function_calling": {"disable": True}}
    chat = client.chats.create(model=model, config=config)
    first = say(chat, streamed, "Weather?")
    assert (words(first, thought=True), first[-1].function_calls[0].args) == (THOUGHT, {"city": "Oslo"})
    result = types.Part.from_function_response(name="weather", response={"output": "12 degrees"})
    assert words(say(chat, streamed, result)) == "It is 12 degrees."


@each_wire
@each_way
def test_the_sdk_runs_the_tool_itself(client, model, streamed):
    chat = client.chats.create(model=model, config={"tools": [weather]})
    assert words(say(chat, streamed, "Weather?")) == "It is 12 degrees."


def test_a_streamed_turn_stays_in_a_chat(client, vendor):
    chat = client.chats.create(model="chat")
    say(chat, True, "Hi")
    say(chat, True, "Again")
    said = [message["content"] for message in json.loads(vendor.last.body)["messages"]]
    # A message with a cache mark is a list of parts.
    said = [content if isinstance(content, str) else content[0]["text"] for content in said]
    assert said == ["Hi", "Héllo there.", "Again"]


def test_structured_output(client, vendor):
    class Place(pydantic.BaseModel):
        city: str
        area: int | None = None

    config = {"response_mime_type": "application/json", "response_schema": Place}
    assert client.models.generate_content(model="chat", contents="Capital?", config=config).parsed.city == "Oslo"
    properties = json.loads(vendor.last.body)["response_format"]["json_schema"]["schema"]["properties"]
    assert [(name, it["type"]) for name, it in properties.items()] == [
        ("city", "string"),
        ("area", ["integer", "null"]),
    ]


def test_a_picture_arrives_and_the_clients_key_does_not(client, vendor):
    picture = types.Part.from_bytes(data=PICTURE, mime_type="image/png")
    client.models.generate_content(model="claude", contents=[picture, "What?"])
    assert base64.b64encode(PICTURE) in vendor.last.body
    assert "client-key" not in str(vendor.last.headers)


@each_way
def test_warnings_do_not_break_an_answer(client, streamed):
    chunks = ask(client, streamed, model="chat", contents="Hi", config={"tools": [{"google_search": {}}]})
    assert words(chunks) == "Héllo there."
    assert "googleSearch" in chunks[0].sdk_http_response.headers["x-tolmach-warning"]


@each_way
@pytest.mark.parametrize(
    ("failure", "raised", "code", "status"),
    [
        ("400", errors.ClientError, 400, "INVALID_ARGUMENT"),
        ("401", errors.ClientError, 401, "UNAUTHENTICATED"),
        ("403", errors.ClientError, 403, "PERMISSION_DENIED"),
        ("404", errors.ClientError, 404, "NOT_FOUND"),
        ("429", errors.ClientError, 429, "RESOURCE_EXHAUSTED"),
        ("503", errors.ServerError, 503, "UNAVAILABLE"),
    ],
)
def test_errors(client, failure, raised, code, status, streamed):
    with pytest.raises(raised) as caught:
        ask(client, streamed, model=f"google-{failure}", contents=f"fail {failure}")
    assert (caught.value.code, caught.value.status) == (code, status)
    assert KEY not in str(caught.value) and "raw-body-marker" not in str(caught.value)


def test_a_wrong_key(host):
    client = genai.Client(**host.google("wrong"))
    with client, pytest.raises(errors.ClientError, match="not one of this server's"):
        ask(client, False, model="chat", contents="Hi")


@each_wire
def test_a_cut_stream_raises_after_its_text(client, model):
    seen = []
    with pytest.raises(errors.ServerError):
        seen.extend(client.models.generate_content_stream(model=model, contents="cut"))
    assert words(seen) == "Héllo there."


def test_count_tokens(client):
    assert client.models.count_tokens(model="claude", contents="Hi").total_tokens == 11
    assert client.models.count_tokens(model="chat", contents="Hi there").total_tokens > 0


def test_embeddings(client):
    contents = [types.UserContent("a"), types.UserContent("b")]
    answer = client.models.embed_content(model="gemini", contents=contents, config={"task_type": "RETRIEVAL_QUERY"})
    assert [embedding.values for embedding in answer.embeddings] == [[0.5, 0.0], [0.5, 1.0]]


def test_models(client):
    assert "models/claude/m" in {model.name for model in client.models.list()}
    assert "generateContent" in client.models.get(model="claude/m").supported_actions
